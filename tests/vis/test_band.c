/* The merged list of channels, its division, and a set that is named twice. */
#include "rig.h"

static size_t merged_channels(made_shape first, made_shape second) {
  static int made;
  first.stations = second.stations = first.times = second.times = 2;
  first.windows = second.windows = 1;
  rig r = {.paths = {made_set_write(made_set_create(first), test_format("a%d.ms", made)),
                     made_set_write(made_set_create(second), test_format("b%d.ms", made))}};
  made++;
  ASSERT_OK(rig_open(&r));
  const size_t count = r.observation->channel_count;
  rig_close(&r);
  return count;
}

Test(band, only_rounding_makes_two_channels_one) {
  const made_shape narrow = {.first_frequency = 1400000050, .channel_step = 1024};
  made_shape other = narrow;
  other.first_frequency = (float)narrow.first_frequency;
  cr_assert_eq(merged_channels(narrow, other), 6);
  other.first_frequency = narrow.first_frequency + 400;
  cr_assert_eq(merged_channels(narrow, other), 12);
  cr_assert_eq(merged_channels((made_shape){.first_frequency = 1e9, .channel_step = 1},
                               (made_shape){.first_frequency = 1e9 + 2, .channel_step = 1}),
               8);
}

Test(band, merged_channels_keep_their_own_frequencies) {
  const made_set *low = made_set_create((made_shape){0});
  const made_set *high = made_set_create((made_shape){.first_frequency = 1.3e9 + 9e4});
  rig r = {.paths = {made_set_write(low, "a.ms"), made_set_write(high, "b.ms")},
           .selection.channels = {0, 3}};
  true_samples samples = {0};
  true_samples_add(&samples, low, (true_choice){.highest = 1.325e9});
  true_samples_add(&samples, high, (true_choice){.highest = 1.325e9});
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  rig_check(&r, 0, 0, &samples, &samples);
  rig_close(&r);
}

/* As in WSClean 3.6, where the highest of equal gaps is taken first. */
Test(band, output_channels_may_end_at_the_widest_gaps) {
  const made_shape shape = {.windows = 3, .channels = 4, .window_step = 1e8};
  const char *path = made_set_write(made_set_create(shape), "a.ms");
  const struct {
    skw_range channels;
    size_t count, ends[4];
  } cases[] = {{{0, 12}, 3, {4, 8, 12}},
               {{0, 12}, 2, {8, 12}},
               {{0, 12}, 4, {4, 8, 11, 12}},
               {{3, 7}, 2, {4, 7}},
               {{5, 6}, 1, {6}}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    rig r = {.paths = {path},
             .selection = {.channels = cases[i].channels,
                           .channels_out = cases[i].count,
                           .divides_at_gaps = true}};
    ASSERT_OK(rig_open(&r));
    for (size_t k = 0; k < cases[i].count; k++) {
      const skw_range found = r.observation->output_channels[k].channels;
      cr_assert_eq(found.first, k ? cases[i].ends[k - 1] : cases[i].channels.first);
      cr_assert_eq(found.end, cases[i].ends[k]);
    }
    rig_close(&r);
  }
}

Test(band, a_faulty_window_matters_only_if_it_is_selected) {
  made_set *set = made_set_create((made_shape){0});
  ((double *)set->windows[1].frequencies)[2] = 0;
  rig r = {.paths = {made_set_write(set, "a.ms")}};
  rig_check_refused(r, SKW_ERROR_INPUT, "channel 2 of window 1 has the frequency 0 Hz");
  r.selection = (skw_selection){.window_count = 1, .windows = (uint32_t[]){0}};
  rig_check_whole(r, set, (true_choice){.lowest = 1e9, .highest = 1.355e9});
}

Test(inputs, a_set_that_is_named_twice_is_used_once) {
  const made_set *set = made_set_create((made_shape){0});
  const char *path = made_set_write(set, "a.ms");
  test_shell_ok("ln -s a.ms link");
  rig_check_whole((rig){.paths = {path, test_path("link/")}}, set, (true_choice){0});
  ASSERT_CONTAINS(test_log(), "is named twice");
}
