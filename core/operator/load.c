/* Loading a group of planes: weight density first, then weighted and compressed samples. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "math/random.h"
#include "operator/facets/plane.h"
#include "operator/hands.h"
#include "operator/residual.h"
#include "vis/weights/sharing.h"

enum { COVERAGE_DRAWS = 16384 }; /* from each plane of each slab */

static skw_status begin_group(skw_operator *op, const skw_load *load) {
  const skw_range channels = load->group.channels;
  const bool same_band = channels.first == op->load.group.channels.first;
  skw_operator_drop_planes(op);
  if (!same_band)
    skw_compressor_forget(op->compressor);
  skw_loaded_plane *planes = skw_allocate_zeroed(skw_range_size(channels), sizeof *planes);
  if (!planes)
    return SKW_ERROR_MEMORY;
  op->planes = planes;
  op->load = *load;
  op->counts = (skw_sample_counts){0};
  for (size_t c = channels.first; c < channels.end; c++, planes++) {
    planes->channel = &op->observation->output_channels[c];
    planes->extent =
        skw_group_extent(op->observation, (skw_plane_group){load->group.interval, {c, c + 1}});
    planes->samples = skw_observation_measure(op->observation, planes->extent).samples;
    SKW_TRY(skw_weight_grid_init(op->context, &op->settings.weighting, &op->settings.geometry,
                                 &planes->grid));
    SKW_TRY(skw_response_init(op->context, &planes->response, &op->settings.effects,
                              planes->channel, &planes->beam));
  }
  return SKW_OK;
}

static skw_status prepare_weights(skw_operator *op) {
  const skw_load *load = &op->load;
  if (!skw_weight_grid_needs_samples(&op->planes->grid))
    return SKW_OK;
  if (op->settings.weighting.multi_frequency) {
    op->band_grid = op->planes->grid;
    SKW_TRY(skw_band_weights_borrow(load->band_weights, load->group.interval, load->feed,
                                    load->place, &op->band_grid));
    op->has_band_grid = true;
    return skw_operator_check_room(op->context, &op->settings, skw_operator_factor_bytes(op));
  }
  for (size_t p = 0; p < skw_loaded_planes(op); p++) {
    SKW_TRY(skw_fill_weight_grid(&op->planes[p].grid, load->feed, load->place, op->planes[p].extent,
                                 skw_same_planes(&op->observation->division)));
    SKW_TRY(skw_operator_check_room(op->context, &op->settings, skw_operator_factor_bytes(op)));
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

static skw_status keep_nodes(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                             bool *kept) {
  if (op->residence == SKW_STREAMED)
    return SKW_OK;
  const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, 0);
  skw_packing *packing = NULL;
  SKW_TRY(skw_packing_create(op->compressor, &view.block, &packing));
  if ((*kept = skw_operator_nodes_fit(op, slab, packing)))
    return skw_operator_add_nodes(op, plane, slab, packing);
  skw_packing_destroy(packing);
  return SKW_OK;
}

/* `sky` is NULL, or the slab's samples of the load's sky. */
static skw_status load_plane(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                             const skw_complex *sky) {
  const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, 0);
  if (!skw_operator_weigh(op, plane, slab, plane->sums))
    return SKW_OK;
  SKW_TRY(skw_hands_sieve(op, plane, slab));
  if (sky) {
    skw_span_begin(op->context, "correlate");
    skw_hands_correlate_slab(op, plane, slab, sky, op->load.sums);
    skw_span_end(op->context);
  }
  if (op->load.coverage)
    add_coverage(op->load.coverage, &view);
  SKW_TRY(skw_response_add(&plane->response, slab, &view));
  bool kept = false;
  SKW_TRY(
      (op->settings.effects.facets ? skw_facet_plane_load : keep_nodes)(op, plane, slab, &kept));
  if (kept || op->residence == SKW_STREAMED)
    return SKW_OK;
  skw_operator_drop_nodes(op);
  op->residence = SKW_STREAMED;
  skw_log(op->context, SKW_LOG_INFO,
          "The samples do not fit in memory, so they will be read again for each image");
  return SKW_OK;
}

typedef struct loading {
  skw_operator *op;
  skw_catalogue *catalogue; /* NULL without a sky */
} loading;

static skw_status load_slab(void *user, const skw_slab *slab) {
  const loading *state = user;
  skw_operator *op = state->op;
  const skw_complex *sky = NULL;
  if (state->catalogue)
    SKW_TRY(skw_catalogue_samples(state->catalogue, slab, &sky));
  SKW_TRY(skw_hands_note_weights(op, slab));
  for (size_t p = 0; p < skw_loaded_planes(op); p++)
    SKW_TRY(load_plane(op, &op->planes[p], slab, sky));
  return SKW_OK;
}

static skw_status load_slabs(skw_operator *op) {
  const skw_load *load = &op->load;
  const skw_extent extent = skw_group_extent(op->observation, load->group);
  loading state = {op, NULL};
  skw_status status =
      load->sky ? skw_catalogue_open(op->context, load->sky, &state.catalogue) : SKW_OK;
  if (status == SKW_OK)
    status = skw_feed_visit(load->feed, op->context,
                            &(skw_visit){load->place, extent, true, load_slab, &state});
  skw_catalogue_close(state.catalogue);
  skw_slab_hands_clear(&op->slab_hands);
  return status;
}

skw_plane_statistics skw_statistics_of(const skw_weight_sums *sums) {
  return (skw_plane_statistics){
      .weight_sum = sums->imaging,
      .data_weight_sum = sums->data,
      .effective_samples = sums->largest > 0 ? sums->imaging / sums->largest : 0,
      .longest_baseline = sums->longest_baseline,
      .mean_frequency =
          sums->imaging > 0 ? SKW_SPEED_OF_LIGHT * sums->wavenumbers / sums->imaging : 0,
      .counts = sums->counts};
}

static skw_status finish_plane(skw_operator *op, skw_loaded_plane *plane) {
  skw_ranks *sharers = skw_same_planes(&op->observation->division);
  for (size_t p = 0; p < op->polarizations; p++) {
    skw_weight_sums *sums = &plane->sums[p];
    skw_sample_counts_add(&op->counts, &sums->counts);
    SKW_TRY(skw_weight_sums_combine(sums, sharers));
    plane->statistics[p] = skw_statistics_of(sums);
  }
  SKW_TRY(skw_response_finish(&plane->response, sharers));
  if (op->settings.effects.facets)
    SKW_TRY(skw_facet_plane_finish(op, plane));
  if (op->residence == SKW_STREAMED)
    return SKW_OK;
  skw_weight_grid_clear(&plane->grid);
  for (skw_weighted_nodes *nodes = plane->nodes; nodes; nodes = nodes->next) {
    SKW_TRY(skw_weighted_nodes_plan(nodes, op->context, op->compressor, &op->settings));
    skw_log(op->context, SKW_LOG_VERBOSE, "%.6g MHz: %" PRIu64 " samples became %zu nodes",
            1e-6 * plane->channel->frequency, plane->samples, nodes->set.count);
    skw_nodes_allow_tiers(op, nodes);
  }
  return SKW_OK;
}

static skw_status read_group(skw_operator *op, const skw_load *load) {
  SKW_TRY(begin_group(op, load));
  SKW_TRY(prepare_weights(op));
  op->residence = SKW_RESIDENT;
  return load_slabs(op);
}

/* A density from the weights alone has counted any samples that turn out not to be finite. */
static skw_status mend_density(skw_operator *op, const skw_load *load) {
  if (!skw_feed_weighs_apart(load->feed) || !op->planes->sums->counts.dropped[SKW_DROP_NOT_FINITE])
    return SKW_OK;
  skw_log(op->context, SKW_LOG_INFO,
          "Some unflagged samples are not finite, so the input is read again to weight the rest");
  if (load->coverage)
    memset(load->coverage->weight, 0, sizeof load->coverage->weight);
  return read_group(op, load);
}

static skw_status load_group(skw_operator *op, const skw_load *load) {
  SKW_TRY(read_group(op, load));
  SKW_TRY(mend_density(op, load));
  if (op->residence == SKW_RESIDENT)
    skw_operator_drop_band_grid(op);
  SKW_TRY(skw_primary(op->context, &op->primary)); /* no sooner, as it may still be opening */
  for (size_t p = 0; p < skw_loaded_planes(op); p++)
    SKW_TRY(finish_plane(op, &op->planes[p]));
  return SKW_OK;
}

skw_status skw_operator_load(skw_operator *op, const skw_load *load) {
  const skw_status status = load_group(op, load);
  if (status != SKW_OK)
    skw_operator_unload(op);
  return status;
}
