#include "products/photometry/sampler.h"

#include <math.h>

#include "math/resample.h"
#include "math/solve.h"

enum { HALF = SKW_SAMPLER_TAPS / 2, PHASES = SKW_SAMPLER_PHASES };

/* A loose tolerance widens the band: 32 taps reach 0.44 turns a pixel. */
static const double ripple = 2e-3;
/* Near an edge a short stencil is fitted to a spectrum that falls evenly to zero at this many turns
 * a pixel, much as a PSF's does. The damping keeps its noise down. */
static const double edge_band = 0.36, edge_damping = 1e-5;

static double correlation(double distance) {
  const double angle = M_PI * edge_band * distance;
  return angle == 0 ? 1 : pow(sin(angle) / angle, 2);
}

/* `offset` is from the first tap. */
static void fit_short(double offset, skw_stencil *stencil) {
  const int count = stencil->count;
  double matrix[SKW_SOLVE_MOST * SKW_SOLVE_MOST] = {0}, weights[SKW_SOLVE_MOST];
  for (int i = 0; i < count; i++) {
    weights[i] = correlation(offset - i);
    for (int j = 0; j < count; j++)
      matrix[i * count + j] = correlation(i - j) + (i == j ? edge_damping : 0);
  }
  (void)skw_solve((size_t)count, matrix, weights); /* the damping keeps it regular */
  for (int i = 0; i < count; i++)
    stencil->weights[i] = (float)weights[i];
}

static skw_stencil stencil_at(int length, int pixel, double phase) {
  if (phase == 0)
    return (skw_stencil){0, 1, {1}};
  const int half = (int)fmin(HALF, fmin(pixel + 1, length - 1 - pixel));
  skw_stencil stencil = {1 - half, 2 * half, {0}};
  if (half > SKW_SOLVE_MOST) {
    skw_resampler_taps((size_t)stencil.count, ripple, phase - stencil.first, 1, stencil.weights);
    return stencil;
  }
  stencil.count = (int)fmin(SKW_SOLVE_MOST, length);
  const int centred = pixel + 1 - stencil.count / 2;
  stencil.first = (int)fmin(fmax(centred, 0), length - stencil.count) - pixel;
  fit_short(phase - stencil.first, &stencil);
  return stencil;
}

/* The pixels that are far from both ends share a kind. */
static size_t kind_of(size_t length, size_t pixel) {
  if (pixel < HALF || length <= SKW_SAMPLER_TAPS)
    return pixel;
  return length - pixel <= HALF ? SKW_SAMPLER_TAPS - (length - pixel) : HALF - 1;
}

void skw_sampler_init(skw_sampler *sampler, size_t width, size_t height) {
  for (int axis = 0; axis < 2; axis++) {
    const size_t length = axis == 0 ? width : height;
    for (size_t kind = 0; kind < SKW_SAMPLER_TAPS && kind < length; kind++) {
      const size_t pixel =
          kind < HALF || length <= SKW_SAMPLER_TAPS ? kind : length - (SKW_SAMPLER_TAPS - kind);
      for (int phase = 0; phase < PHASES; phase++)
        sampler->stencils[axis][kind][phase] =
            stencil_at((int)length, (int)pixel, (double)phase / PHASES);
    }
  }
}

double skw_sampler_round(double coordinate) {
  return rint(coordinate * PHASES) / PHASES;
}

float skw_sampler_at(const skw_sampler *sampler, const skw_pixels *image, double x, double y) {
  const size_t column = (size_t)lrint(x * PHASES), row = (size_t)lrint(y * PHASES);
  const skw_stencil *across =
      &sampler->stencils[0][kind_of(image->width, column / PHASES)][column % PHASES];
  const skw_stencil *up = &sampler->stencils[1][kind_of(image->height, row / PHASES)][row % PHASES];
  const float *values = image->values + (row / PHASES + up->first) * image->stride +
                        (column / PHASES + across->first);
  float sums[SKW_SAMPLER_TAPS] = {0}, value = 0;
  for (int j = 0; j < up->count; j++) {
#pragma omp simd
    for (int i = 0; i < across->count; i++)
      sums[i] += up->weights[j] * values[j * image->stride + i];
  }
  for (int i = 0; i < across->count; i++)
    value += across->weights[i] * sums[i];
  return value;
}
