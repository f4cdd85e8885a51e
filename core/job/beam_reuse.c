/* -reuse-primary-beam: whether an earlier run's beam files fit this job, and reading them. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "io/archive.h"
#include "io/fits_read.h"
#include "job/beam_products.h"
#include "vis/input.h"

static const char fingerprint_key[] = "SKWBEAMF";

static void add_text(uint64_t *hash, const char *text) {
  skw_checksum_add(hash, text, text ? strlen(text) + 1 : 0);
}

/* Of what shapes a beam but is not among its coordinates. */
static skw_label fingerprint(const skw_run *run, int interval) {
  const skw_observation *observation = run->observation;
  const skw_job_settings *settings = run->settings;
  uint64_t hash = skw_checksum(NULL, 0);
  add_text(&hash, settings->beam_model ? settings->beam_model : observation->telescope);
  add_text(&hash, settings->grid_with_beam ? "gridded" : "averaged");
  add_text(&hash, skw_weighting_label(&settings->weighting).text);
  skw_checksum_add(&hash, &observation->intervals[interval].first_time, sizeof(double));
  skw_checksum_add(&hash, &observation->intervals[interval].last_time, sizeof(double));
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_set_info *info = observation->inputs[i].reader->info;
    for (size_t f = 0; f < info->field_count; f++) {
      const double pointing[] = {info->fields[f].pointing_ra, info->fields[f].pointing_dec};
      skw_checksum_add(&hash, pointing, observation->inputs[i].fields[f] ? sizeof pointing : 0);
    }
  }
  skw_label label;
  (void)snprintf(label.text, sizeof label.text, "%016" PRIx64, hash);
  return label;
}

void skw_describe_beam(const skw_run *run, int interval, skw_text *header) {
  skw_fits_set_string(header, "SKWBEAM",
                      run->primary_beam ? skw_primary_beam_name(run->primary_beam) : "stored",
                      NULL);
  skw_fits_set_string(header, fingerprint_key, fingerprint(run, interval).text,
                      "of the model, pointings and weighting");
}

static skw_status check_file(const skw_run *run, const char *path, skw_plane_index index,
                             const skw_fits_image *file) {
  const skw_output_channel *band = skw_plane_band(run, index.channel);
  const char *notes = file->notes.chars ? file->notes.chars : "";
  SKW_TRY(skw_fits_check_frame(path, file, &run->frame, 0.01));
  if (!file->has_wcs)
    return skw_fail(SKW_ERROR_INPUT, "%s has no sky coordinates", path);
  /* The mean of the channels is at its own mean frequency. */
  const double leeway =
      index.channel == SKW_CHANNEL_MFS ? band->bandwidth / 2 : 1e-6 * band->frequency;
  if (!(fabs(file->frame.frequency - band->frequency) <= leeway &&
        fabs(file->frame.bandwidth - band->bandwidth) <= 1e-6 * band->frequency))
    return skw_fail(SKW_ERROR_INPUT, "%s is for another band", path);
  /* Another program's file can be judged only by its coordinates. */
  if (strstr(notes, fingerprint_key) ? !strstr(notes, fingerprint(run, index.interval).text)
                                     : run->settings->beam_model != NULL)
    return skw_fail(SKW_ERROR_INPUT, "%s is for another model, pointing, time or weighting", path);
  return SKW_OK;
}

static skw_path path_of(const skw_run *run, skw_plane_index index, skw_product product) {
  return skw_product_path(run, run->settings->name, index, product, ".fits");
}

/* With no `pixels`, it only checks. */
static skw_status read_file(const skw_run *run, skw_plane_index index, skw_product product,
                            float **pixels) {
  const skw_path path = path_of(run, index, product);
  skw_fits_image file;
  skw_status status = skw_fits_read(path.text, pixels != NULL, &file);
  if (status == SKW_OK)
    status = check_file(run, path.text, index, &file);
  if (status == SKW_OK && pixels) {
    *pixels = file.pixels;
    file.pixels = NULL;
  }
  skw_fits_image_release(&file);
  return status;
}

skw_status skw_stored_beam_load(const skw_run *run, skw_plane_index index, float **pixels) {
  SKW_TRY(read_file(run, index, SKW_PRODUCT_BEAM_0, pixels));
  if (access(path_of(run, index, SKW_PRODUCT_BEAM_15).text, F_OK) != 0)
    return SKW_OK;
  float *other_hand = NULL;
  SKW_TRY(read_file(run, index, SKW_PRODUCT_BEAM_15, pixels ? &other_hand : NULL));
  if (!other_hand)
    return SKW_OK;
  float *mean = *pixels;
  const size_t count = skw_run_pixels(run);
#pragma omp parallel for simd num_threads(skw_context_threads(run->context))
  for (size_t i = 0; i < count; i++)
    mean[i] = 0.5F * (mean[i] + other_hand[i]);
  skw_release(other_hand);
  return SKW_OK;
}

static skw_status check_all(const skw_run *run) {
  const skw_selection *selection = &run->settings->selection;
  if (run->settings->grid_with_beam)
    return skw_fail(SKW_ERROR_INPUT, "-grid-with-beam needs the beam of each pointing");
  if (run->settings->cube)
    return skw_fail(SKW_ERROR_INPUT, "-cube has no beam file for each channel");
  for (int interval = 0; interval < (int)selection->intervals_out; interval++)
    for (int channel = selection->channels_out > 1 ? SKW_CHANNEL_MFS : 0;
         channel < (int)selection->channels_out; channel++)
      SKW_TRY(skw_stored_beam_load(run, (skw_plane_index){interval, channel, 0}, NULL));
  return SKW_OK;
}

bool skw_stored_beams_fit(const skw_run *run) {
  const skw_path first = path_of(run, (skw_plane_index){0}, SKW_PRODUCT_BEAM_0);
  const bool fit = check_all(run) == SKW_OK;
  if (fit)
    skw_log(run->context, SKW_LOG_INFO, "Primary beam: reusing %s", first.text);
  else
    skw_log(run->context, access(first.text, F_OK) == 0 ? SKW_LOG_WARNING : SKW_LOG_INFO,
            "no stored primary beam is reused: %s", skw_last_error());
  return fit;
}
