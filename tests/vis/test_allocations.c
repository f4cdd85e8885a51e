/* Each small allocation fails in turn. The sanitizers' run of this test finds what leaks. */
#include "rig.h"
#include "support/allocations.h"

/* Calls `attempt` until it gets through without meeting the failure. */
static void fail_each_allocation(skw_status (*attempt)(rig *), rig *r) {
  for (long survived = 0;; survived++) {
    allocations_left = survived;
    const skw_status status = attempt(r);
    const bool failed = allocations_left < 0;
    allocations_left = -1;
    if (!failed) {
      ASSERT_OK(status);
      cr_assert_gt(survived, 10);
      return;
    }
    ASSERT_FAILS(status, SKW_ERROR_MEMORY, "out of memory");
  }
}

/* Two of its windows share their channels, and are joined. */
static rig small_rig(void) {
  made_set *set = made_set_create((made_shape){.stations = 3,
                                               .times = 2,
                                               .windows = 3,
                                               .channels = 2,
                                               .channel_step = -1e7,
                                               .correlation_count = 2,
                                               .correlations = {SKW_CORR_RR, SKW_CORR_LL},
                                               .two_fields = true});
  set->windows[2].frequencies = set->windows[1].frequencies;
  set->windows[2].correlations[0] = SKW_CORR_RL;
  set->windows[2].correlations[1] = SKW_CORR_LR;
  return (rig){.paths = {made_set_write(set, "a.ms")},
               .selection = {.all_fields = true,
                             .polarization_count = 2,
                             .polarizations = {SKW_CORR_I, SKW_CORR_V}},
               .access = SKW_ACCESS_IMAGE | SKW_ACCESS_MODEL,
               .settings = {.weighting = skw_default_weighting(), .model_terms = 2}};
}

static skw_status open_again(rig *r) {
  skw_observation *observation = NULL;
  const skw_status status =
      skw_observation_open(r->context, r->paths, 1, &r->selection, SKW_ACCESS_IMAGE, &observation);
  skw_observation_close(observation);
  return status;
}

static skw_status load(rig *r) {
  return rig_load(r, 0, 0, 1);
}

static skw_status predict(rig *r) {
  return rig_predict(r, made_sky, 2, SIZE_MAX);
}

Test(allocations, a_failure_is_reported_and_the_operator_still_works) {
  rig r = small_rig();
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(load(&r));
  const float *before = rig_dirty(&r, 0, 0);
  fail_each_allocation(open_again, &r);
  fail_each_allocation(predict, &r);
  fail_each_allocation(load, &r);
  const size_t pixels = (size_t)made_geometry.width * made_geometry.height;
  cr_assert_lt(skw_relative_error(rig_dirty(&r, 0, 0), before, pixels), RIG_LIMIT);
  rig_close(&r);
}
