#include "rig.h"

static const made_shape shape = {.stations = 10, .flagged = 0.05};

Test(weights, every_scheme_cut_and_taper_follows_the_rules) {
  const made_set *set = made_set_create(shape);
  const char *path = made_set_write(set, "a.ms");
  const skw_weighting changes[] = {
      {.scheme = SKW_WEIGHT_NATURAL},
      {.scheme = SKW_WEIGHT_UNIFORM},
      {.scheme = SKW_WEIGHT_UNIFORM, .rank_filter_level = 3, .rank_filter_size = 16},
      {.scheme = SKW_WEIGHT_UNIFORM, .rank_filter_level = 1.2, .rank_filter_size = 5},
      {.scheme = SKW_WEIGHT_UNIFORM, .rank_filter_level = 1, .rank_filter_size = 500},
      {.scheme = SKW_WEIGHT_UNIFORM, .padding = 1.7, .super_weight = 3},
      {.scheme = SKW_WEIGHT_BRIGGS, .robustness = 0.5},
      {.scheme = SKW_WEIGHT_BRIGGS, .rank_filter_level = 1, .rank_filter_size = 16},
      {.scheme = SKW_WEIGHT_BRIGGS, .robustness = -1, .min_uv = 400, .max_uv = 1800},
      {.scheme = SKW_WEIGHT_NATURAL, .gaussian_taper = 5e-4},
      {.scheme = SKW_WEIGHT_UNIFORM, .min_uv = 200, .inner_taper = 900},
      {.scheme = SKW_WEIGHT_NATURAL, .max_uv = 2000, .tukey_taper = 1000}};
  for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
    rig r = {.paths = {path}, .settings.weighting = changes[i]};
    if (changes[i].padding == 0) {
      r.settings.weighting.padding = 1.2;
      r.settings.weighting.super_weight = 1;
    }
    rig_check_whole(r, set, (true_choice){0});
  }
}

Test(weights, samples_beyond_the_grid_are_dropped_and_counted) {
  const made_set *set = made_set_create((made_shape){.first_frequency = 4e9});
  rig r = {.paths = {made_set_write(set, "a.ms")}};
  rig_check_whole(r, set, (true_choice){0});
  r.settings.weighting = skw_default_weighting();
  rig_check_whole(r, set, (true_choice){0});
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  const skw_sample_counts *counts = &skw_operator_statistics(r.op, 0, 0)->counts;
  cr_assert_gt(counts->dropped[SKW_DROP_BEYOND_GRID], 0);
  cr_assert_eq(counts->used + counts->dropped[SKW_DROP_BEYOND_GRID], r.observation->samples);
  rig_close(&r);
}

static void check_three_channels(bool multi_frequency, size_t group_size) {
  const made_set *set = made_set_create(shape);
  rig r = {.paths = {made_set_write(set, "a.ms")},
           .selection.channels_out = 3,
           .settings.weighting = skw_default_weighting()};
  r.settings.weighting.multi_frequency = multi_frequency;
  true_samples band = {0};
  true_samples_add(&band, set, (true_choice){0});
  ASSERT_OK(rig_open(&r));
  for (size_t k = 0; k < 3; k++) {
    true_samples own = {0};
    const double lowest = 1.295e9 + 4e7 * (double)k;
    true_samples_add(&own, set, (true_choice){.lowest = lowest, .highest = lowest + 4e7});
    if (k % group_size == 0)
      ASSERT_OK(rig_load(&r, 0, k, k + group_size));
    rig_check(&r, k, 0, &own, multi_frequency ? &band : &own);
  }
  rig_close(&r);
}

Test(weights, each_output_channel_has_its_own_density) {
  check_three_channels(false, 1);
}

Test(weights, joined_channels_may_have_their_own_densities) {
  check_three_channels(false, 3);
}

Test(weights, multi_frequency_weighting_shares_one_density) {
  check_three_channels(true, 1);
}

Test(weights, a_window_may_be_wider_than_a_tile) {
  const made_set *set = made_set_create(
      (made_shape){.stations = 3, .times = 2, .windows = 1, .channels = 2100, .channel_step = 1e5});
  rig_check_whole(
      (rig){.paths = {made_set_write(set, "a.ms")}, .settings.weighting = skw_default_weighting()},
      set, (true_choice){0});
}

Test(weights, contradictory_settings_are_refused) {
  rig r = {.paths = {made_set_write(made_set_create(shape), "a.ms")},
           .settings.weighting = skw_default_weighting()};
  r.settings.weighting.tukey_taper = 100;
  rig_check_refused(r, SKW_ERROR_ARGUMENT, "-taper-tukey needs -maxuv-l");
  r.settings.weighting.max_uv = 100;
  r.settings.weighting.min_uv = 200;
  rig_check_refused(r, SKW_ERROR_ARGUMENT, "-maxuv-l is less");
}

Test(weights, the_coverage_map_holds_the_weight_twice) {
  rig r = {.paths = {made_set_write(made_set_create(shape), "a.ms")},
           .coverage = test_allocate(1, sizeof(skw_coverage))};
  r.coverage->extent = 0.5 / fmin(made_geometry.pixel_l, made_geometry.pixel_m);
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  double total = 0;
  for (int v = 0; v < SKW_COVERAGE_SIDE; v++)
    for (int u = 0; u < SKW_COVERAGE_SIDE; u++)
      total += r.coverage->weight[v][u];
  cr_assert_float_eq(total / skw_operator_statistics(r.op, 0, 0)->weight_sum, 2, 1e-4);
  rig_close(&r);
}
