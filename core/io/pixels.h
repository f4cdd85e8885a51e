/* Measures of a host image. */
#ifndef SKW_IO_PIXELS_H
#define SKW_IO_PIXELS_H

#include <stddef.h>

/* An image or a part of one: `stride` floats lie between its rows. */
typedef struct skw_pixels {
  const float *values;
  size_t width, height, stride;
} skw_pixels;

typedef struct skw_noise {
  float median, sigma;
  float bright; /* one pixel in a hundred is further than this from the median */
} skw_noise;

typedef struct skw_peak {
  float value;
  size_t x, y;
  size_t not_finite; /* how many pixels were passed over */
} skw_peak;

/* From the median absolute deviation of an even spread of pixels: good to about 1 %. Zeros are
 * left out, since they are empty model pixels or lie beyond the horizon. */
skw_noise skw_pixels_noise(const skw_pixels *pixels);
/* The same from fewer pixels: at most 16381. */
skw_noise skw_pixels_noise_from(const skw_pixels *pixels, size_t samples);

/* The first of the finite values that lie furthest from zero. */
skw_peak skw_pixels_peak(const skw_pixels *pixels, int threads);
double skw_pixels_sum(const skw_pixels *pixels, int threads);

#endif
