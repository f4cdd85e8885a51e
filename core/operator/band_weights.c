#include "operator/band_weights.h"

#include "vis/weights/sharing.h"

typedef struct density_pass {
  skw_weight_grid *grid;
  skw_range channels;
} density_pass;

static skw_status add_density(void *user, const skw_slab *slab) {
  const density_pass *pass = user;
  const skw_slab_view view = skw_slab_columns(slab, pass->channels, 0);
  skw_span_begin(pass->grid->context, "weight density");
  return skw_end_stage(pass->grid->context, skw_weight_grid_add(pass->grid, &view));
}

skw_status skw_fill_weight_grid(skw_weight_grid *grid, skw_feed *feed, size_t place,
                                skw_extent extent, skw_ranks *sharers) {
  density_pass pass = {grid, extent.channels};
  SKW_TRY(
      skw_feed_visit(feed, grid->context, &(skw_visit){place, extent, false, add_density, &pass}));
  SKW_TRY(skw_weight_grid_combine(grid, sharers));
  skw_span_begin(grid->context, "weight factors");
  return skw_end_stage(grid->context, skw_weight_grid_finish(grid));
}

typedef struct shared_grid {
  enum { UNASKED, FILLING, READY } state;
  size_t returned;
  skw_weight_grid grid;
} shared_grid;

struct skw_band_weights {
  const skw_observation *observation;
  size_t groups;
  skw_monitor monitor;
  shared_grid intervals[];
};

skw_status skw_band_weights_create(const skw_observation *observation, size_t groups,
                                   skw_band_weights **weights) {
  const size_t count = observation->selection.intervals_out;
  *weights = skw_allocate_zeroed(1, sizeof **weights + count * sizeof(shared_grid));
  if (!*weights)
    return SKW_ERROR_MEMORY;
  **weights = (skw_band_weights){observation, groups, SKW_MONITOR_INIT};
  return SKW_OK;
}

void skw_band_weights_destroy(skw_band_weights *weights) {
  for (size_t i = 0; weights && i < weights->observation->selection.intervals_out; i++)
    skw_weight_grid_clear(&weights->intervals[i].grid);
  skw_release(weights);
}

static skw_status fill(skw_band_weights *weights, size_t interval, skw_feed *feed, size_t place) {
  const skw_division *own = &weights->observation->division;
  shared_grid *shared = &weights->intervals[interval];
  const skw_extent band =
      skw_group_extent(weights->observation, (skw_plane_group){interval, own->channels});
  SKW_TRY(skw_fill_weight_grid(&shared->grid, feed, place, band, skw_same_interval(own)));
  skw_monitor_enter(&weights->monitor);
  shared->state = READY;
  skw_monitor_leave(&weights->monitor, true);
  return SKW_OK;
}

skw_status skw_band_weights_borrow(skw_band_weights *weights, size_t interval, skw_feed *feed,
                                   size_t place, skw_weight_grid *grid) {
  skw_context *context = grid->context;
  shared_grid *shared = &weights->intervals[interval];
  skw_status status = SKW_OK;
  skw_monitor_enter(&weights->monitor);
  const bool first = shared->state == UNASKED;
  if (first)
    *shared = (shared_grid){FILLING, 0, *grid};
  while (!first && status == SKW_OK && shared->state != READY)
    status = skw_monitor_wait(&weights->monitor, context);
  skw_monitor_leave(&weights->monitor, false);
  SKW_TRY(first ? fill(weights, interval, feed, place) : status);
  *grid = shared->grid;
  grid->context = context;
  return SKW_OK;
}

void skw_band_weights_give_back(skw_band_weights *weights, size_t interval) {
  shared_grid *shared = &weights->intervals[interval];
  skw_monitor_enter(&weights->monitor);
  if (++shared->returned == weights->groups)
    skw_weight_grid_clear(&shared->grid);
  skw_monitor_leave(&weights->monitor, false);
}
