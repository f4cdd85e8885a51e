#include "clean/scales.h"

#include <math.h>
#include <stdlib.h>

#include "math/units.h"

#define SIGMAS_PER_SIZE (3.0 / 16)

enum { LEAST_SAMPLES_ACROSS = 6 };

static int by_size(const void *first, const void *second) {
  const double a = ((const skw_scale *)first)->size, b = ((const skw_scale *)second)->size;
  return (a > b) - (a < b);
}

static void add(skw_scales *scales, double size, double beam, double bias) {
  for (size_t s = 0; s < scales->count; s++)
    if (scales->each[s].size == size)
      return;
  skw_scale *scale = &scales->each[scales->count++];
  *scale = (skw_scale){.size = size, .bias = 1};
  if (size > 0)
    scale->bias = (float)pow(bias, -log2(size / (2 * beam)));
  while (ldexp(LEAST_SAMPLES_ACROSS, (int)scale->shift + 1) <= size)
    scale->level = scale->shift++;
}

skw_status skw_scales_choose(skw_context *context, const skw_clean_settings *settings,
                             const skw_geometry *geometry, double beam, skw_scales *scales) {
  const double side = fmin(geometry->width, geometry->height), bias = settings->scale_bias;
  *scales = (skw_scales){.shape = settings->shape};
  if (!settings->multiscale || settings->scale_count == 0) {
    size_t most = settings->multiscale ? SKW_MAX_SCALES : 1;
    if (settings->max_scales > 0 && settings->max_scales < most)
      most = settings->max_scales;
    add(scales, 0, beam, bias);
    for (int n = 2; scales->count < most && ldexp(beam, n) < side / 2; n++)
      add(scales, ldexp(beam, n), beam, bias);
    return SKW_OK;
  }
  for (size_t s = 0; s < settings->scale_count; s++) {
    if (settings->scales[s] < side - 2)
      add(scales, settings->scales[s], beam, bias);
    else
      skw_log(context, SKW_LOG_WARNING, "the scale of %g pixels does not fit, and is left out",
              settings->scales[s]);
  }
  if (scales->count == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "none of -multiscale-scales fits in the image");
  qsort(scales->each, scales->count, sizeof *scales->each, by_size);
  return SKW_OK;
}

/* Beyond this many pixels the kernel is zero. */
static double support(skw_scale_shape shape, double size) {
  if (shape == SKW_SHAPE_GAUSSIAN)
    return 4.5 * SIGMAS_PER_SIZE * size;
  return fmin(size, ceil(size / 2) + 1);
}

static double profile(skw_scale_shape shape, double size, double r) {
  if (r == 0)
    return 1;
  if (r >= support(shape, size))
    return 0;
  if (shape == SKW_SHAPE_GAUSSIAN)
    return exp(-0.5 * pow(r / (SIGMAS_PER_SIZE * size), 2));
  return (1 - r * r / (size * size)) * (1 + cos(M_PI * r / (ceil(size / 2) + 1))) / 2;
}

skw_status skw_scale_taps(const skw_scales *scales, size_t scale, uint32_t level, skw_taps *taps) {
  const double size = scales->each[scale].size, step = ldexp(1, (int)level);
  const ptrdiff_t radius = (ptrdiff_t)fmax(ceil(support(scales->shape, size) / step) - 1, 0);
  const ptrdiff_t side = 2 * radius + 1;
  *taps = (skw_taps){(uint32_t)radius, skw_allocate(side * side, sizeof(float))};
  if (!taps->values)
    return SKW_ERROR_MEMORY;
  float *centre = taps->values + radius * side + radius;
  for (ptrdiff_t j = 0; j <= radius; j++)
    for (ptrdiff_t i = 0; i <= radius; i++)
      centre[j * side + i] = centre[j * side - i] = centre[-j * side + i] = centre[-j * side - i] =
          i < j ? centre[i * side + j]
                : (float)profile(scales->shape, size, step * sqrt((double)(i * i + j * j)));
  double sum = 0;
  for (ptrdiff_t n = 0; n < side * side; n++)
    sum += taps->values[n];
  for (ptrdiff_t n = 0; n < side * side; n++)
    taps->values[n] /= (float)sum;
  return SKW_OK;
}

skw_status skw_scale_smooth(const skw_clean_device *device, const skw_scales *scales, size_t scale,
                            const skw_raster *in, const skw_raster *out, uint32_t layer) {
  skw_taps taps;
  SKW_TRY(skw_scale_taps(scales, scale, in->shift, &taps));
  const skw_status status = skw_raster_filter(device, in, &taps, out, layer);
  skw_release(taps.values);
  return status;
}

double skw_scale_gaussian_width(const skw_scale *scale) {
  return SKW_FWHM_PER_SIGMA * SIGMAS_PER_SIZE * scale->size;
}
