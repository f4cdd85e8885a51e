/* The definitions of backend_clean.h, word for word on the host. */
#ifndef SKW_CHECK_RASTERS_H
#define SKW_CHECK_RASTERS_H

#include "check/case.h"

/* A raster on the device, with its contents on the host too. */
typedef struct skw_twin {
  skw_raster raster;
  float *host;
  size_t count;
} skw_twin;

static inline skw_twin skw_twin_noise(skw_case *c, skw_raster raster, double low, double high) {
  const size_t count = (size_t)raster.width * raster.height * raster.depth;
  float *host = skw_case_noise(c, count, low, high);
  raster.buffer = skw_case_buffer(c, host, count * sizeof *host);
  return (skw_twin){raster, host, count};
}

static inline skw_point skw_raster_point(const skw_raster *raster, size_t sample) {
  const int32_t step = 1 << raster->shift;
  return (skw_point){((int32_t)(sample % raster->width) - (int32_t)(raster->width / 2)) * step,
                     ((int32_t)(sample / raster->width) - (int32_t)(raster->height / 2)) * step};
}

/* By its offset from the middle sample. */
static inline double skw_twin_sample(const skw_twin *twin, double di, double dj, size_t layer) {
  const skw_raster *raster = &twin->raster;
  const long i = (long)di + raster->width / 2, j = (long)dj + raster->height / 2;
  if (i < 0 || i >= raster->width || j < 0 || j >= raster->height)
    return 0;
  return twin->host[(size_t)(j * raster->width + i) * raster->depth + layer];
}

static inline double skw_twin_nearest(const skw_twin *twin, skw_point point) {
  const double step = 1 << twin->raster.shift;
  return skw_twin_sample(twin, floor(point.x / step + 0.5), floor(point.y / step + 0.5), 0);
}

static inline double skw_twin_between(const skw_twin *twin, skw_point point, skw_point origin,
                                      size_t layer) {
  const double step = 1 << twin->raster.shift;
  const double x = (point.x - origin.x) / step, y = (point.y - origin.y) / step;
  const double i = floor(x), j = floor(y), right = x - i, up = y - j;
  return (1 - up) * ((1 - right) * skw_twin_sample(twin, i, j, layer) +
                     right * skw_twin_sample(twin, i + 1, j, layer)) +
         up * ((1 - right) * skw_twin_sample(twin, i, j + 1, layer) +
               right * skw_twin_sample(twin, i + 1, j + 1, layer));
}

static inline double skw_true_joined(const skw_joining *joining, const float *values) {
  double mean = 0, squares = 0;
  for (size_t p = 0; p < joining->polarizations; p++) {
    mean = 0;
    for (size_t channel = 0; channel < joining->channels; channel++)
      mean += (double)joining->weights[channel] * values[p * joining->channels + channel];
    squares += mean * mean;
  }
  return joining->polarizations == 1 ? mean : sqrt(squares);
}

static inline double skw_true_strength(const skw_joining *joining, double joined, double emphasis) {
  const double strength = emphasis * (joining->positive_only && joined < 0 ? 0 : fabs(joined));
  return isnan(strength) ? 0 : strength;
}

static inline skw_status skw_case_cleaner(skw_case *c) {
  skw_cleaner *cleaner = NULL;
  SKW_CASE_TRY(c, c->backend->clean->create(c->device, &cleaner));
  c->cleaner = cleaner;
  return SKW_OK;
}

#endif
