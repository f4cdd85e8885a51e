#include "simulate/synthesis.h"

#include <math.h>

typedef uint32_t bits __attribute__((vector_size(4 * SKW_LANES)));

/* exp(2 pi i turns), from the series for an eighth of the angle, squared three times. */
SKW_INLINE void rotations(const double *paths, double wavenumber, skw_sums *phasors) {
#pragma omp simd
  for (int row = 0; row < SKW_SUM_ROWS; row++) {
    const double turns = paths[row] * wavenumber;
    const double angle = (turns - skw_round(turns)) * M_PI_4, square = angle * angle;
    double re = 1, im = 1;
    SKW_UNROLL
    for (int term = 12; term > 0; term -= 2) {
      re = 1 - re * square * (1.0 / (term * (term - 1)));
      im = 1 - im * square * (1.0 / (term * (term + 1)));
    }
    im *= angle;
    SKW_UNROLL
    for (int doubling = 0; doubling < 3; doubling++) {
      const double product = re * im;
      re = re * re - im * im;
      im = 2 * product;
    }
    phasors->re[row] = re;
    phasors->im[row] = im;
  }
}

/* A Gaussian's envelope changes by a ratio, which itself changes by `shrink` at each channel. */
static void fade(const skw_sum_request *request, const skw_component *shape, skw_sums *value,
                 skw_sums *step, double *shrink) {
  const double k = request->wavenumber, dk = request->step;
  for (int row = 0; row < SKW_SUM_ROWS; row++) {
    const double u = request->uvw[0][row], v = request->uvw[1][row];
    const double rate = shape->uu * u * u + shape->uv * u * v + shape->vv * v * v;
    const int resolved = rate * k * k > 40;
    const double first = resolved ? 0 : exp(-rate * k * k);
    const double ratio = resolved ? 0 : exp(-rate * dk * (2 * k + dk));
    value->re[row] *= first;
    value->im[row] *= first;
    step->re[row] *= ratio;
    step->im[row] *= ratio;
    shrink[row] = resolved ? 0 : exp(-2 * rate * dk * dk);
  }
}

SKW_INLINE void accumulate(size_t channels, const double *fluxes, skw_sums value, skw_sums step,
                           const double *shrink, skw_sums *restrict sums) {
  for (size_t channel = 0; channel < channels; channel++) {
    const double flux = fluxes[channel];
#pragma omp simd
    for (int row = 0; row < SKW_SUM_ROWS; row++) {
      const double re = value.re[row], im = value.im[row];
      sums[channel].re[row] += flux * re;
      sums[channel].im[row] += flux * im;
      value.re[row] = re * step.re[row] - im * step.im[row];
      value.im[row] = re * step.im[row] + im * step.re[row];
      if (shrink) {
        step.re[row] *= shrink[row];
        step.im[row] *= shrink[row];
      }
    }
  }
}

static void sum(const skw_sum_request *request, skw_sums *sums) {
  memset(sums, 0, request->channels * sizeof *sums);
  for (size_t i = 0; i < request->component_count; i++) {
    const skw_component *at = &request->components[i];
    const double squared = at->l * at->l + at->m * at->m;
    const double depth = -squared / (1 + sqrt(fmax(0, 1 - squared)));
    double paths[SKW_SUM_ROWS], shrink[SKW_SUM_ROWS];
#pragma omp simd
    for (int row = 0; row < SKW_SUM_ROWS; row++)
      paths[row] = request->uvw[0][row] * at->l + request->uvw[1][row] * at->m +
                   request->uvw[2][row] * depth;
    skw_sums value, step;
    rotations(paths, request->wavenumber, &value);
    rotations(paths, request->step, &step);
    const double *fluxes = request->fluxes + i * request->flux_stride;
    if (at->uu == 0 && at->vv == 0) {
      accumulate(request->channels, fluxes, value, step, NULL, sums);
    } else {
      fade(request, at, &value, &step, shrink);
      accumulate(request->channels, fluxes, value, step, shrink, sums);
    }
  }
}

SKW_INLINE bits scramble(bits x) {
  x = (x ^ x >> 16) * 0x85ebca6bU;
  x = (x ^ x >> 13) * 0xc2b2ae35U;
  return x ^ x >> 16;
}

/* In (0, 1). */
SKW_INLINE skw_floats uniform(bits counter, uint64_t seed) {
  const bits random = scramble(scramble(counter + (uint32_t)seed) ^ (uint32_t)(seed >> 32));
  return (__builtin_convertvector((skw_ints)(random >> 9), skw_floats) + 0.5F) * 0x1p-23F;
}

/* From the exponent, and the series for a mantissa in [1/2, 1). */
SKW_INLINE skw_floats logarithm(skw_floats x) {
  const skw_floats exponent = __builtin_convertvector(((skw_ints)x >> 23) - 126, skw_floats);
  const skw_floats mantissa = (skw_floats)(((skw_ints)x & 0x7fffff) | 126 << 23);
  const skw_floats z = (mantissa - 1) / (mantissa + 1), z2 = z * z;
  return exponent * (float)M_LN2 +
         2 * z * (1 + z2 * (1.0F / 3 + z2 * (1.0F / 5 + z2 * (1.0F / 7 + z2 * (1.0F / 9)))));
}

/* Box and Muller's method, on hashes of the samples' numbers. */
static void noise(uint64_t seed, size_t count, float *re, float *im) {
  bits counter = {0};
  for (uint32_t lane = 0; lane < SKW_LANES; lane++)
    counter[lane] = 2 * lane;
  for (size_t i = 0; i < count; i += SKW_LANES, counter += 2 * SKW_LANES) {
    float radii[SKW_LANES];
    skw_store(radii, -2 * logarithm(uniform(counter, seed)));
#pragma omp simd
    for (int lane = 0; lane < SKW_LANES; lane++)
      radii[lane] = sqrtf(radii[lane]);
    const skw_complexes phasor = skw_phasor(uniform(counter + 1, seed) - 0.5F);
    skw_store(re + i, skw_load(radii) * phasor.re);
    skw_store(im + i, skw_load(radii) * phasor.im);
  }
}

const skw_synthesis SKW_VARIANT(skw_synthesis) = {sum, noise};
