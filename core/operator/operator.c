#include "operator/state.h"

#include <math.h>

static skw_status set_up(skw_operator *op) {
  const skw_operator_settings *settings = &op->settings;
  if (settings->model_terms > SKW_MAX_MODEL_TERMS)
    return skw_fail(SKW_ERROR_ARGUMENT, "a plane's model may have at most %d spectral terms",
                    SKW_MAX_MODEL_TERMS);
  SKW_TRY(
      skw_weight_grid_init(op->context, &settings->weighting, &settings->geometry, &op->band_grid));
  SKW_TRY(skw_operator_divide_budget(op));
  SKW_TRY(skw_primary(op->context, &op->primary));
  op->beam_work.primary = op->primary;
  SKW_TRY(skw_compressor_create(
      skw_context_services(op->context), &settings->geometry, settings->tolerance,
      skw_operator_compression(op, settings->model_terms ? SKW_COMPRESS_RESIDUALS
                                                         : SKW_COMPRESS_ONE_WAY),
      &op->compressor));
  skw_compressor_allow(op->compressor, skw_beams_delay(settings->beams));
  return SKW_OK;
}

skw_status skw_operator_create(skw_context *context, skw_observation *observation,
                               const skw_operator_settings *settings, skw_operator **created) {
  *created = NULL;
  skw_operator *op = skw_allocate_zeroed(1, sizeof *op);
  if (!op)
    return SKW_ERROR_MEMORY;
  op->context = context;
  op->observation = op->store.observation = observation;
  observation->identifies_rows = settings->gridding.screens != NULL;
  op->settings = *settings;
  op->polarizations = observation->selection.polarization_count;
  op->terms = settings->model_terms ? settings->model_terms : 1;
  op->band_grid_interval = SIZE_MAX;
  op->coverage.extent = 0.5 / fmin(settings->geometry.pixel_l, settings->geometry.pixel_m);
  const skw_status status = set_up(op);
  if (status == SKW_OK)
    *created = op;
  else
    skw_operator_destroy(op);
  return status;
}

void skw_operator_destroy(skw_operator *op) {
  if (!op)
    return;
  skw_operator_drop_planes(op);
  skw_set_grid_budget(op->context, 0);
  skw_weight_grid_clear(&op->band_grid);
  skw_store_clear(&op->store);
  if (op->compressor)
    skw_compressor_destroy(op->compressor);
  skw_release(op);
}

void skw_operator_drop_nodes(skw_operator *op) {
  for (size_t p = 0; p < skw_range_size(op->group.channels); p++) {
    skw_weighted_nodes_destroy(op->planes[p].nodes);
    op->planes[p].nodes = NULL;
  }
  op->node_bytes = 0;
}

void skw_operator_unload(skw_operator *op) {
  skw_operator_drop_nodes(op);
  for (size_t p = 0; p < skw_range_size(op->group.channels); p++) {
    skw_weight_grid_clear(&op->planes[p].grid);
    skw_gain_response_clear(&op->planes[p].response);
  }
  skw_beam_work_clear(&op->beam_work);
  op->residence = SKW_UNLOADED;
}

void skw_operator_drop_planes(skw_operator *op) {
  skw_operator_unload(op);
  for (size_t p = 0; p < skw_range_size(op->group.channels); p++)
    skw_plane_beam_clear(&op->planes[p].beam);
  skw_release(op->planes);
  op->planes = NULL;
  op->group = (skw_plane_group){0};
}

skw_status skw_operator_check_group(const skw_operator *op, const skw_plane_group *group) {
  const skw_selection *selection = &op->observation->selection;
  if (group->interval < selection->intervals_out && group->channels.first < group->channels.end &&
      group->channels.end <= selection->channels_out)
    return SKW_OK;
  return skw_fail(SKW_ERROR_ARGUMENT, "there are no output channels %zu to %zu in interval %zu",
                  group->channels.first, group->channels.end, group->interval);
}

skw_extent skw_operator_extent(const skw_operator *op, const skw_plane_group *group) {
  return skw_observation_extent(op->observation, (skw_range){group->interval, group->interval + 1},
                                group->channels);
}

bool skw_operator_is_last(const skw_operator *op, const skw_plane_group *group) {
  const skw_division *own = &op->observation->division;
  return group->interval + 1 == own->intervals.end && group->channels.end == own->channels.end;
}

bool skw_operator_weigh(const skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab,
                        skw_weight_sums *sums) {
  const bool shared = op->settings.weighting.multi_frequency;
  bool any = false;
  for (size_t p = 0; p < op->polarizations; p++) {
    const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, p);
    const uint64_t before = sums[p].counts.used;
    if (view.block.channels == 0)
      break;
    skw_span_begin(op->context, "weight samples");
    skw_weight_grid_apply(shared ? &op->band_grid : &plane->grid, &view, &sums[p]);
    skw_span_end(op->context);
    any |= sums[p].counts.used > before;
  }
  return any;
}

skw_status skw_operator_add_nodes(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                                  skw_packing *packing) {
  const size_t count = skw_packing_size(packing), payload = skw_operator_imaging_payload(op);
  const size_t cluster = skw_beams_cluster(op->settings.beams, slab);
  skw_weighted_nodes *nodes = plane->nodes;
  while (nodes && nodes->set.beams.cluster != cluster)
    nodes = nodes->next;
  if (!nodes || nodes->set.count + count > nodes->capacity) {
    const double most =
        fmin(fmin((double)plane->samples, SKW_MAX_SAMPLES), (double)op->room / (double)payload);
    const skw_status status = skw_weighted_nodes_create((size_t)fmax(most, (double)count),
                                                        op->polarizations, op->terms, &nodes);
    if (status != SKW_OK) {
      skw_packing_destroy(packing);
      return status;
    }
    nodes->next = plane->nodes;
    plane->nodes = nodes;
  }
  op->node_bytes += skw_operator_node_bytes(op, slab->rows, count, payload);
  skw_span_begin(op->context, "compress");
  const skw_status status = skw_weighted_nodes_add(nodes, slab, plane->channel, packing);
  skw_span_end(op->context);
  SKW_TRY(status);
  return skw_node_beams_add(&nodes->set.beams, &plane->beam, slab, skw_packing_nodes(packing));
}

bool skw_operator_nodes_fit(const skw_operator *op, const skw_slab *slab,
                            const skw_packing *packing) {
  return skw_operator_node_bytes(op, slab->rows, skw_packing_size(packing),
                                 skw_operator_imaging_payload(op)) <= skw_operator_free_bytes(op);
}

const skw_plane_statistics *skw_operator_statistics(const skw_operator *op, size_t channel,
                                                    size_t polarization) {
  return &op->planes[channel - op->group.channels.first].statistics[polarization];
}

const float *skw_operator_response(const skw_operator *op, size_t channel) {
  return op->planes[channel - op->group.channels.first].beam.response;
}

const skw_coverage *skw_operator_coverage(const skw_operator *op) {
  return &op->coverage;
}
