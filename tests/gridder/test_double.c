/* Double precision: its tolerances on every vector path, and which precision a plan takes. */
#include <complex.h>
#include <stdlib.h>

#include "scene.h"

/* Thick in w; too wide to collapse; compressed and shifted; crowded. */
static const scene_recipe recipes[] = {{1, 90, 70, 0.2, {0, 0}, 300, 3, 0.3, 0.9, 4},
                                       {2, 40, 50, 1, {0, 0}, 200, 2, 0.1, 0.8, 1},
                                       {3, 60, 60, 0.05, {0.02, 0.01}, 170, 101, 0.1, 0.7, 1},
                                       {4, 32, 32, 0.1, {0, 0}, 9000, 1, 0, 0.1, 0.5}};
enum { RECIPES = sizeof recipes / sizeof *recipes };

/* What a pixel of 1 Jy gives a sample. Beyond the horizon n is negative. */
static double complex term_of(const scene *s, size_t pixel, size_t sample) {
  const skw_geometry *g = &s->geometry;
  const size_t x = pixel % g->width, y = pixel / g->width;
  const long double l = g->centre_l + (0.5L * g->width - x) * g->pixel_l;
  const long double m = g->centre_m + (y - 0.5L * g->height) * g->pixel_m, n2 = 1 - l * l - m * m;
  const double *uvw = s->uvw + 3 * (sample / s->block.channels);
  const long double turns =
      (uvw[0] * l + uvw[1] * m + uvw[2] * (copysignl(sqrtl(fabsl(n2)), n2) - 1)) *
      s->wavenumbers[sample % s->block.channels];
  return cexp(2 * M_PI * I * (double)(turns - rintl(turns)));
}

static double error_for(const scene *s, skw_plan *plan, size_t pixel) {
  double *model = test_allocate(s->pixels, sizeof *model), squares = 0;
  double complex *values = test_allocate(s->count, sizeof *values);
  model[pixel] = 1;
  ASSERT_OK(skw_plan_predict_as(plan, SKW_PRECISION_DOUBLE, model, NULL, values));
  for (size_t i = 0; i < s->count; i++)
    squares += pow(cabs(values[i] - term_of(s, pixel, i)), 2);
  return sqrt(squares / (double)s->count);
}

static double *noise(scene *s, size_t count) {
  double *numbers = test_allocate(count, sizeof *numbers);
  for (size_t i = 0; i < count; i++)
    numbers[i] = skw_random_normal(&s->random);
  return numbers;
}

static long double dot(const double *a, const double *b, size_t count) {
  long double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += (long double)a[i] * b[i];
  return sum;
}

/* With the prediction held to the truth, this holds the image to it too. */
static void assert_transposes(scene *s, skw_plan *plan) {
  const double *model = noise(s, s->pixels), *values = noise(s, 2 * s->count);
  const double *weights = noise(s, s->count);
  double *image = noise(s, s->pixels), *predicted = noise(s, 2 * s->count);
  ASSERT_OK(skw_plan_image_as(plan, SKW_PRECISION_DOUBLE, values, weights, image));
  ASSERT_OK(skw_plan_predict_as(plan, SKW_PRECISION_DOUBLE, model, weights, predicted));
  const long double gap = dot(model, image, s->pixels) - dot(predicted, values, 2 * s->count);
  cr_assert_lt(fabsl(gap), 3e-13 * sqrtl(dot(image, image, s->pixels)), "%Lg", gap);
}

static void check(scene *s, skw_context *context, skw_plan_options options) {
  skw_plan *plan = NULL;
  ASSERT_OK(skw_plan_create(context, &options, &plan));
  const double error = fmax(error_for(s, plan, 0), error_for(s, plan, s->pixels * 2 / 3 + 7));
  cr_assert_leq(error, options.tolerance, "%g at %g: %s", error, options.tolerance, test_log());
  assert_transposes(s, plan);
  skw_plan_destroy(plan);
}

Test(doubles, meet_every_tolerance_as_exact_transposes) {
  for (size_t r = 0; r < RECIPES; r++) {
    scene *s = scene_make(recipes[r]);
    for (int decade = 2 + (int)r % 2; decade <= 13; decade += 2)
      check(s, test_context(), scene_options(s, pow(10, -decade)));
  }
}

Test(doubles, reach_the_tightest_tolerance_on_every_vector_path) {
  static const char *const names[] = {"portable", "avx2", "avx512"};
  const skw_isa widest = skw_context_services(test_context())->isa;
  for (skw_isa isa = SKW_ISA_PORTABLE; isa <= widest && isa <= SKW_ISA_AVX512; isa++) {
    cr_assert_eq(setenv("SKYWEFT_ISA", names[isa], 1), 0);
    skw_context *context = test_context_with((skw_context_options){.backend = "cpu"});
    for (size_t r = 0; r < RECIPES; r += 2) {
      scene *s = scene_make(recipes[r]);
      check(s, context, scene_options(s, 1e-13));
    }
  }
}

Test(doubles, go_past_the_horizon_if_asked) {
  scene *s = scene_make((scene_recipe){5, 40, 40, 2.1, {0.1, -0.2}, 100, 2, 0.1, 0.8, 2});
  skw_plan_options options = scene_options(s, 1e-9);
  options.past_horizon = 1;
  check(s, test_context(), options);
  options.divide_by_n = 1;
  ASSERT_FAILS(skw_plan_create(test_context(), &options, &(skw_plan *){NULL}), SKW_ERROR_ARGUMENT,
               "divide by n");
}

/* The second precision is planned from the rows that the first has reordered. */
Test(doubles, and_floats_share_a_plan_in_either_order) {
  scene *s = scene_make(recipes[2]);
  for (size_t first = SKW_PRECISION_SINGLE; first <= SKW_PRECISION_DOUBLE; first++) {
    skw_plan_options options = scene_options(s, 1e-5);
    options.precision = first;
    skw_plan *plan = NULL;
    ASSERT_OK(skw_plan_create(test_context(), &options, &plan));
    cr_assert_leq(scene_predict_error(s, plan), 1e-5);
    cr_assert_leq(error_for(s, plan, 0), 1e-5);
    skw_plan_destroy(plan);
  }
}

Test(doubles, leave_floats_only_their_own_rounding) {
  scene *s = scene_make(recipes[2]);
  skw_plan *plan = scene_plan(s, test_context(), 1e-9);
  cr_assert_lt(scene_predict_error(s, plan), 3e-8);
  cr_assert_lt(scene_image_error(s, plan), 6e-8);
  skw_plan_destroy(plan);
}
