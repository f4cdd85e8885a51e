/* The direct sum with effects, and the product of a list, against values found elsewhere. */
#include <complex.h>
#include <math.h>

#include "effects/made_effect.h"

/* The elements for each of two stations. */
typedef struct table {
  skw_jones_shape shape;
  skw_complex elements[2][4];
} table;

static const table scalar = {SKW_JONES_SCALAR, {{{1, 1}}, {{2, 0}}}};
static const table diagonal = {SKW_JONES_DIAGONAL, {{{2, 0}, {0, 1}}, {{1, 0}, {-3, 0}}}};
static const table shear = {SKW_JONES_FULL,
                            {{{1, 0}, {0, 2}, {0, 0}, {1, 0}}, {{2, 0}, {0, 0}, {1, 0}, {0, -1}}}};
static const table mixer = {SKW_JONES_FULL,
                            {{{0, 0}, {1, 0}, {1, 0}, {0, 1}}, {{1, 0}, {1, 0}, {-1, 0}, {2, 0}}}};

static skw_status look_up(const void *user, const skw_jones_key *key, const skw_lattice *at,
                          skw_complex *const jones[]) {
  const table *from = user;
  cr_assert_eq(at->columns * at->rows, 1);
  for (size_t e = 0; e < from->shape; e++)
    jones[e][0] = from->elements[key->station][e];
  return SKW_OK;
}

static skw_effects list_of(const table *const tables[4]) {
  skw_effects effects = {0};
  for (size_t i = 0; i < 4; i++)
    ASSERT_OK(skw_effects_add(&effects, &(skw_effect){.name = "the table",
                                                      .user = tables[i],
                                                      .shape = tables[i]->shape,
                                                      .varies = SKW_VARIES_STATION,
                                                      .stations = 2,
                                                      .evaluate = look_up}));
  return effects;
}

static void assert_matrix(skw_coherency found, const double complex truth[4]) {
  for (int e = 0; e < 4; e++)
    cr_assert_lt(cabs(found.at[e / 2][e % 2] - truth[e]), 1e-12, "element %d", e);
}

/* Towards (0.6, 0, 0.8), the path is 0.6 - 0.2 * 2.375 = 0.125 m: a quarter of a turn. */
static const double uvw[] = {1, 7, 2.375}, wavenumber = 2, l = 0.6, m = 0;

/* With NumPy: i J0 B J1^H, -i J0^H B J1, and J0. */
Test(direct_sum, matrices_multiply_in_the_order_of_the_list) {
  static const struct {
    const table *tables[4];
    double complex predicted[4], imaged[4], first[4];
  } cases[] = {{{&shear, &scalar, &diagonal, &mixer},
                {56 + 24 * I, 136 + 24 * I, -4 - 36 * I, -20 - 60 * I},
                {56 + 56 * I, -52 + 20 * I, 8 - 88 * I, 44 + 20 * I},
                {-2 - 2 * I, 4, -1 + I, -1 - I}},
               {{&mixer, &diagonal, &shear, &scalar},
                {-8 + 12 * I, 8 + 24 * I, -32 + 52 * I, 104 + 56 * I},
                {72 + 64 * I, 48 - 72 * I, 130 - 182 * I, -186 - 102 * I},
                {0, -1 + I, 2 + 2 * I, -5 + 3 * I}}};
  const skw_block block = {1, 1, uvw, &wavenumber, (int32_t[]){0, 1}, NULL};
  const skw_coherency brightness = {{{3, 1 + I}, {1 - I, 2}}};
  for (size_t i = 0; i < 2; i++) {
    const skw_effects effects = list_of(cases[i].tables);
    const skw_effect_sum sum = {&effects, &block, 0, {1, 1, &l, &m}};
    skw_coherency value = {0}, sky = {0};
    ASSERT_OK(skw_effect_sum_predict(&sum, &brightness, &value));
    assert_matrix(value, cases[i].predicted);
    ASSERT_OK(skw_effect_sum_image(&sum, &brightness, NULL, &sky));
    assert_matrix(sky, cases[i].imaged);

    skw_complex j[4];
    ASSERT_OK(skw_effects_evaluate(&effects, &(skw_jones_key){0}, &sum.directions,
                                   (skw_complex *[]){j, j + 1, j + 2, j + 3}));
    for (int e = 0; e < 4; e++)
      cr_assert(j[e].re == creal(cases[i].first[e]) && j[e].im == cimag(cases[i].first[e]));
  }
}

Test(direct_sum, needs_stations_that_the_effects_know) {
  const skw_effects effects = list_of((const table *[]){&scalar, &scalar, &scalar, &scalar});
  skw_block block = {1, 1, uvw, &wavenumber, (int32_t[]){0, 2}, NULL};
  const skw_effect_sum sum = {&effects, &block, 0, {1, 1, &l, &m}};
  skw_coherency sky = {0}, value = {0};
  ASSERT_FAILS(skw_effect_sum_predict(&sum, &sky, &value), SKW_ERROR_INPUT, "station 2 is unknown");
  block.stations = NULL;
  ASSERT_FAILS(skw_effect_sum_predict(&sum, &sky, &value), SKW_ERROR_ARGUMENT, "lack");
}

static skw_coherency *noise(size_t count, uint64_t seed) {
  skw_coherency *matrices = test_allocate(count, sizeof *matrices);
  skw_random random = {seed};
  for (size_t i = 0; i < 4 * count; i++) {
    const double re = (double)skw_random_below(&random, 201) - 100;
    matrices[i / 4].at[i / 2 % 2][i % 2] = re + I * ((double)skw_random_below(&random, 201) - 100);
  }
  return matrices;
}

static double complex inner(size_t count, const skw_coherency *a, const skw_coherency *b,
                            const float *weights) {
  double complex sum = 0;
  for (size_t i = 0; i < count; i++)
    for (int e = 0; e < 4; e++)
      sum += (weights ? weights[i] : 1) * conj(a[i].at[e / 2][e % 2]) * b[i].at[e / 2][e % 2];
  return sum;
}

Test(direct_sum, imaging_is_the_adjoint_of_predicting) {
  skw_problem *p = made_problem();
  const unsigned all =
      SKW_VARIES_DIRECTION | SKW_VARIES_STATION | SKW_VARIES_TIME | SKW_VARIES_FREQUENCY;
  const skw_effects effects = {3,
                               {*made_effect(SKW_JONES_FULL, all, 1),
                                *made_effect(SKW_JONES_DIAGONAL, all, 2),
                                *made_effect(SKW_JONES_FULL, SKW_VARIES_DIRECTION, 3)}};
  const skw_effect_sum sum = {
      &effects, p->blocks, 0, {3, 2, (double[]){-0.2, 0.1, 0.9}, (double[]){0.05, 0.6}}};
  const skw_coherency *sky = noise(6, 1), *values = noise(p->samples, 2);
  skw_coherency *predicted = test_allocate(p->samples, sizeof *predicted), imaged[6] = {0};
  ASSERT_OK(skw_effect_sum_predict(&sum, sky, predicted));
  ASSERT_OK(skw_effect_sum_image(&sum, values, p->weights, imaged));
  const double complex forward = inner(p->samples, values, predicted, p->weights);
  cr_assert_lt(cabs(inner(6, imaged, sky, NULL) - forward), 1e-12 * cabs(forward));
  cr_assert(imaged[4].at[0][0] != 0 && imaged[5].at[0][0] == 0, "the last is past the horizon");
  skw_problem_destroy(p);
}

Test(direct_sum, without_effects_is_the_plain_one) {
  skw_problem *p = made_problem();
  skw_coherency *sky = test_allocate(p->pixels, sizeof *sky);
  skw_coherency *values = test_allocate(p->samples, sizeof *values);
  skw_complex *truth = test_allocate(p->samples, sizeof *truth);
  for (size_t i = 0; i < p->pixels; i++)
    sky[i].at[1][0] = p->model[i];
  const skw_effect_sum sum = {&(skw_effects){0}, p->blocks, 0, lattice_of(&p->geometry)};
  ASSERT_OK(skw_effect_sum_predict(&sum, sky, values));
  skw_direct_predict(1, &p->geometry, &p->coordinates, p->model, truth);
  for (size_t i = 0; i < p->samples; i++)
    cr_assert_lt(cabs(values[i].at[1][0] - truth[i].re - I * truth[i].im), 1e-5);
  skw_problem_destroy(p);
}
