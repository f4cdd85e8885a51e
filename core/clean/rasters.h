/* Rasters on the device, and the filters that cleaning applies to them. */
#ifndef SKW_CLEAN_RASTERS_H
#define SKW_CLEAN_RASTERS_H

#include "devices/processor.h"

enum { SKW_MAX_LEVELS = 16 };

/* The clean group of one processor, with its plan, and the size of the images. */
typedef struct skw_clean_device {
  const skw_processor *processor;
  const skw_clean_group *run;
  skw_cleaner *cleaner;
  uint32_t width, height;
} skw_clean_device;

/* Square taps, as skw_filter_request takes them. */
typedef struct skw_taps {
  uint32_t radius;
  float *values;
} skw_taps;

/* An image at every power-of-two spacing. Level 0 is borrowed. */
typedef struct skw_pyramid {
  skw_raster levels[SKW_MAX_LEVELS];
} skw_pyramid;

static inline size_t skw_raster_bytes(const skw_raster *raster) {
  return sizeof(float) * raster->width * raster->height * raster->depth;
}

static inline skw_raster skw_raster_of_image(const skw_clean_device *device,
                                             const skw_buffer *image) {
  return (skw_raster){(skw_buffer *)image, device->width, device->height, 1, 0};
}

/* Covers the image, or at most `extent` pixels either side of its centre. Does nothing if the
 * raster has a buffer already. */
skw_status skw_raster_create(const skw_clean_device *device, uint32_t depth, uint32_t shift,
                             uint32_t extent, skw_raster *raster);
void skw_raster_release(const skw_clean_device *device, skw_raster *raster);

skw_status skw_raster_filter(const skw_clean_device *device, const skw_raster *in,
                             const skw_taps *taps, const skw_raster *out, uint32_t layer);

/* outs[j] = the sum of weights[j][n] images[n]. Those outs that have no buffer get one. */
skw_status skw_raster_mix(const skw_clean_device *device, size_t count, const skw_raster *images,
                          const float *weights, size_t out_count, skw_raster *outs);

/* A search over all the samples of some planes. */
skw_search skw_raster_search(const skw_raster *planes, skw_joining joining);
skw_joining skw_joining_of_one(void);

/* The block maxima of a search, which the caller releases, and the greatest of them. Either
 * result may be NULL. */
skw_status skw_raster_maxima(const skw_clean_device *device, const skw_search *search,
                             float **maxima, float *greatest);

static inline uint32_t skw_block_count(uint32_t samples) {
  return (samples + SKW_CLEAN_BLOCK - 1) / SKW_CLEAN_BLOCK;
}

/* Fills levels 0 to `top`. Structure wider than ten samples of a level is kept to 1 %. */
skw_status skw_pyramid_build(const skw_clean_device *device, const skw_raster *image, uint32_t top,
                             skw_pyramid *pyramid);
void skw_pyramid_release(const skw_clean_device *device, skw_pyramid *pyramid);

#endif
