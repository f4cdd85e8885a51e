/* Loading a group of planes: weight density first, then weighted and compressed samples. */
#include <inttypes.h>
#include <math.h>

#include "math/random.h"
#include "operator/state.h"
#include "vis/weights/sharing.h"

enum { COVERAGE_DRAWS = 16384 }; /* from each plane of each slab */

static skw_status begin_group(skw_operator *op, const skw_plane_group *group) {
  skw_operator_drop_planes(op);
  skw_loaded_plane *planes = skw_allocate_zeroed(skw_range_size(group->channels), sizeof *planes);
  if (!planes)
    return SKW_ERROR_MEMORY;
  op->planes = planes;
  op->group = *group;
  for (size_t c = group->channels.first; c < group->channels.end; c++, planes++) {
    uint64_t rows = 0;
    planes->channel = &op->observation->output_channels[c];
    planes->extent = skw_operator_extent(op, &(skw_plane_group){group->interval, {c, c + 1}});
    SKW_TRY(skw_observation_measure(op->observation, planes->extent, &rows, &planes->samples));
    SKW_TRY(skw_weight_grid_init(op->context, &op->settings.weighting, &op->settings.geometry,
                                 &planes->grid));
    SKW_TRY(skw_plane_beam_init(&planes->beam, op->settings.beams, planes->channel));
  }
  return SKW_OK;
}

typedef struct density_pass {
  skw_weight_grid *grid;
  skw_range channels;
} density_pass;

/* As in WSClean, the first polarisation's weights make the density for all of them. */
static skw_status add_density(void *user, const skw_slab *slab) {
  const density_pass *pass = user;
  const skw_slab_view view = skw_slab_columns(slab, pass->channels, 0);
  skw_span_begin(pass->grid->context, "weight density");
  const skw_status status = skw_weight_grid_add(pass->grid, &view);
  skw_span_end(pass->grid->context);
  return status;
}

static skw_status fill_grid(skw_operator *op, skw_weight_grid *grid, skw_extent extent,
                            skw_ranks *sharers) {
  density_pass pass = {grid, extent.channels};
  skw_weight_grid_clear(grid);
  SKW_TRY(skw_store_visit(&op->store, &(skw_visit){extent, false, add_density, &pass}));
  SKW_TRY(skw_weight_grid_combine(grid, sharers));
  skw_span_begin(op->context, "weight factors");
  const skw_status status = skw_weight_grid_finish(grid);
  skw_span_end(op->context);
  SKW_TRY(status);
  return skw_operator_check_room(op);
}

static skw_status prepare_weights(skw_operator *op) {
  const skw_division *own = &op->observation->division;
  if (!skw_weight_grid_needs_samples(&op->band_grid))
    return SKW_OK;
  if (!op->settings.weighting.multi_frequency) {
    for (size_t p = 0; p < skw_range_size(op->group.channels); p++)
      SKW_TRY(fill_grid(op, &op->planes[p].grid, op->planes[p].extent, skw_same_planes(own)));
  } else if (op->band_grid_interval != op->group.interval) {
    op->band_grid_interval = SIZE_MAX;
    const skw_extent band =
        skw_operator_extent(op, &(skw_plane_group){op->group.interval, own->channels});
    SKW_TRY(fill_grid(op, &op->band_grid, band, skw_same_interval(own)));
    op->band_grid_interval = op->group.interval;
  }
  return SKW_OK;
}

static void add_coverage(skw_coverage *coverage, const skw_slab_view *view) {
  const size_t samples = view->block.rows * view->block.channels;
  const size_t stride = 1 + samples / COVERAGE_DRAWS, last = SKW_COVERAGE_SIDE - 1;
  const double half = 0.5 * SKW_COVERAGE_SIDE;
  skw_random random = {samples};
  for (size_t first = 0; first + stride <= samples; first += stride) {
    const size_t sample = first + skw_random_below(&random, stride);
    const size_t row = sample / view->block.channels, channel = sample % view->block.channels;
    const float weight = view->weights[row * view->row_stride + channel] * (float)stride;
    const double scale = view->block.wavenumbers[channel] * half / coverage->extent;
    const double u = view->block.uvw[3 * row] * scale, v = view->block.uvw[3 * row + 1] * scale;
    if (weight == 0 || fmax(fabs(u), fabs(v)) >= half - 1e-6)
      continue;
    const size_t x = (size_t)(half + u), y = (size_t)(half + v);
    coverage->weight[y][x] += weight;
    coverage->weight[last - y][last - x] += weight;
  }
}

static skw_status load_plane(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab) {
  const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, 0);
  if (!skw_operator_weigh(op, plane, slab, plane->sums))
    return SKW_OK;
  add_coverage(&op->coverage, &view);
  SKW_TRY(skw_gain_response_add(&plane->response, op->settings.aterms, &view));
  SKW_TRY(skw_plane_beam_weigh(&plane->beam, slab, &view));
  if (op->residence == SKW_STREAMED)
    return SKW_OK;
  skw_packing *packing = NULL;
  SKW_TRY(skw_packing_create(op->compressor, &view.block, &packing));
  if (skw_operator_nodes_fit(op, slab, packing))
    return skw_operator_add_nodes(op, plane, slab, packing);
  skw_packing_destroy(packing);
  skw_operator_drop_nodes(op);
  op->residence = SKW_STREAMED;
  skw_log(op->context, SKW_LOG_INFO,
          "The samples do not fit in memory, so they will be read again for each image");
  return SKW_OK;
}

static skw_status load_slab(void *user, const skw_slab *slab) {
  skw_operator *op = user;
  for (size_t p = 0; p < skw_range_size(op->group.channels); p++)
    SKW_TRY(load_plane(op, &op->planes[p], slab));
  return SKW_OK;
}

static skw_status finish_plane(skw_operator *op, skw_loaded_plane *plane) {
  skw_ranks *sharers = skw_same_planes(&op->observation->division);
  for (size_t p = 0; p < op->polarizations; p++) {
    skw_weight_sums *sums = &plane->sums[p];
    skw_sample_counts_add(&op->counts, &sums->counts);
    SKW_TRY(skw_weight_sums_combine(sums, sharers));
    plane->statistics[p] = (skw_plane_statistics){
        .weight_sum = sums->imaging,
        .data_weight_sum = sums->data,
        .effective_samples = sums->largest > 0 ? sums->imaging / sums->largest : 0,
        .longest_baseline = sums->longest_baseline,
        .mean_frequency =
            sums->imaging > 0 ? SKW_SPEED_OF_LIGHT * sums->wavenumbers / sums->imaging : 0,
        .counts = sums->counts};
  }
  SKW_TRY(skw_gain_response_combine(&plane->response, op->settings.aterms, sharers));
  SKW_TRY(skw_plane_beam_respond(&plane->beam));
  if (op->residence == SKW_STREAMED)
    return SKW_OK;
  skw_weight_grid_clear(&plane->grid);
  for (skw_weighted_nodes *nodes = plane->nodes; nodes; nodes = nodes->next) {
    skw_log(op->context, SKW_LOG_VERBOSE, "%.6g MHz: %" PRIu64 " samples became %zu nodes",
            1e-6 * plane->channel->frequency, plane->samples, nodes->set.count);
    SKW_TRY(skw_weighted_nodes_plan(nodes, op->context, &op->settings));
  }
  return SKW_OK;
}

static skw_status load(skw_operator *op, const skw_plane_group *group) {
  SKW_TRY(begin_group(op, group));
  SKW_TRY(skw_operator_read_ahead(op));
  SKW_TRY(prepare_weights(op));
  op->residence = SKW_RESIDENT;
  SKW_TRY(skw_store_visit(&op->store,
                          &(skw_visit){skw_operator_extent(op, group), true, load_slab, op}));
  if (op->residence == SKW_RESIDENT &&
      group->channels.end == op->observation->division.channels.end) {
    skw_weight_grid_clear(&op->band_grid);
    op->band_grid_interval = SIZE_MAX;
  }
  for (size_t p = 0; p < skw_range_size(group->channels); p++)
    SKW_TRY(finish_plane(op, &op->planes[p]));
  return skw_operator_check_not_empty(op);
}

skw_status skw_operator_load(skw_operator *op, const skw_plane_group *group) {
  SKW_TRY(skw_operator_check_group(op, group));
  const skw_status status = load(op, group);
  if (status != SKW_OK)
    skw_operator_unload(op);
  return status;
}
