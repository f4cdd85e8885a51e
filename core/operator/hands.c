#include "operator/hands.h"

void skw_node_hands_destroy(skw_node_hands *hands) {
  if (!hands)
    return;
  void *arrays[] = {hands->rows,           hands->difference,        hands->solved.mean,
                    hands->solved.weights, hands->solved.difference, hands->raw_values};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    skw_release(arrays[i]);
  for (size_t t = 0; t < SKW_MAX_MODEL_TERMS; t++)
    skw_release(hands->raw_weights[t]);
  skw_release(hands);
}

static void copy_floats(const skw_operator *op, void *to, const void *from, size_t count) {
  enum { AT_ONCE = 1 << 16 };
#pragma omp parallel for num_threads(skw_context_threads(op->context))
  for (size_t first = 0; first < count; first += AT_ONCE)
    memcpy((float *)to + first, (const float *)from + first,
           (count - first < AT_ONCE ? count - first : AT_ONCE) * sizeof(float));
}

skw_status skw_hands_note_weights(skw_operator *op, const skw_slab *slab) {
  skw_slab_hands *own = &op->slab_hands;
  const size_t samples = slab->rows * slab->channels;
  if (!op->settings.hands.axes)
    return SKW_OK;
  if (samples > own->samples || slab->rows > own->row_count) {
    skw_slab_hands_clear(own);
    own->weights = skw_allocate(samples, sizeof *own->weights);
    own->rows = skw_allocate(slab->rows, sizeof *own->rows);
    if (!own->weights || !own->rows)
      return SKW_ERROR_MEMORY;
    own->samples = samples;
    own->row_count = slab->rows;
  }
  copy_floats(op, own->weights, slab->weights, samples);
  return SKW_OK;
}

/* The plane's columns of the slab, with their own weights. */
static skw_hand_values own_values(const skw_operator *op, const skw_slab *slab,
                                  const skw_slab_view *view) {
  const skw_hand_values whole = {slab->values, skw_slab_differences(slab), op->slab_hands.weights};
  return skw_hand_values_from(whole, (size_t)(view->values - slab->values));
}

skw_status skw_hands_sieve(skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab) {
  const skw_hand_settings *settings = &op->settings.hands;
  if (!settings->axes)
    return SKW_OK;
  const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, 0);
  const skw_hand_loops *loops = skw_hand_loops_for(op);
  const skw_beams *beams = op->settings.effects.beams;
  const uint32_t pointing = beams ? (uint32_t)skw_beams_pointing(beams, slab) : 0;
  float *own = own_values(op, slab, &view).weights;
  size_t nameless = 0;
  skw_span_begin(op->context, "weight samples");
#pragma omp parallel for num_threads(skw_context_threads(op->context)) reduction(+ : nameless)
  for (size_t r = 0; r < slab->rows; r++) {
    const double *uvw = slab->uvw + 3 * r, length = sqrt(uvw[0] * uvw[0] + uvw[1] * uvw[1]);
    const double range[2] = {settings->min_uv > 0 ? settings->min_uv / length : 0,
                             settings->max_uv > 0 ? settings->max_uv / length : INFINITY};
    skw_hand_row *row = &op->slab_hands.rows[r];
    loops->sieve(view.block.channels, view.block.wavenumbers, range,
                 view.weights + r * view.row_stride, own + r * view.row_stride, row);
    row->pointing = pointing;
    nameless += row->used && !skw_gain_axes_place(settings->axes, slab, r, &row->place);
  }
  skw_span_end(op->context);
  if (nameless)
    return skw_fail(SKW_ERROR_INPUT,
                    "%s: some rows are of antennas that have no name, and gains go by name",
                    slab->input->reader->path);
  return SKW_OK;
}

void skw_hands_correlate_slab(const skw_operator *op, const skw_loaded_plane *plane,
                              const skw_slab *slab, const skw_complex *model,
                              const skw_gain_sums *sums) {
  const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, 0);
  const skw_hand_values data = own_values(op, slab, &view);
  const skw_hand_loops *loops = skw_hand_loops_for(op);
  model += view.values - slab->values;
#pragma omp parallel for num_threads(skw_context_threads(op->context))
  for (size_t r = 0; r < slab->rows; r++) {
    const skw_hand_row *row = &op->slab_hands.rows[r];
    const size_t first = r * view.row_stride;
    if (row->used)
      skw_gain_sums_add(sums, row->place,
                        loops->correlate(view.block.channels, skw_hand_values_from(data, first),
                                         false, model + first));
  }
}

/* As with the nodes themselves, only what gets used costs memory. */
static skw_status create_hands(const skw_operator *op, skw_weighted_nodes *nodes) {
  skw_node_hands *hands = nodes->hands = skw_allocate_zeroed(1, sizeof *hands);
  if (!hands)
    return SKW_ERROR_MEMORY;
  hands->solved.mean = skw_allocate(nodes->capacity, sizeof(skw_complex));
  hands->solved.weights = skw_allocate(nodes->capacity, sizeof(float));
  if (!hands->solved.mean || !hands->solved.weights)
    return SKW_ERROR_MEMORY;
  if (op->settings.hands.axes->feeds == 1)
    return SKW_OK;
  hands->difference = skw_allocate(nodes->capacity, sizeof(skw_complex));
  hands->solved.difference = skw_allocate(nodes->capacity, sizeof(skw_complex));
  return hands->difference && hands->solved.difference ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status add_rows(const skw_operator *op, size_t count, const skw_packing *packing,
                           skw_node_hands *hands) {
  skw_hand_row *longer = skw_grow(hands->rows, hands->row_count + count, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  hands->rows = longer;
  const size_t *order = skw_packing_rows(packing);
  for (size_t r = 0; r < count; r++)
    hands->rows[hands->row_count++] = op->slab_hands.rows[order[r]];
  return SKW_OK;
}

skw_status skw_hands_add(skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab,
                         const skw_packing *packing, skw_weighted_nodes *nodes) {
  if (!op->settings.hands.axes)
    return SKW_OK;
  if (!nodes->hands)
    SKW_TRY(create_hands(op, nodes));
  skw_node_hands *hands = nodes->hands;
  SKW_TRY(add_rows(op, slab->rows, packing, hands));
  const skw_slab_view view = skw_slab_columns(slab, plane->extent.channels, 0);
  const skw_hand_values from = own_values(op, slab, &view);
  const skw_hand_values to = skw_hand_values_from(hands->solved, nodes->set.count);
  skw_channel_span span = {view.block.channels, view.row_stride, from.difference, view.weights};
  if (from.difference)
    SKW_TRY(skw_packing_compress(packing, &span, 1, hands->difference + nodes->set.count, NULL));
  if (op->residence == SKW_STREAMED && !op->correlates)
    return SKW_OK;
  span.weights = from.weights;
  if (from.difference)
    SKW_TRY(skw_packing_compress(packing, &span, 1, to.difference, NULL));
  span.values = from.mean;
  return skw_packing_compress(packing, &span, 1, to.mean, to.weights);
}

void skw_hands_share_rows(const skw_operator *op, const skw_weighted_nodes *nodes,
                          void (*work)(const void *user, skw_node_row row), const void *user) {
#pragma omp parallel num_threads(skw_context_threads(op->context))
  for (size_t b = 0, row = 0, node = 0; b < nodes->set.coordinates.block_count; b++) {
    const skw_block *block = &nodes->set.blocks[b];
#pragma omp for nowait
    for (size_t r = 0; r < block->rows; r++)
      if (nodes->hands->rows[row + r].used)
        work(user, (skw_node_row){&nodes->hands->rows[row + r], node + r * block->channels,
                                  block->channels, block->wavenumbers});
    row += block->rows;
    node += block->rows * block->channels;
  }
}

typedef struct correcting {
  const skw_operator *op;
  const skw_weighted_nodes *nodes;
  const skw_complex *values;
  float *const *weights;
} correcting;

static void correct_row(const void *user, skw_node_row row) {
  const correcting *state = user;
  const skw_weighted_nodes *nodes = state->nodes;
  const skw_row_correction by = skw_step_gains_correction(&state->op->gains, row.about->place,
                                                          state->op->settings.hands.keeps_weights);
  const skw_complex a = skw_narrow(by.weight * by.of_mean);
  const skw_complex b = skw_narrow(by.weight * by.of_difference);
  const skw_complex *differences = nodes->hands->difference;
  for (size_t i = row.first; i < row.first + row.count; i++) {
    const skw_complex m = state->values[i], d = differences ? differences[i] : (skw_complex){0, 0};
    nodes->values[0][i] = (skw_complex){a.re * m.re - a.im * m.im + b.re * d.re - b.im * d.im,
                                        a.re * m.im + a.im * m.re + b.re * d.im + b.im * d.re};
  }
  for (size_t t = 0; t < nodes->terms; t++)
    for (size_t i = row.first; i < row.first + row.count; i++)
      nodes->weights[0][t][i] = (float)by.weight * state->weights[t][i];
}

static skw_status keep_raw(const skw_operator *op, const skw_weighted_nodes *nodes) {
  skw_node_hands *hands = nodes->hands;
  const size_t count = nodes->set.count;
  if (!(hands->raw_values = skw_allocate(count, sizeof *hands->raw_values)))
    return SKW_ERROR_MEMORY;
  copy_floats(op, hands->raw_values, nodes->values[0], 2 * count);
  for (size_t t = 0; t < nodes->terms; t++) {
    if (!(hands->raw_weights[t] = skw_allocate(count, sizeof(float))))
      return SKW_ERROR_MEMORY;
    copy_floats(op, hands->raw_weights[t], nodes->weights[0][t], count);
  }
  return SKW_OK;
}

skw_status skw_hands_correct(const skw_operator *op, skw_weighted_nodes *nodes) {
  if (!op->gains.items)
    return SKW_OK;
  correcting state = {op, nodes, nodes->values[0], nodes->weights[0]};
  if (op->residence == SKW_RESIDENT) {
    if (!nodes->hands->raw_values)
      SKW_TRY(keep_raw(op, nodes));
    state.values = nodes->hands->raw_values;
    state.weights = nodes->hands->raw_weights;
  }
  skw_hands_share_rows(op, nodes, correct_row, &state);
  if (nodes->rough)
    skw_transform_refresh(nodes->rough, nodes->rough_weights[0]);
  if (!nodes->set.transform)
    return SKW_OK;
  skw_transform_refresh(nodes->set.transform, nodes->attached_values[0]);
  for (size_t t = 0; t < nodes->terms; t++)
    skw_transform_refresh(nodes->set.transform, nodes->attached_weights[0][t]);
  return SKW_OK;
}
