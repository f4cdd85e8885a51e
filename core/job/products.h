/* What becomes of each plane's images: the beam, the restored image, the means over the band, and
 * the files. Within an interval, each output channel must come once for each polarisation. */
#ifndef SKW_JOB_PRODUCTS_H
#define SKW_JOB_PRODUCTS_H

#include "io/fits_write.h"
#include "job/plane.h"

/* The weighted mean of the channels that have come so far. */
typedef struct skw_band_mean {
  float *pixels;
  size_t channels;
  skw_plane plane;
} skw_band_mean;

struct skw_products {
  skw_band_mean means[SKW_MAX_POLARIZATIONS][SKW_PRODUCTS];
  skw_restoring_beam mean_beam;
  skw_fits_writer *cubes[SKW_MAX_POLARIZATIONS][SKW_PRODUCTS];
};

skw_status skw_products_create(skw_run *run);
void skw_products_destroy(skw_products *products);

/* The most images that are held here at once. */
size_t skw_products_held(const skw_job_settings *settings);

/* Sets the plane's beam. */
skw_status skw_products_psf(skw_run *run, skw_plane *plane, const float *psf);
skw_status skw_products_dirty(skw_run *run, const skw_plane *plane, const float *dirty);
/* The residual becomes the restored image. */
skw_status skw_products_cleaned(skw_run *run, const skw_plane *plane, float *residual,
                                const float *model);

/* For the leaders of teams that have divided the channels: rank 0 completes the means. */
skw_status skw_products_gather(skw_run *run);

/* band_mean.c. What a channel adds to the statistics of the mean. */
skw_plane_statistics skw_statistics_for_mean(const skw_run *run, const skw_plane *plane);
void skw_statistics_add(skw_plane_statistics *total, const skw_plane_statistics *more);
/* Adds one channel, or the mean of several. */
skw_status skw_band_mean_add(const skw_run *run, skw_band_mean *mean, const skw_band_mean *more);
/* Adds the other leaders' means to that of rank 0, and resets theirs. */
skw_status skw_band_mean_gather(const skw_run *run, skw_band_mean *mean);
void skw_band_mean_reset(skw_band_mean *mean);

/* save.c. Fails if any file of the job could not be created. */
skw_status skw_check_outputs(const skw_run *run);
/* Sends an image to its file or cube, its previews and the caller, as far as these are wanted. */
skw_status skw_save_product(skw_run *run, const skw_plane *plane, skw_product product,
                            const float *pixels);
/* The same for an image that need never be in memory as a whole, and has no previews. */
skw_status skw_save_source(skw_run *run, const skw_plane *plane, skw_product product,
                           const skw_pixel_source *source);
/* Saves a product as a hard link to an equal one. False if it must be saved in full instead. */
bool skw_save_as_link(skw_run *run, skw_plane_index index, skw_product equal, skw_product product);
skw_status skw_save_png(skw_run *run, const char *path, const float *pixels);

static inline skw_pixels skw_run_view(const skw_run *run, const float *values) {
  const skw_geometry *geometry = &run->frame.geometry;
  return (skw_pixels){values, geometry->width, geometry->height, geometry->width};
}

#endif
