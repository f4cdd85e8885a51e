/* Compression along frequency never breaks the tolerance. */
#include "gridding/compress.h"
#include "math/interpolation.h"
#include "scene.h"

static const scene_recipe wide_band = {1, 128, 128, 0.08, {0, 0}, 90, 200, 0.25, 0.9, 2};

typedef struct packed {
  skw_compressor *compressor;
  skw_packing *packing;
  size_t count;
} packed;

static packed pack(const scene *s, double tolerance, skw_compression compression) {
  packed p = {0};
  ASSERT_OK(skw_compressor_create(skw_context_services(test_context()), &s->geometry, tolerance,
                                  compression, &p.compressor));
  ASSERT_OK(skw_packing_create(p.compressor, &s->block, &p.packing));
  p.count = skw_coordinates_count(skw_packing_nodes(p.packing));
  return p;
}

static void unpack(packed p) {
  skw_packing_destroy(p.packing);
  skw_compressor_destroy(p.compressor);
}

static void check_compressed(scene *s, double tolerance) {
  const packed p = pack(s, tolerance, SKW_COMPRESS_ONE_WAY);
  cr_assert_lt(p.count, s->count / 2);
  unpack(p);
  scene_check(s, tolerance);
}

Test(compression, every_interpolation_meets_its_tolerance_between_the_table_entries) {
  for (int size = 0; size < SKW_INTERPOLATION_SIZES; size++)
    for (int step = 0; step < 18; step++) {
      const double tolerance = pow(10, -2.2 - 0.63 * step);
      skw_interpolation made;
      skw_interpolation_design(size, tolerance, &made);
      for (int point = 0; point <= 20; point++) {
        double weights[SKW_FIT_MAX_NODES];
        const double t = cos(M_PI * point / 20);
        skw_wave_fit_solve(&made.fit, t, weights);
        for (int part = 0; part <= 10; part++) {
          const double f = skw_interpolation_band(size, tolerance) * part / 10;
          double re = -cos(f * t), im = -sin(f * t);
          for (int j = 0; j < skw_interpolation_nodes(size); j++) {
            re += weights[j] * cos(f * made.nodes[j]);
            im += weights[j] * sin(f * made.nodes[j]);
          }
          if (!(hypot(re, im) <= tolerance))
            cr_assert_fail("size %d is out by %g at %g", size, hypot(re, im), tolerance);
        }
      }
    }
}

Test(compression, holds_at_the_corners_at_every_tolerance) {
  for (int decade = 2; decade <= 6; decade++)
    check_compressed(scene_make(wide_band), pow(10, -decade));
}

Test(compression, holds_with_gaps_and_uneven_channels) {
  scene *s = scene_make(wide_band);
  double frequency = 0.9e9;
  for (size_t c = 0; c < s->block.channels; c++) {
    frequency += c == 40 || c == 41 || c == 150 ? 2e8 : skw_random_uniform(&s->random, 0, 1e6);
    scene_set_frequency(s, c, frequency);
  }
  check_compressed(s, 1e-4);
}

Test(compression, holds_with_repeated_and_shuffled_channels) {
  scene *s = scene_make(wide_band);
  for (size_t c = 0; c < s->block.channels; c++)
    scene_set_frequency(s, c, 1.4e9 + 1e6 * (double)skw_random_below(&s->random, 20));
  check_compressed(s, 1e-4);
}

Test(compression, holds_under_heavy_flagging) {
  scene *s = scene_make(wide_band);
  for (size_t i = 0; i < s->count; i++)
    if (i % 200 > 130 || skw_random_below(&s->random, 20) != 0)
      s->weights[i] = 0;
  check_compressed(s, 1e-4);
}

static void add_source(scene *s, double l, double m, float flux) {
  float *fluxes = test_allocate(s->block.channels, sizeof *fluxes);
  skw_complex *values = test_allocate(s->count, sizeof *values);
  for (size_t c = 0; c < s->block.channels; c++)
    fluxes[c] = flux;
  const skw_component source = {.l = l, .m = m};
  skw_direct_components(
      &(skw_component_request){
          .block = &s->block, .component_count = 1, .components = &source, .fluxes = fluxes},
      values);
  for (size_t i = 0; i < s->count; i++)
    s->values[i] = (skw_complex){s->values[i].re + values[i].re, s->values[i].im + values[i].im};
}

/* Averaging would smear such a source away, and a poor kernel would alias it in. */
Test(compression, a_very_bright_source_outside_the_image_gives_its_true_sidelobes) {
  static const double places[][2] = {{0.045, 0.01}, {0.11, -0.02}, {-0.3, 0.4}};
  scene_recipe recipe = wide_band;
  recipe.width = recipe.height = 24;
  for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
    scene *s = scene_make(recipe);
    add_source(s, places[k][0], places[k][1], 1e6F);
    float *found = test_allocate(s->pixels, sizeof *found);
    float *truth = test_allocate(s->pixels, sizeof *truth);
    skw_plan *plan = scene_plan(s, test_context(), 1e-4);
    ASSERT_OK(skw_plan_image(plan, s->values, s->weights, found));
    skw_plan_destroy(plan);
    test_direct_image(&s->geometry, &s->coordinates, s->values, s->weights, truth);
    cr_assert_leq(skw_relative_error(found, truth, s->pixels), 1e-4);
  }
}

/* The hardest case: the weights must carry a source in one corner to the opposite one. */
Test(compression, compressed_weights_stand_in_for_the_true_ones_in_a_residual) {
  scene *s = scene_make(wide_band);
  const packed p = pack(s, 1e-4, SKW_COMPRESS_RESIDUALS);
  cr_assert_lt(p.count, s->count * 0.7);
  float *weights = test_allocate(p.count, sizeof *weights);
  float *model = test_allocate(s->pixels, sizeof *model);
  skw_complex *predicted = test_allocate(p.count, sizeof *predicted);
  const skw_channel_span halves[] = {{77, 200, NULL, s->weights},
                                     {123, 200, NULL, s->weights + 77}};
  ASSERT_OK(skw_packing_compress(p.packing, halves, 2, NULL, weights));
  model[0] = 1;
  skw_direct_predict(2, &s->geometry, &s->coordinates, model, s->values);
  skw_direct_predict(2, &s->geometry, skw_packing_nodes(p.packing), model, predicted);
  for (uint32_t x = 120; x < 128; x++)
    cr_assert_float_eq(
        skw_direct_pixel(&s->geometry, skw_packing_nodes(p.packing), predicted, weights, x, 127),
        skw_direct_pixel(&s->geometry, &s->coordinates, s->values, s->weights, x, 127),
        1e-4 * sqrt((double)s->count));
  unpack(p);
}

Test(compression, rows_that_are_sorted_for_major_cycles_keep_their_values) {
  scene_recipe recipe = wide_band;
  recipe.rows = 1 << 15;
  recipe.channels = 4;
  scene *s = scene_make(recipe);
  const packed p = pack(s, 1e-4, SKW_COMPRESS_RESIDUALS);
  const skw_coordinates *nodes = skw_packing_nodes(p.packing);
  cr_assert_neq(nodes->blocks->uvw[0], s->uvw[0]);
  skw_complex *values = test_allocate(p.count, sizeof *values);
  ASSERT_OK(skw_packing_compress(p.packing, &(skw_channel_span){4, 4, s->values, s->weights}, 1,
                                 values, NULL));
  cr_assert_float_eq(skw_direct_pixel(&s->geometry, nodes, values, NULL, 3, 120),
                     skw_direct_pixel(&s->geometry, &s->coordinates, s->values, s->weights, 3, 120),
                     1e-4 * sqrt((double)s->count));
  unpack(p);
}
