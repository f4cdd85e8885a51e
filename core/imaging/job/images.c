#include "imaging/job/images.h"

#include <math.h>

#include "vis/reader.h"

/* In pixels. A mask need only cover the right pixels, but a model that is off by a thousandth of
 * one is wrong by about as much at the longest baselines. */
static const double mask_tolerance = 0.25, model_tolerance = 1e-3;

/* Releases the pixels if it fails. */
static skw_status adopt(const skw_run *run, float *pixels, bool filled, skw_mirror *image) {
  const size_t bytes = skw_run_pixels(run) * sizeof *pixels;
  const skw_status status = filled ? skw_mirror_input(run->primary, pixels, bytes, image)
                                   : skw_mirror_output(run->primary, pixels, bytes, image);
  if (status != SKW_OK) {
    skw_release(pixels);
    *image = (skw_mirror){0};
  }
  return status;
}

skw_status skw_image_create(const skw_run *run, skw_mirror *image) {
  if (image->host)
    return SKW_OK;
  float *pixels = skw_allocate(skw_run_pixels(run), sizeof *pixels);
  return pixels ? adopt(run, pixels, false, image) : SKW_ERROR_MEMORY;
}

void skw_images_release(skw_mirror *images, size_t count) {
  for (size_t i = 0; images && i < count; i++) {
    void *pixels = images[i].host;
    skw_mirror_close(&images[i]);
    skw_release(pixels);
    images[i] = (skw_mirror){0};
  }
}

/* Returns how many there were. */
static size_t zero_non_finite(const skw_run *run, float *pixels) {
  const size_t count = skw_run_pixels(run);
  size_t found = 0;
#pragma omp parallel for num_threads(skw_context_threads(run->context)) reduction(+ : found)
  for (size_t i = 0; i < count; i++)
    if (!isfinite(pixels[i])) {
      pixels[i] = 0;
      found++;
    }
  return found;
}

static skw_status check_file(const skw_run *run, const char *path, const skw_plane *plane,
                             skw_product product, const skw_fits_image *file) {
  SKW_TRY(skw_fits_check_frame(path, file, &run->frame, model_tolerance));
  if (!file->pixels) {
    const skw_correlation found = skw_correlation_from_fits(file->frame.stokes);
    const skw_correlation wanted =
        run->observation->selection.polarizations[plane->index.polarization];
    if (found && found != wanted && product != SKW_PRODUCT_PSF)
      skw_log(run->context, SKW_LOG_WARNING, "%s is labelled %s, but is used as %s: see -pol", path,
              skw_correlation_name(found), skw_correlation_name(wanted));
    return SKW_OK;
  }
  const size_t bad = zero_non_finite(run, file->pixels);
  const double weight = plane->statistics.weight_sum;
  if (product == SKW_PRODUCT_MODEL_PB)
    return SKW_OK; /* WSClean blanks it where the beam is below its limit */
  if (bad > 0 && (product == SKW_PRODUCT_MODEL || weight > 0))
    return skw_fail(SKW_ERROR_INPUT, "%s has %zu pixels that are not finite", path, bad);
  if (product != SKW_PRODUCT_MODEL && file->weight > 0 &&
      fabs(file->weight - weight) > 1e-3 * weight)
    skw_log(run->context, SKW_LOG_WARNING,
            "%s was made with other weights or flags: their sum was %.5g, and is now %.5g", path,
            file->weight, weight);
  return SKW_OK;
}

skw_status skw_image_load(const skw_run *run, const char *prefix, const skw_plane *plane,
                          skw_product product, skw_mirror *image) {
  const skw_path path = skw_product_path(run, prefix, plane->index, product, ".fits");
  skw_images_release(image, 1);
  skw_fits_image file;
  skw_status status = skw_fits_read(path.text, image != NULL, &file);
  if (status == SKW_OK)
    status = check_file(run, path.text, plane, product, &file);
  if (status == SKW_OK && image) {
    status = adopt(run, file.pixels, true, image);
    file.pixels = NULL;
  }
  skw_fits_image_release(&file);
  return status;
}

skw_status skw_images_check(const skw_run *run, const char *prefix, skw_product product) {
  const skw_selection *selection = &run->settings->selection;
  const int polarizations = product == SKW_PRODUCT_PSF ? 1 : (int)selection->polarization_count;
  for (int interval = 0; interval < (int)selection->intervals_out; interval++)
    for (int channel = 0; channel < (int)selection->channels_out; channel++)
      for (int p = 0; p < polarizations; p++) {
        const skw_plane plane = {.index = {interval, channel, p}};
        SKW_TRY(skw_image_load(run, prefix, &plane, product, NULL));
      }
  return SKW_OK;
}

static skw_status make_mask(skw_run *run, const char *path, const skw_fits_image *file) {
  SKW_TRY(skw_fits_check_frame(path, file, &run->frame, mask_tolerance));
  const size_t count = skw_run_pixels(run);
  uint8_t *mask = run->mask = skw_allocate(count, 1);
  if (!mask)
    return SKW_ERROR_MEMORY;
  size_t open = 0;
#pragma omp parallel for num_threads(skw_context_threads(run->context)) reduction(+ : open)
  for (size_t i = 0; i < count; i++) {
    mask[i] = fabsf(file->pixels[i]) > 0; /* a blank pixel is closed */
    open += mask[i];
  }
  if (open == 0)
    skw_log(run->context, SKW_LOG_WARNING, "the mask %s is empty, so nothing can be cleaned", path);
  return SKW_OK;
}

skw_status skw_mask_load(skw_run *run) {
  skw_fits_image file;
  skw_status status = skw_fits_read(run->settings->fits_mask, true, &file);
  if (status == SKW_OK)
    status = make_mask(run, run->settings->fits_mask, &file);
  skw_fits_image_release(&file);
  return status;
}
