/* Interpolation from coarse pixels, and its transpose, with each instruction set. */
#include <math.h>

#include "math/random.h"
#include "math/resample.h"
#include "runtime/context.h"
#include "support/support.h"

typedef struct images {
  const skw_resampler *axes;
  const float *from;
  float *to;
} images;

/* Rows that start with a zero stand for empty ones. */
static const float *load(const void *user, size_t x, size_t y, size_t count, float *spare) {
  const images *both = user;
  const float *row = both->from + y * both->axes[0].inputs;
  return row[0] == 0 ? NULL : memcpy(spare, row + x, count * sizeof *row);
}

static void store(const void *user, size_t x, size_t y, size_t count, const float *values) {
  const images *both = user;
  for (size_t i = 0; i < count; i++)
    both->to[y * both->axes[0].outputs + x + i] += values[i];
}

static float *resample(skw_isa isa, const skw_resampler axes[2], const float *from) {
  skw_services services = *skw_context_services(test_context());
  services.isa = isa < services.isa ? isa : services.isa;
  const images both = {axes, from, test_allocate(axes[0].outputs * axes[1].outputs, sizeof(float))};
  ASSERT_OK(skw_resample(&services, &(skw_resampling){axes, load, store, &both}));
  return both.to;
}

static float *wave(const size_t sides[2], const double turns[2]) {
  float *pixels = test_allocate(sides[0] * sides[1], sizeof *pixels);
  for (size_t y = 0; y < sides[1]; y++)
    for (size_t x = 0; x < sides[0]; x++)
      pixels[y * sides[0] + x] =
          (float)cos(1 + 2 * M_PI *
                             (turns[0] * ((double)x - 0.5 * (double)sides[0]) +
                              turns[1] * ((double)y - 0.5 * (double)sides[1])));
  return pixels;
}

Test(resample, waves_up_to_the_band_are_within_the_tolerance) {
  const size_t coarse[2] = {164, 10}, fine[2] = {302, 10};
  for (size_t taps = 16; taps <= SKW_RESAMPLE_MOST_TAPS; taps += 16)
    for (int decade = 3; decade <= 5; decade++) {
      const double tolerance = pow(10, -decade), step = 0.3713;
      skw_resampler axes[2];
      ASSERT_OK(skw_resampler_create(coarse[0], fine[0], step, taps, tolerance, 2, &axes[0]));
      ASSERT_OK(skw_resampler_create(coarse[1], fine[1], 1, 1, tolerance, 2, &axes[1]));
      for (int i = 0; i <= 60; i++) {
        const double turns = skw_resampler_band(taps, tolerance) * (1 - pow(i / 60.0, 2));
        const float *found = resample((skw_isa)(i % 3), axes, wave(coarse, (double[]){turns, 0.4}));
        const double error =
            skw_relative_error(found, wave(fine, (double[]){turns * step, 0.4}), fine[0] * fine[1]);
        cr_assert_lt(error, tolerance, "%zu taps at %g turns: %g", taps, turns, error);
      }
      skw_resampler_clear(&axes[0]);
      skw_resampler_clear(&axes[1]);
    }
}

static double dot(const float *a, const float *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += (double)a[i] * b[i];
  return sum;
}

Test(resample, the_transpose_is_the_adjoint) {
  const size_t coarse[2] = {290, 300}, fine[2] = {300, 650};
  skw_resampler up[2], down[2];
  for (int axis = 0; axis < 2; axis++) {
    ASSERT_OK(
        skw_resampler_create(coarse[axis], fine[axis], axis ? 0.41 : 0.85, 24, 1e-4, 2, &up[axis]));
    ASSERT_OK(skw_resampler_transpose(&up[axis], &down[axis]));
  }
  skw_random random = {1};
  const float *smooth = wave(coarse, (double[]){0.11, 0.07});
  float *sparse = test_allocate(fine[0] * fine[1], sizeof *sparse);
  for (size_t i = 0; i < fine[0] * fine[1]; i++)
    sparse[i] = i / fine[0] % 23 < 3 ? (float)skw_random_uniform(&random, 0.1, 1) : 0;
  for (int isa = SKW_ISA_PORTABLE; isa <= SKW_ISA_AVX512; isa++)
    cr_assert_float_eq(dot(resample((skw_isa)isa, up, smooth), sparse, fine[0] * fine[1]),
                       dot(resample((skw_isa)isa, down, sparse), smooth, coarse[0] * coarse[1]),
                       1e-4);
  for (int axis = 0; axis < 2; axis++) {
    skw_resampler_clear(&up[axis]);
    skw_resampler_clear(&down[axis]);
  }
}
