#include "operator/state.h"

#include <math.h>

#include "operator/hands.h"

skw_status skw_operator_create(skw_context *context, const skw_observation *observation,
                               const skw_operator_settings *settings, skw_operator **created) {
  skw_operator *op = *created = skw_allocate(1, sizeof *op);
  if (!op)
    return SKW_ERROR_MEMORY;
  *op = (skw_operator){.context = context,
                       .observation = observation,
                       .settings = *settings,
                       .polarizations = observation->selection.polarization_count,
                       .terms = settings->model_terms ? settings->model_terms : 1};
  if (settings->model_terms > SKW_MAX_MODEL_TERMS)
    return skw_fail(SKW_ERROR_ARGUMENT, "a plane's model may have at most %d spectral terms",
                    SKW_MAX_MODEL_TERMS);
  skw_set_grid_budget(context, settings->memory.grid_limit);
  return skw_node_compressor(context, settings,
                             settings->model_terms ? SKW_COMPRESS_RESIDUALS : SKW_COMPRESS_ONE_WAY,
                             &op->compressor);
}

void skw_operator_destroy(skw_operator *op) {
  if (!op)
    return;
  skw_operator_drop_planes(op);
  skw_set_grid_budget(op->context, 0);
  skw_compressor_destroy(op->compressor);
  skw_release(op);
}

void skw_operator_drop_band_grid(skw_operator *op) {
  if (op->has_band_grid)
    skw_band_weights_give_back(op->load.band_weights, op->load.group.interval);
  op->has_band_grid = false;
}

void skw_operator_drop_nodes(skw_operator *op) {
  for (size_t p = 0; p < skw_loaded_planes(op); p++) {
    skw_weighted_nodes_destroy(op->planes[p].nodes);
    op->planes[p].nodes = NULL;
    skw_facet_samples_clear(&op->planes[p].facets.samples);
  }
  op->node_bytes = 0;
}

void skw_operator_unload(skw_operator *op) {
  skw_operator_drop_nodes(op);
  for (size_t p = 0; p < skw_loaded_planes(op); p++) {
    skw_weight_grid_clear(&op->planes[p].grid);
    skw_response_clear(&op->planes[p].response);
    for (size_t k = 0; k < SKW_MAX_POLARIZATIONS; k++)
      skw_facet_model_clear(&op->planes[p].facets.models[k]);
  }
  skw_facet_work_clear(&op->facet_work);
  skw_operator_drop_band_grid(op);
  skw_beam_scratch_clear(&op->beam_scratch);
  skw_slab_hands_clear(&op->slab_hands);
  skw_step_gains_release(&op->gains);
  op->residence = SKW_UNLOADED;
}

void skw_operator_drop_planes(skw_operator *op) {
  skw_operator_unload(op);
  for (size_t p = 0; p < skw_loaded_planes(op); p++) {
    skw_plane_beam_clear(&op->planes[p].beam);
    skw_release(op->planes[p].facets.powers);
    skw_release(op->planes[p].facets.response);
  }
  skw_release(op->planes);
  op->planes = NULL;
  op->load = (skw_load){0};
}

size_t skw_operator_factor_bytes(const skw_operator *op) {
  size_t bytes = op->has_band_grid ? skw_weight_grid_bytes(&op->band_grid) : 0;
  for (size_t p = 0; p < skw_loaded_planes(op); p++)
    bytes += skw_weight_grid_bytes(&op->planes[p].grid);
  return bytes;
}

static size_t node_bytes(const skw_operator *op, const skw_slab *slab, const skw_packing *packing) {
  return skw_node_bytes(&op->settings, (skw_amount){slab->rows, skw_packing_size(packing)},
                        skw_imaging_payload(&op->settings, op->polarizations));
}

bool skw_operator_weigh(const skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab,
                        skw_weight_sums *sums) {
  bool any = false;
  for (size_t p = 0; p < op->polarizations; p++) {
    const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, p);
    const uint64_t before = sums[p].counts.used;
    if (view.block.channels == 0)
      break;
    skw_span_begin(op->context, "weight samples");
    skw_weight_grid_apply(op->has_band_grid ? &op->band_grid : &plane->grid, &view, &sums[p]);
    skw_span_end(op->context);
    any |= sums[p].counts.used > before;
  }
  return any;
}

skw_status skw_operator_add_nodes(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                                  skw_packing *packing) {
  const size_t count = skw_packing_size(packing),
               payload = skw_imaging_payload(&op->settings, op->polarizations);
  const size_t pointing_set = skw_beams_pointing_set(op->settings.effects.beams, slab);
  skw_weighted_nodes *nodes = plane->nodes;
  while (nodes && nodes->set.beams.pointing_set != pointing_set)
    nodes = nodes->next;
  if (!nodes || nodes->set.count + count > nodes->capacity) {
    const double most = fmin(fmin((double)plane->samples, SKW_MAX_SAMPLES),
                             (double)op->settings.memory.room / (double)payload);
    const skw_status status = skw_weighted_nodes_create((size_t)fmax(most, (double)count),
                                                        op->polarizations, op->terms, &nodes);
    if (status != SKW_OK) {
      skw_packing_destroy(packing);
      return status;
    }
    nodes->next = plane->nodes;
    plane->nodes = nodes;
    op->node_bytes += skw_beam_plan_bytes(op->settings.effects.beams, pointing_set);
  }
  op->node_bytes += node_bytes(op, slab, packing);
  skw_span_begin(op->context, "compress");
  skw_status status = skw_hands_add(op, plane, slab, packing, nodes);
  if (status == SKW_OK)
    status = skw_weighted_nodes_add(op->context, nodes, slab, plane->channel, packing);
  else
    skw_packing_destroy(packing);
  skw_span_end(op->context);
  SKW_TRY(status);
  return skw_node_beams_add(&nodes->set.beams, &plane->beam, slab, skw_packing_nodes(packing));
}

size_t skw_operator_room_left(const skw_operator *op) {
  const skw_operator_memory *memory = &op->settings.memory;
  const size_t held = skw_operator_factor_bytes(op) + skw_feed_room_taken(op->load.feed) +
                      skw_operator_slabs(&op->settings) * memory->slab_bytes + op->node_bytes;
  return held < memory->room ? memory->room - held : 0;
}

bool skw_operator_nodes_fit(const skw_operator *op, const skw_slab *slab,
                            const skw_packing *packing) {
  return node_bytes(op, slab, packing) <= skw_operator_room_left(op);
}

const skw_plane_statistics *skw_operator_statistics(const skw_operator *op, size_t channel,
                                                    size_t polarization) {
  return &op->planes[channel - op->load.group.channels.first].statistics[polarization];
}

const float *skw_operator_response(const skw_operator *op, size_t channel) {
  const skw_loaded_plane *plane = &op->planes[channel - op->load.group.channels.first];
  return op->settings.effects.facets ? plane->facets.response : plane->beam.response;
}

const skw_sample_counts *skw_operator_counts(const skw_operator *op) {
  return &op->counts;
}
