/* From model images to the model column. Slabs wait, with only their coordinates, until memory is
 * full or the input ends; then each plane takes one transform, and each cell is written once. */
#include "operator/state.h"
#include "vis/model_column.h"

typedef struct predicted_plane {
  const skw_output_channel *channel;
  const skw_plane_model *models; /* one for each polarisation */
  size_t term_count;             /* of all those together */
  skw_node_set set;
  skw_complex *values; /* [term_count][set.count] */
  size_t next_packing, next_node;
  skw_plane_beam *beam, own_beam; /* the loaded plane's, if its models were cleaned with it */
} predicted_plane;

typedef struct prediction {
  skw_operator *op;
  skw_compressor *compressor;
  size_t plane_count;
  predicted_plane *planes;
  skw_slab *waiting, **tail;
  size_t bytes, nodes;
  size_t cluster; /* of the waiting slabs' beams */
} prediction;

static void clear(prediction *state) {
  for (predicted_plane *plane = state->planes; plane < state->planes + state->plane_count;
       plane++) {
    skw_node_set_clear(&plane->set);
    skw_release(plane->values);
    plane->values = NULL;
    plane->next_packing = plane->next_node = 0;
  }
  skw_slab_destroy(state->waiting);
  state->waiting = NULL;
  state->tail = &state->waiting;
  state->bytes = state->nodes = 0;
}

static skw_status predict_nodes(skw_operator *op, predicted_plane *plane) {
  if (plane->set.count == 0)
    return SKW_OK;
  SKW_TRY(skw_node_set_plan(&plane->set, op->context, &op->settings, NULL));
  skw_complex *values = skw_allocate(plane->term_count * plane->set.count, sizeof *values);
  if (!(plane->values = values))
    return SKW_ERROR_MEMORY;
  const skw_beam_pass through = {&op->beam_work, plane->beam, &plane->set.beams,
                                 plane->set.transform};
  for (size_t p = 0; p < op->polarizations; p++)
    for (size_t t = 0; t < plane->models[p].term_count; t++, values += plane->set.count)
      SKW_TRY(plane->beam->beams
                  ? skw_beam_predict(&through, plane->models[p].terms[t], values)
                  : skw_transform_predict(plane->set.transform, plane->models[p].terms[t], values));
  skw_transform_destroy(plane->set.transform);
  plane->set.transform = NULL;
  return SKW_OK;
}

/* One step of Horner's rule: the view becomes `lower` plus itself times the spectral offset. */
static void add_lower_term(const skw_slab_view *view, const skw_output_channel *channel,
                           const skw_complex *lower, int threads) {
#pragma omp parallel for num_threads(threads)
  for (size_t r = 0; r < view->block.rows; r++) {
    skw_complex *values = view->values + r * view->row_stride;
    const skw_complex *term = lower + r * view->block.channels;
    for (size_t c = 0; c < view->block.channels; c++) {
      const float offset = skw_spectral_offset(channel, view->block.wavenumbers[c]);
      values[c] =
          (skw_complex){term[c].re + offset * values[c].re, term[c].im + offset * values[c].im};
    }
  }
}

/* `nodes` are the first term's values for the packing. */
static skw_status expand_model(const skw_operator *op, const predicted_plane *plane,
                               const skw_complex *nodes, size_t term_count,
                               const skw_slab_view *view) {
  const skw_packing *packing = plane->set.packings[plane->next_packing];
  const size_t channels = view->block.channels;
  size_t term = term_count - 1;
  SKW_TRY(skw_packing_expand(packing, nodes + term * plane->set.count,
                             &(skw_channel_span){channels, view->row_stride, view->values, NULL},
                             1));
  skw_complex *lower = skw_allocate(term ? view->block.rows * channels : 0, sizeof *lower);
  skw_status status = lower ? SKW_OK : SKW_ERROR_MEMORY;
  while (status == SKW_OK && term--) {
    status = skw_packing_expand(packing, nodes + term * plane->set.count,
                                &(skw_channel_span){channels, channels, lower, NULL}, 1);
    if (status == SKW_OK)
      add_lower_term(view, plane->channel, lower, skw_context_threads(op->context));
  }
  skw_release(lower);
  return status;
}

static bool needs_packing(const predicted_plane *plane, const skw_slab *slab) {
  return plane->term_count && skw_slab_columns(slab, plane->channel->channels, 0).block.channels;
}

static skw_status expand_plane(const skw_operator *op, predicted_plane *plane, skw_slab *slab) {
  const skw_complex *nodes = plane->values + plane->next_node;
  for (size_t p = 0; p < op->polarizations; p++) {
    const skw_slab_view view = skw_slab_columns(slab, plane->channel->channels, p);
    if (plane->models[p].term_count)
      SKW_TRY(expand_model(op, plane, nodes, plane->models[p].term_count, &view));
    nodes += plane->models[p].term_count * plane->set.count;
  }
  plane->next_node += skw_packing_size(plane->set.packings[plane->next_packing++]);
  return SKW_OK;
}

static skw_status write_slab(prediction *state, skw_slab *slab) {
  const skw_operator *op = state->op;
  slab->values =
      skw_allocate_zeroed(op->polarizations * slab->rows * slab->channels, sizeof *slab->values);
  if (!slab->values)
    return SKW_ERROR_MEMORY;
  for (size_t p = 0; p < state->plane_count; p++)
    if (needs_packing(&state->planes[p], slab))
      SKW_TRY(expand_plane(op, &state->planes[p], slab));
  const skw_status status = skw_model_column_write(op->observation, slab);
  skw_release(slab->values);
  slab->values = NULL;
  return status;
}

static skw_status flush(prediction *state) {
  for (size_t p = 0; p < state->plane_count; p++)
    SKW_TRY(predict_nodes(state->op, &state->planes[p]));
  for (skw_slab *slab = state->waiting; slab; slab = slab->next)
    SKW_TRY(write_slab(state, slab));
  clear(state);
  return SKW_OK;
}

static skw_status pack(prediction *state, predicted_plane *plane, const skw_slab *slab) {
  const skw_slab_view view = skw_slab_columns(slab, plane->channel->channels, 0);
  skw_packing *packing = NULL;
  SKW_TRY(skw_packing_create(state->compressor, &view.block, &packing));
  state->nodes += skw_packing_size(packing);
  state->bytes += skw_operator_node_bytes(state->op, slab->rows, skw_packing_size(packing),
                                          plane->term_count * sizeof(skw_complex));
  SKW_TRY(skw_node_set_add(&plane->set, packing));
  return skw_node_beams_add(&plane->set.beams, plane->beam, slab, skw_packing_nodes(packing));
}

static skw_status take_slab(void *user, skw_slab *slab) {
  prediction *state = user;
  const size_t cluster = skw_beams_cluster(state->op->settings.beams, slab);
  const skw_status flushed = cluster == state->cluster ? SKW_OK : flush(state);
  state->cluster = cluster;
  const size_t bytes_before = state->bytes;
  *state->tail = slab;
  state->tail = &slab->next;
  SKW_TRY(flushed);
  state->bytes += skw_slab_bytes(slab->observation, slab->rows * slab->part_count, 0);
  for (size_t p = 0; p < state->plane_count; p++)
    if (needs_packing(&state->planes[p], slab))
      SKW_TRY(pack(state, &state->planes[p], slab));
  const size_t with_another = 2 * state->bytes - bytes_before;
  if (with_another > skw_operator_free_bytes(state->op) || state->nodes > SKW_MAX_SAMPLES / 2)
    return flush(state);
  return SKW_OK;
}

static skw_status choose_beam(const skw_operator *op, size_t index, predicted_plane *plane) {
  const skw_beams *beams = op->settings.beams;
  plane->beam = &plane->own_beam;
  if (!skw_beams_are_gridded(beams))
    return SKW_OK;
  if (beams->request.use == SKW_BEAMS_PREDICTED)
    return skw_plane_beam_init(plane->beam, beams, plane->channel);
  if (index >= skw_range_size(op->group.channels) || op->planes[index].channel != plane->channel)
    return skw_fail(SKW_ERROR_ARGUMENT, "a model that was cleaned with the beam needs its group");
  plane->beam = &op->planes[index].beam;
  return SKW_OK;
}

static skw_status predict(prediction *state, const skw_plane_group *group,
                          const skw_plane_model *models) {
  skw_operator *op = state->op;
  for (size_t c = 0; c < state->plane_count; c++) {
    predicted_plane *plane = &state->planes[c];
    plane->channel = &op->observation->output_channels[group->channels.first + c];
    plane->models = models + c * op->polarizations;
    SKW_TRY(choose_beam(op, c, plane));
    for (size_t p = 0; p < op->polarizations; p++)
      plane->term_count += plane->models[p].term_count;
  }
  SKW_TRY(skw_compressor_create(
      skw_context_services(op->context), &op->settings.geometry, op->settings.tolerance,
      skw_operator_compression(op, SKW_COMPRESS_ONE_WAY), &state->compressor));
  skw_compressor_allow(state->compressor, skw_beams_delay(op->settings.beams));
  const skw_scan scan = {skw_operator_extent(op, group), op->store.slab_bytes, true, take_slab,
                         state};
  SKW_TRY(skw_scan_run(op->observation, &scan));
  SKW_TRY(flush(state));
  return skw_model_column_end_pass(op->observation, skw_operator_is_last(op, group));
}

skw_status skw_operator_predict(skw_operator *op, const skw_plane_group *group,
                                const skw_plane_model *models) {
  SKW_TRY(skw_operator_check_group(op, group));
  skw_operator_unload(op);
  prediction state = {.op = op, .plane_count = skw_range_size(group->channels)};
  state.tail = &state.waiting;
  state.planes = skw_allocate_zeroed(state.plane_count, sizeof *state.planes);
  if (!state.planes)
    return SKW_ERROR_MEMORY;
  const skw_status status = predict(&state, group, models);
  clear(&state);
  for (size_t p = 0; p < state.plane_count; p++)
    skw_plane_beam_clear(&state.planes[p].own_beam);
  skw_beam_work_clear(&op->beam_work);
  skw_release(state.planes);
  if (state.compressor)
    skw_compressor_destroy(state.compressor);
  return status;
}
