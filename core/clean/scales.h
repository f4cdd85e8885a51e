/* The sizes of components. Plain Hogbom cleaning has the one scale of 0 pixels. */
#ifndef SKW_CLEAN_SCALES_H
#define SKW_CLEAN_SCALES_H

#include "clean/deconvolve.h"
#include "clean/rasters.h"

/* A scale is smooth, so its components lie only on every 2^shift-th pixel, at least six to its
 * size. Filters work on the pyramid level below that. */
typedef struct skw_scale {
  double size; /* pixels */
  float bias;
  uint32_t shift, level;
} skw_scale;

typedef struct skw_scales {
  size_t count;
  skw_scale_shape shape;
  skw_scale each[SKW_MAX_SCALES]; /* ascending */
} skw_scales;

/* `beam` is the theoretical beam in pixels. Scales too large for the image are left out. */
skw_status skw_scales_choose(skw_context *context, const skw_clean_settings *settings,
                             const skw_geometry *geometry, double beam, skw_scales *scales);

/* A scale's kernel at every 2^level-th pixel, with a sum of 1. The caller releases the values. */
skw_status skw_scale_taps(const skw_scales *scales, size_t scale, uint32_t level, skw_taps *taps);

/* Filters a raster with a scale's kernel. */
skw_status skw_scale_smooth(const skw_clean_device *device, const skw_scales *scales, size_t scale,
                            const skw_raster *in, const skw_raster *out, uint32_t layer);

/* The full width at half maximum, in pixels, of a scale of Gaussian shape. */
double skw_scale_gaussian_width(const skw_scale *scale);

#endif
