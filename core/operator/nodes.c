#include "operator/nodes.h"

#include <math.h>

#include "math/coordinates.h"
#include "operator/hands.h"
#include "vis/cells.h"

skw_status skw_node_compressor(skw_context *context, const skw_operator_settings *settings,
                               skw_compression usual, skw_compressor **compressor) {
  const bool exact = skw_takes_no_shortcut(&settings->gridding);
  SKW_TRY(skw_compressor_create(skw_context_services(context), &settings->geometry,
                                settings->tolerance, exact ? SKW_COMPRESS_NOTHING : usual,
                                compressor));
  skw_compressor_allow(*compressor, skw_beams_delay(settings->effects.beams));
  return SKW_OK;
}

skw_status skw_node_set_add(skw_node_set *set, skw_node_part part) {
  skw_node_part *longer = skw_grow(set->parts, set->part_count + 1, sizeof *longer);
  if (!longer) {
    skw_packing_destroy(part.packing);
    return SKW_ERROR_MEMORY;
  }
  set->parts = longer;
  set->parts[set->part_count++] = part;
  const skw_coordinates nodes = skw_part_nodes(&part);
  set->count += skw_coordinates_count(&nodes);
  return SKW_OK;
}

skw_status skw_node_set_close(skw_node_set *set) {
  size_t block_count = 0;
  for (size_t p = 0; p < set->part_count; p++)
    block_count += skw_part_nodes(&set->parts[p]).block_count;
  set->blocks = skw_allocate(block_count, sizeof *set->blocks);
  if (!set->blocks)
    return SKW_ERROR_MEMORY;
  set->coordinates = (skw_coordinates){sizeof set->coordinates, 0, set->blocks};
  for (size_t p = 0; p < set->part_count; p++) {
    const skw_coordinates nodes = skw_part_nodes(&set->parts[p]);
    for (size_t b = 0; b < nodes.block_count; b++)
      set->blocks[set->coordinates.block_count++] = nodes.blocks[b];
  }
  return SKW_OK;
}

skw_status skw_node_set_plan(skw_node_set *set, skw_context *context,
                             const skw_operator_settings *settings, const float *mask) {
  if (set->beams.plane)
    return skw_node_beams_plan(&set->beams, context, settings, &set->coordinates, mask);
  skw_span_begin(context, "plan");
  const skw_status status =
      skw_transform_create(context, &settings->geometry, SKW_GRIDDER_SHARE * settings->tolerance,
                           &set->coordinates, mask, skw_whole_gridding(settings), &set->transform);
  skw_span_end(context);
  return status;
}

static void destroy_packings(skw_node_set *set) {
  while (set->part_count)
    skw_packing_destroy(set->parts[--set->part_count].packing);
}

void skw_node_set_clear(skw_node_set *set) {
  skw_transform_destroy(set->transform);
  skw_node_beams_clear(&set->beams);
  destroy_packings(set);
  skw_tracks_destroy(set->tracks);
  skw_release(set->parts);
  skw_release(set->blocks);
  *set = (skw_node_set){0};
}

skw_status skw_weighted_nodes_create(size_t capacity, size_t polarizations, size_t terms,
                                     skw_weighted_nodes **nodes) {
  skw_weighted_nodes *created = skw_allocate(1, sizeof *created);
  if (!created)
    return SKW_ERROR_MEMORY;
  *created =
      (skw_weighted_nodes){.capacity = capacity, .polarizations = polarizations, .terms = terms};
  bool allocated = true;
  for (size_t p = 0; p < polarizations; p++) {
    allocated &= (created->values[p] = skw_allocate(capacity, sizeof(skw_complex))) != NULL;
    for (size_t t = 0; t < terms; t++)
      allocated &= (created->weights[p][t] = skw_allocate(capacity, sizeof(float))) != NULL;
  }
  if (!allocated) {
    skw_weighted_nodes_destroy(created);
    return SKW_ERROR_MEMORY;
  }
  *nodes = created;
  return SKW_OK;
}

void skw_weighted_nodes_destroy(skw_weighted_nodes *nodes) {
  while (nodes) {
    skw_weighted_nodes *next = nodes->next;
    skw_transform_destroy(nodes->rough);
    skw_node_set_clear(&nodes->set);
    for (size_t p = 0; p < nodes->polarizations; p++) {
      skw_release(nodes->values[p]);
      for (size_t t = 0; t < nodes->terms; t++)
        skw_release(nodes->weights[p][t]);
    }
    skw_release(nodes->mask);
    skw_release(nodes->centre);
    skw_node_hands_destroy(nodes->hands);
    skw_release(nodes);
    nodes = next;
  }
}

static void raise_weights(const skw_slab_view *view, const skw_output_channel *channel,
                          int threads) {
#pragma omp parallel for num_threads(threads)
  for (size_t r = 0; r < view->block.rows; r++) {
    float *weights = view->weights + r * view->row_stride;
#pragma omp simd
    for (size_t c = 0; c < view->block.channels; c++)
      weights[c] *= skw_spectral_offset(channel, view->block.wavenumbers[c]);
  }
}

skw_status skw_weighted_nodes_add(skw_context *context, skw_weighted_nodes *nodes,
                                  const skw_slab *slab, const skw_output_channel *channel,
                                  skw_packing *packing) {
  const size_t first = nodes->set.count;
  SKW_TRY(skw_node_set_add(&nodes->set, (skw_node_part){.packing = packing}));
  for (size_t p = 0; p < nodes->polarizations; p++) {
    const skw_slab_view view = skw_slab_columns(slab, channel->channels, p);
    const skw_channel_span span = {view.block.channels, view.row_stride, view.values, view.weights};
    SKW_TRY(skw_packing_compress(packing, &span, 1, nodes->values[p] + first,
                                 nodes->weights[p][0] + first));
    for (size_t t = 1; t < nodes->terms; t++) {
      raise_weights(&view, channel, skw_context_threads(context));
      SKW_TRY(skw_packing_compress(packing, &span, 1, NULL, nodes->weights[p][t] + first));
    }
  }
  return SKW_OK;
}

/* A node is left out of the plan only if it has no weight in any polarisation. */
static skw_status merge_masks(skw_weighted_nodes *nodes, int threads) {
  skw_release(nodes->mask);
  nodes->mask = skw_allocate(nodes->set.count, sizeof *nodes->mask);
  if (!nodes->mask)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads)
  for (size_t i = 0; i < nodes->set.count; i++) {
    float total = 0;
    for (size_t p = 0; p < nodes->polarizations; p++)
      total += fabsf(nodes->weights[p][0][i]);
    nodes->mask[i] = total;
  }
  return SKW_OK;
}

void skw_nodes_turn(skw_context *context, const skw_coordinates *nodes,
                    const skw_geometry *geometry, double sign, skw_complex *values) {
  const skw_cell_loops *loops =
      SKW_PICK_VARIANT(skw_context_services(context)->isa, skw_cell_loops);
  double centre[3];
  skw_centre_direction(geometry, centre);
#pragma omp parallel num_threads(skw_context_threads(context))
  for (size_t b = 0, first = 0; b < nodes->block_count; b++) {
    const skw_block *block = &nodes->blocks[b];
#pragma omp for nowait
    for (size_t r = 0; r < block->rows; r++) {
      const double *uvw = block->uvw + 3 * r;
      loops->turn(block->channels,
                  sign * (uvw[0] * centre[0] + uvw[1] * centre[1] + uvw[2] * centre[2]),
                  block->wavenumbers, values + first + r * block->channels);
    }
    first += block->rows * block->channels;
  }
}

skw_complex *skw_nodes_centre(skw_context *context, const skw_coordinates *nodes,
                              const skw_geometry *geometry) {
  const size_t count = skw_coordinates_count(nodes);
  skw_complex *values = skw_allocate(count, sizeof *values);
  if (!values)
    return NULL;
#pragma omp parallel for num_threads(skw_context_threads(context))
  for (size_t i = 0; i < count; i++)
    values[i] = (skw_complex){1, 0};
  skw_nodes_turn(context, nodes, geometry, 1, values);
  return values;
}

static skw_status attach_centre(skw_weighted_nodes *nodes, skw_context *context,
                                const skw_geometry *geometry) {
  if (!(nodes->centre = skw_nodes_centre(context, &nodes->set.coordinates, geometry)))
    return SKW_ERROR_MEMORY;
  return skw_transform_attach_values(nodes->set.transform, nodes->centre, &nodes->attached_centre);
}

/* One array at a time, so that little more memory is needed. */
static skw_status shorten(const skw_tracks *tracks, size_t width, void *array) {
  float *old = *(float **)array;
  float *fewer =
      skw_allocate(skw_coordinates_count(skw_tracks_nodes(tracks)), width * sizeof *fewer);
  if (!fewer)
    return SKW_ERROR_MEMORY;
  skw_tracks_compress(tracks, width, old, fewer);
  skw_release(old);
  *(float **)array = fewer;
  return SKW_OK;
}

static skw_status compress_tracks(skw_weighted_nodes *nodes, skw_compressor *compressor,
                                  int threads) {
  skw_node_set *set = &nodes->set;
  SKW_TRY(skw_tracks_create(compressor, &set->coordinates,
                            nodes->mask ? nodes->mask : nodes->weights[0][0], &set->tracks));
  if (!set->tracks)
    return SKW_OK;
  for (size_t p = 0; p < nodes->polarizations; p++) {
    SKW_TRY(shorten(set->tracks, 2, (void *)&nodes->values[p]));
    for (size_t t = 0; t < nodes->terms; t++)
      SKW_TRY(shorten(set->tracks, 1, (void *)&nodes->weights[p][t]));
  }
  skw_tracks_settle(set->tracks);
  destroy_packings(set);
  set->coordinates = *skw_tracks_nodes(set->tracks);
  nodes->capacity = set->count = skw_coordinates_count(&set->coordinates);
  return nodes->mask ? merge_masks(nodes, threads) : SKW_OK;
}

skw_status skw_weighted_nodes_plan(skw_weighted_nodes *nodes, skw_context *context,
                                   skw_compressor *compressor,
                                   const skw_operator_settings *settings) {
  if (nodes->polarizations > 1 || nodes->hands) /* gains will change the weights */
    SKW_TRY(merge_masks(nodes, skw_context_threads(context)));
  SKW_TRY(skw_node_set_close(&nodes->set));
  if (skw_follows_tracks(settings))
    SKW_TRY(SKW_TIMED(context, "compress in time",
                      compress_tracks(nodes, compressor, skw_context_threads(context))));
  SKW_TRY(skw_node_set_plan(&nodes->set, context, settings,
                            nodes->mask ? nodes->mask : nodes->weights[0][0]));
  if (nodes->set.beams.plan)
    return SKW_OK;
  if (skw_is_shifted(&settings->geometry))
    SKW_TRY(attach_centre(nodes, context, &settings->geometry));
  skw_transform *transform = nodes->set.transform;
  /* Major cycles may sum a model at the nodes, or plan a rough transform of them. */
  if (!skw_transform_needs_inputs(transform) && !settings->images_boxes &&
      (!settings->sums_sparse_models || !settings->model_terms)) {
    destroy_packings(&nodes->set);
    skw_release(nodes->mask);
    nodes->mask = NULL;
  }
  for (size_t p = 0; p < nodes->polarizations; p++) {
    SKW_TRY(skw_transform_attach_values(transform, nodes->values[p], &nodes->attached_values[p]));
    for (size_t t = 0; t < nodes->terms; t++)
      SKW_TRY(skw_transform_attach_weights(transform, nodes->weights[p][t],
                                           &nodes->attached_weights[p][t]));
  }
  return SKW_OK;
}
