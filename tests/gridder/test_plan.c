/* The arrays interface: adjointness, the vector paths, and what it refuses. */
#include <stdlib.h>

#include "scene.h"

/* One that collapses its planes, one that cannot, one that is compressed and shifted. */
static const scene_recipe recipes[] = {{1, 150, 110, 0.2, {0, 0}, 500, 3, 0.3, 0.9, 6},
                                       {2, 70, 90, 1.6, {0, 0}, 300, 2, 0.1, 0.8, 3},
                                       {3, 100, 100, 0.05, {0.02, 0.01}, 200, 101, 0.1, 0.7, 1}};
enum { RECIPES = sizeof recipes / sizeof *recipes };

typedef struct products {
  float *model, *image;
  skw_complex *values;
} products;

static products both_ways(const scene *s, skw_context *context, double tolerance) {
  const products made = {test_allocate(s->pixels, sizeof(float)),
                         test_allocate(s->pixels, sizeof(float)),
                         test_allocate(s->count, sizeof(skw_complex))};
  skw_random random = {9};
  for (size_t p = 0; p < s->pixels; p++)
    made.model[p] = (float)skw_random_normal(&random);
  skw_plan *plan = scene_plan(s, context, tolerance);
  ASSERT_OK(skw_plan_image(plan, s->values, NULL, made.image));
  ASSERT_OK(skw_plan_predict(plan, made.model, made.values));
  skw_plan_destroy(plan);
  return made;
}

static double dot(const float *a, const float *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += (double)a[i] * b[i];
  return sum;
}

/* At a loose tolerance, so that this cannot follow from each being near the truth. */
Test(plan, imaging_is_the_adjoint_of_prediction) {
  for (size_t r = 0; r < RECIPES; r++) {
    const scene *s = scene_make(recipes[r]);
    const products made = both_ways(s, test_context(), 1e-2);
    const double in_image = dot(made.model, made.image, s->pixels);
    const double in_uv = dot((float *)made.values, (float *)s->values, 2 * s->count);
    cr_assert_float_eq(in_image, in_uv, 2e-5 * sqrt(dot(made.image, made.image, s->pixels)));
  }
}

static void assert_alike(const scene *s, products a, products b) {
  cr_assert_lt(skw_relative_error(a.image, b.image, s->pixels), 3e-6);
  cr_assert_lt(skw_relative_error((float *)a.values, (float *)b.values, 2 * s->count), 3e-6);
}

Test(plan, every_vector_path_matches_the_portable_one) {
  static const char *const names[] = {"portable", "avx2", "avx512"};
  const skw_isa widest = skw_context_services(test_context())->isa;
  for (size_t r = 0; r < RECIPES; r++) {
    scene *s = scene_make(recipes[r]);
    products portable = {0};
    for (skw_isa isa = SKW_ISA_PORTABLE; isa <= widest && isa <= SKW_ISA_AVX512; isa++) {
      cr_assert_eq(setenv("SKYWEFT_ISA", names[isa], 1), 0);
      skw_context *context = test_context_with((skw_context_options){.backend = "cpu"});
      cr_assert_eq(skw_context_services(context)->isa, isa);
      const products made = both_ways(s, context, 1e-5);
      portable = isa == SKW_ISA_PORTABLE ? made : portable;
      assert_alike(s, made, portable);
      skw_plan *plan = scene_plan(s, context, 1e-6);
      cr_assert_leq(scene_predict_error(s, plan), 1e-6, "%s", names[isa]);
      skw_plan_destroy(plan);
    }
  }
}

Test(plan, the_number_of_threads_does_not_matter) {
  skw_context *one = test_context_with((skw_context_options){.threads = 1, .backend = "cpu"});
  skw_context *many = test_context_with((skw_context_options){.threads = 13, .backend = "cpu"});
  for (size_t r = 0; r < RECIPES; r++) {
    const scene *s = scene_make(recipes[r]);
    assert_alike(s, both_ways(s, many, 1e-5), both_ways(s, one, 1e-5));
  }
}

Test(plan, a_value_with_no_weight_may_be_nan) {
  for (size_t r = 0; r < RECIPES; r++) {
    const scene *s = scene_make(recipes[r]);
    float *clean = test_allocate(s->pixels, sizeof *clean);
    float *spoilt = test_allocate(s->pixels, sizeof *spoilt);
    skw_plan *plan = scene_plan(s, test_context(), 1e-5);
    s->weights[7] = 0;
    ASSERT_OK(skw_plan_image(plan, s->values, s->weights, clean));
    s->values[7] = (skw_complex){NAN, INFINITY};
    ASSERT_OK(skw_plan_image(plan, s->values, s->weights, spoilt));
    skw_plan_destroy(plan);
    cr_assert_lt(skw_relative_error(spoilt, clean, s->pixels), 3e-6);
  }
}

static double *widened(const float *floats, size_t count) {
  double *doubles = test_allocate(count, sizeof *doubles);
  for (size_t i = 0; i < count; i++)
    doubles[i] = floats[i];
  return doubles;
}

static float *narrowed(const double *doubles, size_t count) {
  float *floats = test_allocate(count, sizeof *floats);
  for (size_t i = 0; i < count; i++)
    floats[i] = (float)doubles[i];
  return floats;
}

/* What a plain plan gives if the caller applies the scene's weights and 1/n. */
static products by_hand(const scene *s, const float *model) {
  const skw_geometry *g = &s->geometry;
  const products made = {test_allocate(s->pixels, sizeof(float)),
                         test_allocate(s->pixels, sizeof(float)),
                         test_allocate(s->count, sizeof(skw_complex))};
  skw_plan *plan = scene_plan(s, test_context(), 1e-6);
  ASSERT_OK(skw_plan_image(plan, s->values, s->weights, made.image));
  for (size_t y = 0, p = 0; y < g->height; y++)
    for (size_t x = 0; x < g->width; x++, p++) {
      const double l = g->centre_l + (0.5 * g->width - (double)x) * g->pixel_l;
      const double m = g->centre_m + ((double)y - 0.5 * g->height) * g->pixel_m;
      const float factor = l * l + m * m < 1 ? (float)(1 / sqrt(1 - l * l - m * m)) : 0;
      made.model[p] = model[p] * factor;
      made.image[p] *= factor;
    }
  ASSERT_OK(skw_plan_predict(plan, made.model, made.values));
  skw_plan_destroy(plan);
  for (size_t i = 0; i < 2 * s->count; i++)
    ((float *)made.values)[i] *= s->weights[i / 2];
  return made;
}

Test(plan, a_mask_doubles_and_the_factor_of_n_match_doing_them_by_hand) {
  for (size_t r = 0; r < RECIPES; r++) {
    const scene *s = scene_make(recipes[r]);
    const float *model = both_ways(s, test_context(), 1e-2).model;
    const double *weights = widened(s->weights, s->count);
    uint8_t *mask = test_allocate(s->count, 1);
    for (size_t i = 0; i < s->count; i++) {
      mask[i] = i >= s->block.channels && i % 250 < 90 ? 128 : 0;
      s->weights[i] = mask[i] ? s->weights[i] : 0;
    }
    const products truth = by_hand(s, model);

    skw_plan_options options = scene_options(s, 1e-6);
    options.mask = mask;
    options.divide_by_n = 1;
    s->uvw[0] = NAN;
    double *image = test_allocate(s->pixels, sizeof *image);
    double *values = widened((float *)s->values, 2 * s->count);
    skw_plan *plan = NULL;
    ASSERT_OK(skw_plan_create(test_context(), &options, &plan));
    ASSERT_OK(skw_plan_image_as(plan, SKW_PRECISION_DOUBLE, values, weights, image));
    ASSERT_OK(skw_plan_predict_as(plan, SKW_PRECISION_DOUBLE, widened(model, s->pixels), weights,
                                  values));
    skw_plan_destroy(plan);
    assert_alike(
        s,
        (products){NULL, narrowed(image, s->pixels), (skw_complex *)narrowed(values, 2 * s->count)},
        truth);
  }
}

Test(plan, no_samples_give_a_blank_image) {
  scene *s = scene_make(recipes[0]);
  s->block.rows = 0;
  float *image = test_allocate(s->pixels, sizeof *image);
  image[5] = 1;
  skw_plan *plan = scene_plan(s, test_context(), 0);
  ASSERT_OK(skw_plan_image(plan, s->values, NULL, image));
  skw_plan_destroy(plan);
  cr_assert_eq(dot(image, image, s->pixels), 0);
}

static void assert_refused(const scene *s, double tolerance, const char *cause) {
  const skw_plan_options options = scene_options(s, tolerance);
  skw_plan *plan = NULL;
  ASSERT_FAILS(skw_plan_create(test_context(), &options, &plan), SKW_ERROR_ARGUMENT, cause);
  cr_assert_null(plan);
}

Test(plan, a_bad_row_keeps_its_number_through_compression) {
  const scene *s = scene_make(recipes[2]);
  s->uvw[3 * 17 + 1] = INFINITY;
  assert_refused(s, 0, "row 17 is not finite");
}

Test(plan, bad_arguments_are_named) {
  scene *s = scene_make(recipes[0]);
  assert_refused(s, 1e-14, "tolerance");
  s->uvw[3 * 17 + 2] = 1e15;
  assert_refused(s, 0, "too many to correct");
  s->uvw[3 * 17 + 2] = NAN;
  assert_refused(s, 0, "row 17 is not finite");
  s->frequencies[1] = -5;
  assert_refused(s, 0, "channel 1");
  s->geometry.centre_m = 1.5;
  assert_refused(s, 0, "horizon");
  s->geometry.pixel_l = 0;
  assert_refused(s, 0, "pixel");
  s->geometry.width = 151;
  assert_refused(s, 0, "even");
}
