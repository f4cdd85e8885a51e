#include "rig.h"

Test(selection, the_observation_describes_channels_and_intervals) {
  rig r = {.paths = {made_set_write(made_set_create((made_shape){0}), "a.ms")},
           .selection = {.channels = {1, 11}, .channels_out = 3, .intervals_out = 4}};
  ASSERT_OK(rig_open(&r));
  const skw_observation *found = r.observation;
  cr_assert_str_eq(found->object, "first");
  cr_assert_str_eq(found->data_column, "DATA");
  cr_assert_float_eq(found->ra, made_ra, 1e-12);
  cr_assert_eq(found->channel_count, 12);
  cr_assert_eq(found->samples, 28 * 6 * 10);
  const size_t ends[] = {4, 7, 11};
  for (size_t k = 0; k < 3; k++)
    cr_assert_eq(found->output_channels[k].channels.end, ends[k]);
  cr_assert_float_eq(found->output_channels[2].frequency, 1.385e9, 1);
  cr_assert_float_eq(found->output_channels[2].bandwidth, 4e7, 1);
  cr_assert_float_eq(found->band.frequency, 1.355e9, 1);
  cr_assert_eq(found->intervals[1].time_steps.first, 1);
  cr_assert_eq(found->intervals[1].time_steps.end, 3);
  cr_assert_float_eq(found->intervals[1].first_time, 5e9 + 60, 1e-3);
  rig_close(&r);
}

Test(selection, ranges_windows_and_lengths_choose_their_samples) {
  const made_set *set = made_set_create((made_shape){.windows = 3, .flagged = 0.05});
  const char *path = made_set_write(set, "a.ms");
  rig_check_whole((rig){.paths = {path}, .selection.channels = {4, 9}}, set,
                  (true_choice){.lowest = 1.335e9, .highest = 1.385e9});
  rig_check_whole((rig){.paths = {path}, .selection.time_steps = {2, 5}}, set,
                  (true_choice){.time_steps = {2, 5}});
  rig_check_whole(
      (rig){.paths = {path}, .selection = {.window_count = 1, .windows = (uint32_t[]){1}}}, set,
      (true_choice){.lowest = 1.355e9, .highest = 1.415e9});
  rig_check_whole((rig){.paths = {path}, .selection = {.min_uvw_m = 80, .max_uvw_m = 300}}, set,
                  (true_choice){.shortest = 80, .longest = 300});
}

Test(selection, each_interval_is_weighted_on_its_own) {
  const made_set *set = made_set_create((made_shape){0});
  rig r = {.paths = {made_set_write(set, "a.ms")},
           .selection.intervals_out = 3,
           .settings.weighting = skw_default_weighting()};
  r.settings.weighting.multi_frequency = true;
  ASSERT_OK(rig_open(&r));
  for (size_t k = 0; k < 3; k++) {
    true_samples samples = {0};
    true_samples_add(&samples, set, (true_choice){.time_steps = {2 * k, 2 * k + 2}});
    ASSERT_OK(rig_load(&r, k, 0, 1));
    rig_check(&r, 0, 0, &samples, &samples);
  }
  rig_close(&r);
}

Test(selection, descending_and_interleaved_channels_land_in_their_planes) {
  const made_set *up = made_set_create((made_shape){.window_step = 2.5e6, .flagged = 0.1});
  const made_set *down = made_set_create(
      (made_shape){.first_frequency = 1.355e9, .channel_step = -1e7, .window_step = 2.5e6});
  rig r = {.paths = {made_set_write(up, "up.ms"), made_set_write(down, "down.ms")},
           .selection.channels_out = 4};
  ASSERT_OK(rig_open(&r));
  cr_assert_eq(r.observation->channel_count, 24);
  for (size_t k = 0; k < 4; k++) {
    const true_choice choice = {.lowest = 1.299e9 + 1.5e7 * (double)k,
                                .highest = 1.314e9 + 1.5e7 * (double)k};
    true_samples samples = {0};
    true_samples_add(&samples, up, choice);
    true_samples_add(&samples, down, choice);
    ASSERT_OK(rig_load(&r, 0, k, k + 1));
    rig_check(&r, k, 0, &samples, &samples);
  }
  rig_close(&r);
}

Test(selection, windows_with_different_coordinates_are_kept_apart) {
  made_set *set = made_set_create((made_shape){0});
  for (size_t i = 0; i < 3 * set->rows; i++)
    set->cells[1].uvw[i] *= -1;
  for (size_t i = 0; i < set->rows * skw_window_cell(&set->windows[1]); i++)
    set->cells[1].data[i].im *= -1;
  rig_check_whole((rig){.paths = {made_set_write(set, "a.ms")}}, set, (true_choice){0});
}

Test(selection, field_0_is_the_default_and_the_rest_is_counted) {
  const made_set *set = made_set_create((made_shape){.two_fields = true});
  rig_check_whole((rig){.paths = {made_set_write(set, "a.ms")}}, set,
                  (true_choice){.time_steps = {0, 3}});
  ASSERT_CONTAINS(test_log(), "warning: only field 0 is used, which leaves out 168 rows");
}

Test(selection, fields_are_rephased_to_the_first_listed_or_to_a_given_centre) {
  const made_set *set = made_set_create((made_shape){.two_fields = true, .channels = 19});
  rig r = {.paths = {made_set_write(set, "a.ms")},
           .selection.all_fields = true,
           .settings.weighting = skw_default_weighting()};
  rig_check_whole(r, set, (true_choice){0});
  r.selection = (skw_selection){
      .all_fields = true, .has_phase_centre = true, .ra = made_ra + 1e-3, .dec = made_dec - 5e-4};
  rig_check_whole(r, set, (true_choice){.ra_offset = 1e-3, .dec_offset = -5e-4});

  r.selection = (skw_selection){.field_count = 2, .fields = (uint32_t[]){1, 0}};
  true_samples samples = {0};
  true_samples_add(&samples, set, (true_choice){.ra_offset = 0.02, .dec_offset = -0.01});
  ASSERT_OK(rig_open(&r));
  cr_assert_str_eq(r.observation->object, "second");
  skw_operator_destroy(r.op);
  skw_geometry *shifted = &r.settings.geometry;
  ASSERT_OK(skw_observation_locate(r.observation, made_ra, made_dec, &shifted->centre_l,
                                   &shifted->centre_m));
  ASSERT_OK(skw_operator_create(r.context, r.observation, &r.settings, &r.op));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  rig_check(&r, 0, 0, &samples, &samples);
  const float peak = rig_dirty(&r, 0, 0)[made_sky->y * shifted->width + made_sky->x];
  cr_assert_float_eq(peak, made_sky->stokes[0], 0.3);
  rig_close(&r);
}

Test(selection, a_shifted_image_has_its_psf_in_the_middle) {
  const made_set *set =
      made_set_create((made_shape){.stations = 12, .channels = 32, .channel_step = 1e6});
  rig r = {.paths = {made_set_write(set, "a.ms")}, .settings.geometry = made_geometry};
  r.settings.geometry.centre_l = -1.1e-3;
  r.settings.geometry.centre_m = 2e-3;
  rig_check_whole(r, set, (true_choice){0});
}

Test(selection, a_second_input_is_rephased_to_the_first) {
  const made_set *first = made_set_create((made_shape){0});
  const made_set *second = made_set_create((made_shape){.stations = 5, .centre_offset = -0.3});
  rig r = {.paths = {made_set_write(first, "a.ms"), made_set_write(second, "b.ms")},
           .settings.weighting = skw_default_weighting()};
  true_samples samples = {0};
  true_samples_add(&samples, first, (true_choice){0});
  true_samples_add(&samples, second, (true_choice){0});
  ASSERT_OK(rig_open(&r));
  cr_assert_eq(r.observation->channel_count, 12);
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  rig_check(&r, 0, 0, &samples, &samples);
  rig_close(&r);
}

Test(selection, what_the_file_lacks_is_named) {
  const char *path = made_set_write(made_set_create((made_shape){.channels = 4}), "a.ms");
  const struct {
    skw_selection selection;
    skw_status status;
    const char *text;
  } cases[] = {
      {{.channels_out = 10}, SKW_ERROR_ARGUMENT, "-channels-out 10 is more than the 8 channels"},
      {{.intervals_out = 7}, SKW_ERROR_ARGUMENT, "-intervals-out 7 is more than the 6 time steps"},
      {{.channels = {2, 9}}, SKW_ERROR_ARGUMENT, "-channel-range 2 9"},
      {{.time_steps = {4, 4}}, SKW_ERROR_ARGUMENT, "-interval 4 4"},
      {{.field_count = 1, .fields = (uint32_t[]){5}}, SKW_ERROR_INPUT, "there is no field 5"},
      {{.field_count = 1, .fields = (uint32_t[]){1}}, SKW_ERROR_INPUT, "rows in field 0"},
      {{.window_count = 2, .windows = (uint32_t[]){0, 4}}, SKW_ERROR_ARGUMENT, "window 4"},
      {{.data_column = "CORRECTED_DATA"}, SKW_ERROR_INPUT, "no column CORRECTED_DATA, only DATA"},
      {{.subtract_model = true}, SKW_ERROR_INPUT, "no column MODEL_DATA"},
      {{.min_uvw_m = 1e4}, SKW_ERROR_INPUT, "1344 outside the baseline lengths"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    rig_check_refused((rig){.paths = {path}, .selection = cases[i].selection}, cases[i].status,
                      cases[i].text);
}
