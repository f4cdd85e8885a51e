#include "io/pixels.h"

#include <math.h>
#include <stddef.h>

#include "math/units.h"

enum { NOISE_SAMPLES = 16381 };

/* Hoare's selection, which reorders the values. Zero if there are none. */
static float of_rank(float *values, size_t count, size_t rank) {
  for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
    const float pivot = values[rank];
    ptrdiff_t up = low, down = high;
    while (up <= down) {
      while (values[up] < pivot)
        up++;
      while (values[down] > pivot)
        down--;
      if (up <= down) {
        const float swapped = values[up];
        values[up++] = values[down];
        values[down--] = swapped;
      }
    }
    low = down < (ptrdiff_t)rank ? up : low;
    high = up > (ptrdiff_t)rank ? down : high;
  }
  return count ? values[rank] : 0;
}

skw_noise skw_pixels_noise(const skw_pixels *pixels) {
  return skw_pixels_noise_from(pixels, NOISE_SAMPLES);
}

skw_noise skw_pixels_noise_from(const skw_pixels *pixels, size_t samples) {
  const double golden_ratio = 0.6180339887;
  float sample[NOISE_SAMPLES];
  size_t count = 0;
  for (size_t i = 0; i < samples; i++) {
    const double turns = (double)i * golden_ratio;
    const size_t x = (size_t)((turns - floor(turns)) * (double)pixels->width);
    const float value = pixels->values[i * pixels->height / samples * pixels->stride + x];
    if (isfinite(value) && value != 0)
      sample[count++] = value;
  }
  const float centre = of_rank(sample, count, count / 2);
  for (size_t i = 0; i < count; i++)
    sample[i] = fabsf(sample[i] - centre);
  const float deviation = of_rank(sample, count, count / 2);
  return (skw_noise){centre, (float)SKW_SIGMAS_PER_DEVIATION * deviation,
                     of_rank(sample, count, count * 99 / 100)};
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
