/* A density from the weights alone, so that the samples need not wait for it. */
#include <pthread.h>

#include "rig.h"

static rig rig_for(const made_set *set, skw_correlation polarization) {
  return (rig){.paths = {made_set_write(set, "a.ms")},
               .selection = {.polarization_count = 1, .polarizations = {polarization}},
               .settings.weighting = skw_default_weighting(),
               .weighs_apart = true};
}

static double times_read(rig r) {
  ASSERT_OK(rig_open(&r));
  cr_assert(r.observation->inputs->reader->info->weights_apart);
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  const double times = (double)r.observation->samples_scanned / (double)r.observation->samples;
  rig_close(&r);
  return times;
}

Test(weighing_apart, gives_the_true_weights_with_flags_and_descending_channels) {
  const made_set *set = made_set_create((made_shape){.flagged = 0.2, .channel_step = -1e7});
  const rig r = rig_for(set, SKW_CORR_U);
  rig_check_whole(r, set, (true_choice){.polarization = SKW_CORR_U});
  cr_assert_eq(times_read(r), 2);
}

Test(weighing_apart, leaves_unflagged_samples_that_are_not_finite_out_of_the_density) {
  made_set *set = made_set_create((made_shape){0});
  for (size_t i = 0; i < set->rows * 6 * 4; i += 12)
    set->cells[0].data[i].re = NAN;
  const rig r = rig_for(set, SKW_CORR_I);
  rig_check_whole(r, set, (true_choice){0});
  cr_assert_eq(times_read(r), 4);
  ASSERT_CONTAINS(test_log(), "read again");
}

typedef struct watch {
  const rig *r;
  skw_feed *feed;
  skw_context *reading;
  skw_status status;
  size_t slabs, with_values, seen, most_ahead;
} watch;

static void *read_ahead(void *user) {
  watch *own = user;
  own->status = skw_feed_read(own->feed, own->reading);
  return NULL;
}

static skw_status look(void *user, const skw_slab *slab) {
  watch *own = user;
  const size_t samples = slab->rows * slab->channels;
  const size_t ahead = (own->r->observation->samples_scanned - (own->seen += samples)) / samples;
  own->slabs++;
  own->with_values += slab->values != NULL;
  own->most_ahead = ahead > own->most_ahead ? ahead : own->most_ahead;
  return SKW_OK;
}

Test(weighing_apart, keeps_a_reader_only_a_few_slabs_ahead) {
  enum { SLABS = 56, ROWS = 28 * 40 / SLABS };
  rig r = rig_for(made_set_create((made_shape){.times = 40, .windows = 1}), SKW_CORR_I);
  ASSERT_OK(rig_open(&r));
  const skw_plane_group group = {0, {0, 1}};
  const skw_feed_settings settings = {ROWS * skw_slab_bytes(r.observation, 0, (skw_amount){2, 6}),
                                      SIZE_MAX, 1, .has_reader = true, .weighs_apart = true};
  watch own = {.r = &r};
  ASSERT_OK(skw_feed_create(r.observation, &group, 1, &settings, &own.feed));
  ASSERT_OK(skw_context_fork(r.context, 1, &own.reading));
  pthread_t reader = 0;
  cr_assert_eq(pthread_create(&reader, NULL, read_ahead, &own), 0);
  skw_visit visit = {0, skw_group_extent(r.observation, group), false, look, &own};
  ASSERT_OK(skw_feed_visit(own.feed, r.context, &visit));
  cr_assert(own.slabs == SLABS && own.with_values == 0, "%zu slabs", own.slabs);
  visit.consumes = true;
  ASSERT_OK(skw_feed_visit(own.feed, r.context, &visit));
  cr_assert_eq(pthread_join(reader, NULL), 0);
  ASSERT_OK(own.status);
  cr_assert_eq(own.with_values, SLABS);
  cr_assert_leq(own.most_ahead, 8);
  skw_feed_destroy(own.feed);
  skw_context_destroy(own.reading);
  rig_close(&r);
}
