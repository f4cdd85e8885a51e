/* Self-calibration's passes over a loaded group. */
#include "operator/beam_passes.h"
#include "operator/hands.h"
#include "operator/sparse.h"

typedef struct correlating {
  skw_operator *op;
  const skw_output_channel *channel;
  const skw_plane_model *model;
  const skw_gain_sums *sums;
  const skw_weighted_nodes *nodes;
  skw_complex *predicted, *term;
} correlating;

static skw_status predict(skw_operator *op, const skw_node_set *set, const skw_mirror *image,
                          skw_complex *values) {
  if (set->beams.plan) {
    SKW_TRY(skw_mirror_fetch(image));
    return skw_beam_predict(set->beams.plan, &op->beam_scratch, image->host, values);
  }
  const double tolerance = op->settings.tolerance;
  skw_sparse_model sparse;
  skw_status status = skw_sparse_find(&op->settings, tolerance, image, &set->coordinates, &sparse);
  if (status == SKW_OK)
    status = sparse.found
                 ? skw_sparse_predict(op->context, &sparse, &set->coordinates, tolerance, values)
                 : skw_transform_predict(set->transform, image->buffer, values);
  skw_sparse_release(&sparse);
  return status;
}

/* A step of Horner's rule. */
static void add_lower_term(const void *user, skw_node_row row) {
  const correlating *state = user;
  skw_complex *values = state->predicted + row.first;
  const skw_complex *lower = state->term + row.first;
  for (size_t i = 0; i < row.count; i++) {
    const float offset = skw_spectral_offset(state->channel, row.wavenumbers[i]);
    values[i] =
        (skw_complex){lower[i].re + offset * values[i].re, lower[i].im + offset * values[i].im};
  }
}

static void correlate_row(const void *user, skw_node_row row) {
  const correlating *state = user;
  const skw_hand_values data = skw_hand_values_from(state->nodes->hands->solved, row.first);
  skw_gain_sums_add(state->sums, row.about->place,
                    skw_hand_loops_for(state->op)->correlate(row.count, data, true,
                                                             state->predicted + row.first));
}

static skw_status predict_and_correlate(const correlating *state) {
  const skw_node_set *set = &state->nodes->set;
  size_t term = state->model->term_count - 1;
  SKW_TRY(predict(state->op, set, state->model->terms[term], state->predicted));
  while (term--) {
    SKW_TRY(predict(state->op, set, state->model->terms[term], state->term));
    skw_hands_share_rows(state->op, state->nodes, add_lower_term, state);
  }
  skw_span_begin(state->op->context, "correlate");
  skw_hands_share_rows(state->op, state->nodes, correlate_row, state);
  skw_span_end(state->op->context);
  return SKW_OK;
}

static skw_status correlate_nodes(void *user, skw_weighted_nodes *nodes) {
  correlating *state = user;
  state->nodes = nodes;
  state->predicted = skw_allocate(nodes->set.count, sizeof(skw_complex));
  state->term =
      skw_allocate(state->model->term_count > 1 ? nodes->set.count : 0, sizeof(skw_complex));
  const skw_status status =
      state->predicted && state->term ? predict_and_correlate(state) : SKW_ERROR_MEMORY;
  skw_release(state->predicted);
  skw_release(state->term);
  return status;
}

skw_status skw_operator_correlate(skw_operator *op, size_t channel, const skw_plane_model *model,
                                  const skw_gain_sums *sums) {
  skw_loaded_plane *plane = &op->planes[channel - op->load.group.channels.first];
  correlating state = {op, plane->channel, model, .sums = sums};
  op->correlates = true;
  const skw_status status = skw_operator_visit_nodes(op, plane, correlate_nodes, &state);
  op->correlates = false;
  return status;
}

typedef struct reweighing {
  const skw_operator *op;
  skw_weight_sums sums;
  double (*pointings)[2]; /* the weight of each, as loaded and as it is now */
} reweighing;

static skw_status reweigh_nodes(void *user, skw_weighted_nodes *nodes) {
  reweighing *state = user;
  skw_weight_sums *sums = &state->sums;
  const skw_node_hands *hands = nodes->hands;
  for (const skw_hand_row *row = hands->rows; row < hands->rows + hands->row_count; row++) {
    const double factor = skw_step_gains_correction(&state->op->gains, row->place,
                                                    state->op->settings.hands.keeps_weights)
                              .weight;
    sums->imaging += factor * row->imaging;
    sums->data += factor * row->data;
    sums->wavenumbers += factor * row->wavenumbers;
    sums->largest = fmax(sums->largest, factor * row->largest);
    sums->counts.used -= factor > 0 ? 0 : row->used;
    sums->counts.dropped[SKW_DROP_NO_GAIN] += factor > 0 ? 0 : row->used;
    state->pointings[row->pointing][0] += row->imaging;
    state->pointings[row->pointing][1] += factor * row->imaging;
  }
  return SKW_OK;
}

/* A gain scales a whole row, so each pointing keeps the spectrum of its weights. */
static skw_status reweigh_beams(skw_loaded_plane *plane, double (*pointings)[2]) {
  const size_t count = plane->response.beam_weights;
  if (count == 0)
    return SKW_OK;
  double *weights = skw_allocate(count, sizeof *weights);
  if (!weights)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < count; i++) {
    const double *own = pointings[i / plane->beam.knots.count];
    weights[i] = own[0] > 0 ? plane->response.weights[i] * own[1] / own[0] : 0;
  }
  skw_release(plane->beam.response);
  const skw_status status = skw_plane_beam_respond(&plane->beam, weights);
  skw_release(weights);
  return status;
}

static skw_status reweigh_plane(skw_operator *op, skw_loaded_plane *plane) {
  const skw_beams *beams = op->settings.effects.beams;
  reweighing state = {
      op,
      {.longest_baseline = plane->sums->longest_baseline, .counts = plane->sums->counts},
      skw_allocate_zeroed(beams ? beams->pointing_count : 1, sizeof *state.pointings)};
  skw_status status = state.pointings ? skw_operator_visit_nodes(op, plane, reweigh_nodes, &state)
                                      : SKW_ERROR_MEMORY;
  plane->statistics[0] = skw_statistics_of(&state.sums);
  if (status == SKW_OK)
    status = reweigh_beams(plane, state.pointings);
  skw_release(state.pointings);
  return status;
}

skw_status skw_operator_correct(skw_operator *op, const skw_step_gains *gains, bool *reweighed) {
  *reweighed = op->gains.reweighs || gains->reweighs;
  if (!op->gains.items)
    SKW_TRY(skw_step_gains_create(gains->axes, &op->gains));
  skw_step_gains_copy(&op->gains, gains);
  for (skw_loaded_plane *plane = op->planes; plane < op->planes + skw_loaded_planes(op); plane++) {
    for (skw_weighted_nodes *nodes = plane->nodes; nodes; nodes = nodes->next)
      SKW_TRY(skw_hands_correct(op, nodes));
    if (*reweighed)
      SKW_TRY(reweigh_plane(op, plane));
  }
  return SKW_OK;
}
