#include "operator/usable_count.h"

#include "vis/scan.h"
#include "vis/weights/sharing.h"

typedef struct counting {
  skw_weight_grid grid;
  skw_weight_sums sums;
} counting;

static skw_status count_slab(void *user, skw_slab *slab) {
  counting *state = user;
  const skw_observation *observation = slab->observation;
  const skw_status status = skw_slab_read(state->grid.context, slab);
  for (size_t p = 0; status == SKW_OK && p < observation->selection.polarization_count; p++) {
    const skw_slab_view view = skw_slab_columns(slab, observation->band.channels, p);
    skw_weight_grid_apply(&state->grid, &view, &state->sums);
  }
  skw_slab_destroy(slab);
  return status;
}

static skw_status count_all(const skw_usable_count *usable, skw_context *context,
                            skw_sample_counts *counts) {
  const skw_weighting natural = {.scheme = SKW_WEIGHT_NATURAL, .padding = 1, .super_weight = 1};
  const skw_division *own = &usable->observation->division;
  counting state = {0};
  SKW_TRY(skw_weight_grid_init(context, &natural, &usable->settings->geometry, &state.grid));
  const skw_scan scan = {
      .extent = skw_observation_extent(usable->observation, own->intervals, own->channels),
      .slab_bytes = usable->settings->memory.slab_bytes,
      .take = count_slab,
      .user = &state};
  SKW_TRY(skw_scan_run(context, usable->observation, &scan));
  *counts = state.sums.counts;
  return SKW_OK;
}

static skw_status require_samples(const skw_observation *observation, skw_sample_counts counts) {
  skw_ranks *all = observation->division.all;
  SKW_TRY(skw_sample_counts_combine(&counts, all));
  if (counts.used)
    return SKW_OK;
  return skw_ranks_agree(all,
                         skw_fail_nothing_to_image(observation->inputs->reader->path, &counts));
}

static skw_status settle(const skw_usable_count *usable, skw_context *context) {
  skw_sample_counts counts = usable->counts;
  double any[2] = {counts.used > 0, usable->groups > 1};
  SKW_TRY(skw_ranks_reduce(usable->observation->division.all, SKW_MAX_DOUBLES, any, 2));
  const bool used = any[0] > 0, more_groups = any[1] > 0;
  if (!used && more_groups)
    SKW_TRY(count_all(usable, context, &counts));
  return used ? SKW_OK : require_samples(usable->observation, counts);
}

skw_status skw_usable_count_add(skw_usable_count *usable, skw_context *context,
                                const skw_sample_counts *counts) {
  skw_status status = SKW_OK;
  skw_monitor_enter(&usable->monitor);
  skw_sample_counts_add(&usable->counts, counts);
  if (usable->verdict == SKW_UNSETTLED) {
    status = settle(usable, context);
    usable->verdict = status == SKW_OK ? SKW_SOME_USABLE : SKW_NONE_USABLE;
  }
  /* The runner that found out is about to stop the job. */
  while (status == SKW_OK && usable->verdict == SKW_NONE_USABLE)
    status = skw_monitor_wait(&usable->monitor, context);
  skw_monitor_leave(&usable->monitor, false);
  return status;
}

skw_status skw_usable_count_finish(const skw_usable_count *usable) {
  return require_samples(usable->observation, usable->counts);
}
