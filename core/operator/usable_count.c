/* Whether a job has anything to image. Single planes may be empty, but not all of them. */
#include "operator/state.h"
#include "vis/weights/sharing.h"

typedef struct census {
  skw_weight_grid grid;
  skw_weight_sums sums;
} census;

static skw_status count_usable(void *user, const skw_slab *slab) {
  census *taken = user;
  for (size_t p = 0; p < slab->observation->selection.polarization_count; p++) {
    const skw_slab_view view = skw_slab_columns(slab, slab->observation->band.channels, p);
    skw_weight_grid_apply(&taken->grid, &view, &taken->sums);
  }
  return SKW_OK;
}

static skw_status take_census(const skw_operator *op, skw_sample_counts *counts) {
  const skw_weighting natural = {.scheme = SKW_WEIGHT_NATURAL, .padding = 1, .super_weight = 1};
  const skw_division *own = &op->observation->division;
  const skw_extent extent = skw_observation_extent(op->observation, own->intervals, own->channels);
  census taken = {0};
  skw_slab_store unkept = {.observation = op->observation, .slab_bytes = op->store.slab_bytes};
  SKW_TRY(skw_weight_grid_init(op->context, &natural, &op->settings.geometry, &taken.grid));
  SKW_TRY(skw_store_visit(&unkept, &(skw_visit){extent, true, count_usable, &taken}));
  *counts = taken.sums.counts;
  return SKW_OK;
}

static skw_status require_samples(const skw_operator *op, skw_sample_counts counts) {
  skw_ranks *all = op->observation->division.all;
  SKW_TRY(skw_sample_counts_combine(&counts, all));
  if (counts.used)
    return SKW_OK;
  return skw_ranks_agree(all,
                         skw_fail_nothing_to_image(op->observation->inputs->reader->path, &counts));
}

/* An empty first group may be just that. Look at the rest before any blank image is written. */
static skw_status check_first_group(const skw_operator *op) {
  double any[2] = {op->counts.used > 0, !skw_operator_is_last(op, &op->group)};
  SKW_TRY(skw_ranks_reduce(op->observation->division.all, SKW_MAX_DOUBLES, any, 2));
  const bool used = any[0] > 0, more_groups = any[1] > 0;
  skw_sample_counts counts = op->counts;
  if (!used && more_groups)
    SKW_TRY(take_census(op, &counts));
  return used ? SKW_OK : require_samples(op, counts);
}

skw_status skw_operator_check_not_empty(skw_operator *op) {
  if (!op->has_loaded)
    SKW_TRY(check_first_group(op));
  op->has_loaded = true;
  /* Ranks come to their last groups at different times, so they settle it afterwards. */
  const bool alone = skw_rank_count(op->observation->division.all) == 1;
  return alone && skw_operator_is_last(op, &op->group) ? require_samples(op, op->counts) : SKW_OK;
}

skw_status skw_operator_combine_ranks(skw_operator *op) {
  SKW_TRY(skw_ranks_sum_to_first(op->observation->division.all, *op->coverage.weight,
                                 sizeof op->coverage.weight / sizeof(float)));
  return op->has_loaded ? require_samples(op, op->counts) : SKW_OK;
}
