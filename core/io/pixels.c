#include "io/pixels.h"

#include <math.h>
#include <stdlib.h>

#include "math/units.h"

enum { NOISE_SAMPLES = 16381 };

static int compare_floats(const void *a, const void *b) {
  const float x = *(const float *)a, y = *(const float *)b;
  return (x > y) - (x < y);
}

/* Leaves the values sorted. */
static float median(float *values, size_t count) {
  qsort(values, count, sizeof *values, compare_floats);
  return count ? values[count / 2] : 0;
}

skw_noise skw_pixels_noise(const skw_pixels *pixels) {
  const double golden_ratio = 0.6180339887;
  float sample[NOISE_SAMPLES];
  size_t count = 0;
  for (size_t i = 0; i < NOISE_SAMPLES; i++) {
    const size_t x = (size_t)(fmod((double)i * golden_ratio, 1) * (double)pixels->width);
    const float value = pixels->values[i * pixels->height / NOISE_SAMPLES * pixels->stride + x];
    if (isfinite(value) && value != 0)
      sample[count++] = value;
  }
  const float centre = median(sample, count);
  for (size_t i = 0; i < count; i++)
    sample[i] = fabsf(sample[i] - centre);
  const float deviation = median(sample, count);
  return (skw_noise){centre, (float)SKW_SIGMAS_PER_DEVIATION * deviation,
                     count ? sample[count * 99 / 100] : 0};
}

static skw_peak greater_peak(skw_peak a, skw_peak b) {
  const float excess = fabsf(a.value) - fabsf(b.value);
  return excess > 0 || (excess == 0 && a.y < b.y) ? a : b;
}

#pragma omp declare reduction(greater:skw_peak : omp_out = greater_peak(omp_out, omp_in))

skw_peak skw_pixels_peak(const skw_pixels *pixels, int threads) {
  skw_peak peak = {0};
  size_t not_finite = 0;
#pragma omp parallel for num_threads(threads) reduction(greater : peak) reduction(+ : not_finite)
  for (size_t y = 0; y < pixels->height; y++) {
    const float *row = pixels->values + y * pixels->stride, so_far = fabsf(peak.value);
    int exceeds = 0;
    for (size_t x = 0; x < pixels->width; x++)
      exceeds |= !(fabsf(row[x]) <= so_far);
    for (size_t x = 0; exceeds && x < pixels->width; x++)
      if (!isfinite(row[x]))
        not_finite++;
      else if (fabsf(row[x]) > fabsf(peak.value))
        peak = (skw_peak){row[x], x, y, 0};
  }
  peak.not_finite = not_finite;
  return peak;
}

double skw_pixels_sum(const skw_pixels *pixels, int threads) {
  double sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
  for (size_t y = 0; y < pixels->height; y++) {
    const float *row = pixels->values + y * pixels->stride;
    float row_sum = 0;
#pragma omp simd reduction(+ : row_sum)
    for (size_t x = 0; x < pixels->width; x++)
      row_sum += row[x];
    sum += row_sum;
  }
  return sum;
}
