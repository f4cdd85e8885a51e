/* Lists of made-up effects on their routes, against the direct sum. */
#include <complex.h>
#include <math.h>

#include "devices/transform.h"
#include "effects/made_effect.h"
#include "effects/routes.h"
#include "operator/catalogue/catalogue.h"

enum {
  DIRECTION = SKW_VARIES_DIRECTION,
  STATION = SKW_VARIES_DIRECTION | SKW_VARIES_STATION,
  STEPS = SKW_VARIES_DIRECTION | SKW_VARIES_TIME | SKW_VARIES_FREQUENCY
};

/* The share of each feed in a polarisation. */
static double complex mix(skw_correlation polarization, skw_coherency matrix) {
  const double second = polarization == SKW_CORR_I ? 0.5 : polarization == SKW_CORR_YY;
  return (1 - second) * matrix.at[0][0] + second * matrix.at[1][1];
}

static skw_coherency unpolarised(double complex value) {
  return (skw_coherency){{{value, 0}, {0, value}}};
}

static double prediction_error(const skw_problem *p, const skw_effect_sum *sum,
                               skw_correlation polarization, skw_transform *transform) {
  skw_coherency *sky = test_allocate(p->pixels, sizeof *sky);
  skw_coherency *values = test_allocate(p->samples, sizeof *values);
  skw_complex *found = test_allocate(2 * p->samples, sizeof *found), *truth = found + p->samples;
  for (size_t i = 0; i < p->pixels; i++)
    sky[i] = unpolarised(p->model[i]);
  ASSERT_OK(skw_effect_sum_predict(sum, sky, values));
  for (size_t i = 0; i < p->samples; i++)
    truth[i] = (skw_complex){(float)creal(mix(polarization, values[i])),
                             (float)cimag(mix(polarization, values[i]))};
  const skw_processor *primary = NULL;
  skw_mirror model;
  ASSERT_OK(skw_primary(test_context(), &primary));
  ASSERT_OK(skw_mirror_input(primary, p->model, p->pixels * sizeof(float), &model));
  ASSERT_OK(skw_transform_predict(transform, model.buffer, found));
  skw_mirror_close(&model);
  return skw_relative_error(&found->re, &truth->re, 2 * p->samples);
}

static double image_error(const skw_problem *p, const skw_effect_sum *sum,
                          skw_correlation polarization, skw_transform *transform) {
  skw_coherency *sky = test_allocate(p->pixels, sizeof *sky);
  skw_coherency *values = test_allocate(p->samples, sizeof *values);
  float *found = test_allocate(2 * p->pixels, sizeof *found), *truth = found + p->pixels;
  for (size_t i = 0; i < p->samples; i++)
    values[i] = unpolarised(p->values[i].re + I * p->values[i].im);
  ASSERT_OK(skw_effect_sum_image(sum, values, NULL, sky));
  for (size_t i = 0; i < p->pixels; i++)
    truth[i] = (float)creal(mix(polarization, sky[i]));
  const skw_processor *primary = NULL;
  skw_attachment *attached = NULL;
  skw_mirror image;
  ASSERT_OK(skw_primary(test_context(), &primary));
  ASSERT_OK(skw_mirror_output(primary, found, p->pixels * sizeof(float), &image));
  ASSERT_OK(skw_transform_attach_values(transform, p->values, &attached));
  ASSERT_OK(skw_transform_image(
      transform, &(skw_pass){.values = attached, .image = image.buffer, .scale = 1}));
  ASSERT_OK(skw_mirror_fetch(&image));
  skw_mirror_close(&image);
  return skw_relative_error(found, truth, p->pixels);
}

static void check_screens(const skw_effects *effects, skw_correlation polarization, size_t count) {
  skw_problem *p = made_problem();
  const skw_observation observation = {
      .selection = {.polarization_count = 1, .polarizations = {polarization}}};
  skw_routes routes;
  skw_transform *transform = NULL;
  ASSERT_OK(
      skw_routes_create(&observation, &p->geometry, effects, &(skw_beam_request){0}, &routes));
  cr_assert_eq(routes.screens->screens.count, count);
  ASSERT_OK(skw_transform_create(
      test_context(), &p->geometry, 1e-4, &p->coordinates, NULL,
      (skw_gridding){SKW_GRIDDING_IDG, .screens = &routes.screens->screens}, &transform));
  const skw_effect_sum sum = {effects, p->blocks, 0, lattice_of(&p->geometry)};
  cr_assert_lt(prediction_error(p, &sum, polarization, transform), 1e-4);
  cr_assert_lt(image_error(p, &sum, polarization, transform), 1e-4);
  skw_transform_destroy(transform);
  skw_routes_release(&routes);
  skw_problem_destroy(p);
}

Test(routes, screens_hold_a_product_of_shapes_with_steps_of_their_own) {
  const skw_effects effects = {2,
                               {*made_effect(SKW_JONES_SCALAR, STATION | STEPS, 1),
                                *made_effect(SKW_JONES_DIAGONAL, STATION | STEPS, 2)}};
  check_screens(&effects, SKW_CORR_I, 9UL * MADE_STATIONS);
  check_screens(&effects, SKW_CORR_XX, 9UL * MADE_STATIONS);
  check_screens(&effects, SKW_CORR_YY, 9UL * MADE_STATIONS);
}

Test(routes, screens_take_what_is_constant_in_time_or_the_same_for_all) {
  check_screens(&(skw_effects){1, {*made_effect(SKW_JONES_SCALAR, STATION, 1)}}, SKW_CORR_YY,
                MADE_STATIONS);
  check_screens(&(skw_effects){1, {*made_effect(SKW_JONES_DIAGONAL, STEPS, 1)}}, SKW_CORR_YY, 4);
}

Test(routes, a_beam_is_the_power_of_its_effects) {
  const skw_effects effects = {
      2,
      {*made_effect(SKW_JONES_SCALAR, DIRECTION, 1), *made_effect(SKW_JONES_SCALAR, DIRECTION, 2)}};
  const skw_geometry geometry = {sizeof geometry, 100, 2, 1e-3, 1e-3, 0, 0};
  const skw_lattice all = lattice_of(&geometry);
  const skw_block origin = {1, 1, (double[3]){0}, &(double){1}, NULL, NULL};
  skw_coherency imaged[200] = {0};
  const skw_coherency unit = unpolarised(1);
  float power[100];
  ASSERT_OK(
      skw_effect_sum_image(&(skw_effect_sum){&effects, &origin, 0, all}, &unit, NULL, imaged));
  ASSERT_OK(skw_effects_power(&effects, &(skw_jones_key){0}, 100, all.l, all.m[0], power));
  for (size_t x = 0; x < 100; x++)
    cr_assert_float_eq(power[x], creal(imaged[x].at[0][0]), 1e-5);
}

Test(routes, go_by_what_an_effect_varies_with) {
  const skw_effects all = {3,
                           {*made_effect(SKW_JONES_SCALAR, STATION, 1),
                            *made_effect(SKW_JONES_SCALAR, DIRECTION | SKW_VARIES_POINTING, 2),
                            *made_effect(SKW_JONES_DIAGONAL, DIRECTION, 3)}};
  skw_effects beams, screens;
  ASSERT_OK(skw_effects_sort(&all, &beams, &screens));
  cr_assert(beams.count == 1 && beams.items[0].user == all.items[1].user);
  cr_assert(screens.count == 2 && screens.items[1].user == all.items[2].user);
  ASSERT_FAILS(skw_catalogue_predict(&(skw_observation){.context = test_context()},
                                     &(skw_catalogue_request){.effects = &all},
                                     &(skw_catalogue_tally){0}),
               SKW_ERROR_ARGUMENT, "the made effect cannot be applied to a source list");
}

Test(routes, that_do_not_exist_are_refused) {
  static const struct {
    skw_jones_shape shape;
    unsigned varies;
    const char *reason;
  } cases[] = {{SKW_JONES_SCALAR, SKW_VARIES_STATION, "is the same in every direction"},
               {SKW_JONES_SCALAR, SKW_VARIES_FACET, "differs between facets"},
               {SKW_JONES_FULL, DIRECTION, "mixes the feeds"},
               {SKW_JONES_SCALAR, STATION | SKW_VARIES_POINTING, "follows the pointing"},
               {SKW_JONES_SCALAR, STATION | SKW_VARIES_TIME, "continuously with time"},
               {SKW_JONES_SCALAR, STATION | SKW_VARIES_FREQUENCY, "continuously with frequency"}};
  skw_effects all = {0}, beams, screens;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    all = (skw_effects){1, {{"it", .shape = cases[i].shape, .varies = cases[i].varies}}};
    ASSERT_FAILS(skw_effects_sort(&all, &beams, &screens), SKW_ERROR_ARGUMENT, cases[i].reason);
  }
  all.count = SKW_MAX_EFFECTS;
  ASSERT_FAILS(skw_effects_add(&all, all.items), SKW_ERROR_ARGUMENT, "at most 8 effects");
}
