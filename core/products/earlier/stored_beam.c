#include "products/earlier/stored_beam.h"

#include <string.h>
#include <unistd.h>

#include "io/fits_read.h"
#include "products/header.h"

static skw_status check_file(const skw_product_settings *settings, const char *path,
                             skw_plane_index index, bool names_model, const skw_fits_image *file) {
  const skw_output_channel *band = skw_plane_band(settings->observation, index.channel);
  const char *notes = file->notes.chars ? file->notes.chars : "";
  SKW_TRY(skw_fits_check_frame(path, file, &settings->frame, 0.01));
  if (!file->has_wcs)
    return skw_fail(SKW_ERROR_INPUT, "%s has no sky coordinates", path);
  /* The mean of the channels is at its own mean frequency. */
  const double leeway =
      index.channel == SKW_CHANNEL_MFS ? band->bandwidth / 2 : 1e-6 * band->frequency;
  if (!(fabs(file->frame.frequency - band->frequency) <= leeway &&
        fabs(file->frame.bandwidth - band->bandwidth) <= 1e-6 * band->frequency))
    return skw_fail(SKW_ERROR_INPUT, "%s is for another band", path);
  if (strstr(notes, SKW_FINGERPRINT_KEY)
          ? !strstr(notes, skw_beam_fingerprint(settings, index.interval).text)
          : names_model)
    return skw_fail(SKW_ERROR_INPUT, "%s is for another model, pointing, time or weighting", path);
  return SKW_OK;
}

/* With no `pixels`, it only checks. The second hand's file may be missing. */
static skw_status read_file(const skw_product_settings *settings, skw_plane_index index,
                            skw_product product, bool names_model, float **pixels) {
  const skw_path path = skw_product_path(&settings->names, index, product, ".fits");
  if (product == SKW_PRODUCT_BEAM_15 && access(path.text, F_OK) != 0)
    return SKW_OK;
  skw_fits_image file;
  skw_status status = skw_fits_read(path.text, pixels != NULL, &file);
  if (status == SKW_OK)
    status = check_file(settings, path.text, index, names_model, &file);
  if (status == SKW_OK && pixels) {
    *pixels = file.pixels;
    file.pixels = NULL;
  }
  skw_fits_image_release(&file);
  return status;
}

skw_status skw_stored_beam_load(skw_context *context, const skw_product_settings *settings,
                                skw_plane_index index, float **pixels) {
  float *other_hand = NULL;
  SKW_TRY(read_file(settings, index, SKW_PRODUCT_BEAM_0, false, pixels));
  SKW_TRY(read_file(settings, index, SKW_PRODUCT_BEAM_15, false, &other_hand));
  if (!other_hand)
    return SKW_OK;
  float *mean = *pixels;
  const size_t count = skw_pixel_count(&settings->frame.geometry);
#pragma omp parallel for simd num_threads(skw_context_threads(context))
  for (size_t i = 0; i < count; i++)
    mean[i] = 0.5F * (mean[i] + other_hand[i]);
  skw_release(other_hand);
  return SKW_OK;
}

skw_status skw_stored_beams_check(const skw_product_settings *settings, bool names_model) {
  const skw_names *names = &settings->names;
  if (settings->cube)
    return skw_fail(SKW_ERROR_INPUT, "-cube has no beam file for each channel");
  for (int interval = 0; interval < (int)names->intervals; interval++)
    for (int channel = names->channels > 1 ? SKW_CHANNEL_MFS : 0; channel < (int)names->channels;
         channel++)
      for (skw_product hand = SKW_PRODUCT_BEAM_0; hand <= SKW_PRODUCT_BEAM_15; hand++)
        SKW_TRY(
            read_file(settings, (skw_plane_index){interval, channel, 0}, hand, names_model, NULL));
  return SKW_OK;
}
