/* Slab by slab: the sources go to the nodes of a packing, and the nodes to the channels. */
#include <string.h>

#include "effects/routes.h"
#include "gridding/compress.h"
#include "operator/catalogue/through_jones.h"
#include "operator/catalogue/view.h"
#include "runtime/scratch.h"
#include "vis/model_column.h"
#include "vis/scan.h"

/* With fewer sources, the sum at every channel is cheaper than interpolating to it. */
enum { FEWEST_TO_COMPRESS = 8 };

/* Each slab needs its own transforms, so a list that may be gridded gets larger ones. */
enum { SLAB_A_THREAD = 8 << 20, LARGE_SLAB = 768 << 20, LONG_LIST = 500 };

enum { MOST_GIVEN = 1 << 18 }; /* numbers, to the caller at a time */

/* So that the slabs which follow can use the same compressor. */
static const double headroom = 1.15;

struct skw_catalogue {
  skw_observation *observation; /* whose model column is written */
  skw_view view;
  skw_catalogue_tally tally;
  skw_compressor *compressor;
  double allowed[3]; /* by the compressor: the largest |l| and |m|, and the delay of a spectrum */
  skw_scratch samples, nodes, cells;
};

static skw_status grow(skw_scratch *array, size_t count) {
  return skw_scratch_get(array, count, sizeof(skw_complex)) ? SKW_OK : SKW_ERROR_MEMORY;
}

static bool needs_jones(const skw_effects *effects) {
  return effects->count > 0 && skw_effects_summary(effects).shape == SKW_JONES_FULL;
}

static skw_status fit_compressor(skw_catalogue *state) {
  const skw_view *view = &state->view;
  double needed[3] = {0};
  for (size_t s = 0; s < view->request->sky->count; s++) {
    const skw_seen_source *seen = &view->sources[s];
    if (seen->route != SKW_ROUTE_NODES)
      continue;
    /* A Gaussian is made of points out to five deviations. */
    const skw_component *c = &seen->component;
    needed[0] = fmax(needed[0], fabs(c->l) + 5 * sqrt(c->uu / 2) / M_PI);
    needed[1] = fmax(needed[1], fabs(c->m) + 5 * sqrt(c->vv / 2) / M_PI);
    if (seen->band > 0)
      needed[2] = fmax(needed[2], seen->band / (2 * M_PI * view->half));
  }
  double *allowed = state->allowed;
  if (state->compressor && needed[0] <= allowed[0] && needed[1] <= allowed[1] &&
      needed[2] <= allowed[2])
    return SKW_OK;
  for (int i = 0; i < 3; i++)
    allowed[i] = fmax(allowed[i], headroom * needed[i]);
  skw_compressor_destroy(state->compressor);
  const skw_geometry box = {sizeof box, 2, 2, allowed[0], allowed[1], 0, 0};
  SKW_TRY(skw_compressor_create(skw_context_services(view->context), &box, view->request->tolerance,
                                SKW_COMPRESS_ONE_WAY, &state->compressor));
  skw_compressor_allow(state->compressor, allowed[2]);
  return SKW_OK;
}

static skw_status predict_nodes(skw_catalogue *state, const skw_coordinates *nodes,
                                skw_complex *values) {
  skw_view *view = &state->view;
  SKW_TRY(skw_view_grid(view, nodes, values));
  state->tally.nodes += (double)skw_coordinates_count(nodes);
  return skw_view_sum(view, SKW_ROUTE_NODES, nodes, skw_view_count(view, SKW_ROUTE_GRID) > 0,
                      values);
}

static skw_status predict_packing(skw_catalogue *state, const skw_packing *packing,
                                  const skw_slab_view *to) {
  const skw_coordinates *nodes = skw_packing_nodes(packing);
  if (!skw_packing_compresses(packing))
    return predict_nodes(state, nodes, to->values);
  SKW_TRY(grow(&state->nodes, skw_coordinates_count(nodes)));
  SKW_TRY(predict_nodes(state, nodes, state->nodes.memory));
  const skw_channel_span span = {to->block.channels, to->row_stride, to->values, NULL};
  return skw_packing_expand(packing, state->nodes.memory, &span, 1);
}

static skw_status predict_polarization(skw_catalogue *state, const skw_slab_view *to) {
  skw_view *view = &state->view;
  const skw_coordinates channels = {sizeof channels, 1, &to->block};
  const size_t samples = skw_coordinates_count(&channels);
  const size_t smooth = skw_view_count(view, SKW_ROUTE_NODES);
  const size_t rough = skw_view_count(view, SKW_ROUTE_CHANNELS);
  skw_status status = SKW_OK;
  if (smooth >= FEWEST_TO_COMPRESS) {
    skw_packing *packing = NULL;
    SKW_TRY(fit_compressor(state));
    SKW_TRY(skw_packing_create(state->compressor, &to->block, &packing));
    status = predict_packing(state, packing, to);
    skw_packing_destroy(packing);
  } else if (smooth) {
    status = predict_nodes(state, &channels, to->values);
  } else if (!rough) {
    memset(to->values, 0, samples * sizeof *to->values);
  }
  SKW_TRY(status);
  state->tally.samples += smooth ? (double)samples : 0;
  state->tally.terms += (double)samples * (double)(smooth + rough);
  state->tally.gridded_terms += (double)samples * (double)skw_view_count(view, SKW_ROUTE_GRID);
  return rough ? skw_view_sum(view, SKW_ROUTE_CHANNELS, &channels, smooth > 0, to->values) : SKW_OK;
}

static skw_status predict_slab(skw_catalogue *state, skw_slab *slab) {
  const skw_selection *selection = &slab->observation->selection;
  SKW_TRY(
      grow(&state->samples, (selection->polarization_count + skw_slab_hand_count(slab->columns)) *
                                slab->rows * slab->channels));
  slab->values = state->samples.memory;
  if (needs_jones(state->view.request->effects))
    return skw_sum_through_jones(state->view.context, state->view.request, slab);
  for (size_t p = 0; p < selection->polarization_count; p++) {
    const skw_slab_view to = skw_slab_columns(slab, slab->observation->whole.channels, p);
    const skw_correlation wanted = selection->polarizations[p];
    SKW_TRY(skw_view_aim(&state->view, slab, &to.block,
                         skw_is_stokes(wanted) ? (int)(wanted - SKW_CORR_I) : 0));
    SKW_TRY(predict_polarization(state, &to));
  }
  return SKW_OK;
}

skw_status skw_catalogue_samples(skw_catalogue *catalogue, const skw_slab *slab,
                                 const skw_complex **values) {
  skw_slab own = *slab;
  skw_span_begin(catalogue->view.context, "sum sources");
  const skw_status status = predict_slab(catalogue, &own);
  skw_span_end(catalogue->view.context);
  *values = own.values;
  return status;
}

static uint64_t count_samples(const skw_slab *slab) {
  uint64_t count = 0;
  for (const skw_slab_part *part = slab->parts; part < slab->parts + slab->part_count; part++)
    for (size_t r = 0; r < slab->rows; r++) {
      const uint8_t cause = part->row_causes[r];
      if (cause != SKW_DROP_AUTOCORRELATION && cause != SKW_DROP_BASELINE_LENGTH &&
          cause != SKW_DROP_NOT_FINITE)
        count += skw_range_size(part->channels);
    }
  return count;
}

static skw_status give_part(skw_catalogue *state, const skw_slab *slab, const skw_slab_part *part) {
  const skw_job_options *caller = state->view.request->caller;
  const skw_set_info *info = slab->input->reader->info;
  const skw_window *window = &info->windows[part->window];
  const size_t step = 1 + MOST_GIVEN / skw_window_cell(window);
  SKW_TRY(grow(&state->cells, step * skw_window_cell(window)));
  for (size_t first = 0; first < slab->rows; first += step) {
    const skw_range rows = {first, first + step < slab->rows ? first + step : slab->rows};
    skw_slab_cells(slab, part, rows, state->cells.memory);
    const skw_job_model model = {.struct_size = sizeof model,
                                 .input = (size_t)(slab->input - state->observation->inputs),
                                 .input_rows = info->rows,
                                 .rows = skw_range_size(rows),
                                 .channels = window->channels,
                                 .correlations = window->correlation_count,
                                 .row_numbers = part->row_numbers + first,
                                 .values = state->cells.memory};
    const skw_status status = caller->model(caller->user, &model);
    if (status != SKW_OK)
      return skw_fail(status, "the caller did not take the model");
  }
  return SKW_OK;
}

static skw_status deliver(skw_catalogue *state, skw_slab *slab) {
  state->tally.predicted += count_samples(slab);
  if (!state->view.request->caller->model)
    return skw_model_column_write(state->observation->context, state->observation, slab);
  for (size_t p = 0; p < slab->part_count; p++)
    SKW_TRY(give_part(state, slab, &slab->parts[p]));
  return SKW_OK;
}

static skw_status take_slab(void *user, skw_slab *slab) {
  skw_catalogue *state = user;
  skw_status status = skw_catalogue_samples(state, slab, &(const skw_complex *){NULL});
  slab->values = state->samples.memory;
  if (status == SKW_OK)
    status = deliver(state, slab);
  slab->values = NULL;
  skw_slab_destroy(slab);
  return status;
}

skw_status skw_catalogue_check(const skw_effects *effects) {
  skw_effects beams, screens;
  SKW_TRY(skw_effects_sort(effects, &beams, &screens));
  if (screens.count)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "%s cannot be applied to a source list: use -draw-model, then -predict",
                    screens.items->name);
  return SKW_OK;
}

skw_status skw_catalogue_open(skw_context *context, const skw_catalogue_request *request,
                              skw_catalogue **opened) {
  skw_catalogue *state = *opened = skw_allocate_zeroed(1, sizeof *state);
  if (!state)
    return SKW_ERROR_MEMORY;
  if (!needs_jones(request->effects))
    SKW_TRY(skw_catalogue_check(request->effects));
  state->view = (skw_view){context, request,
                           .sources = skw_allocate(request->sky->count, sizeof(skw_seen_source))};
  return state->view.sources ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_catalogue_close(skw_catalogue *catalogue) {
  if (!catalogue)
    return;
  skw_compressor_destroy(catalogue->compressor);
  skw_scratch_clear(&catalogue->samples);
  skw_scratch_clear(&catalogue->nodes);
  skw_scratch_clear(&catalogue->cells);
  skw_release(catalogue->view.sources);
  skw_release(catalogue);
}

static skw_status predict_all(skw_catalogue *state, skw_observation *observation) {
  const skw_catalogue_request *request = state->view.request;
  const size_t threads = (size_t)skw_context_threads(observation->context);
  const size_t wanted = request->sky->count < LONG_LIST ? threads * SLAB_A_THREAD : LARGE_SLAB;
  const size_t room = skw_memory_budget(observation->context) / 8;
  const skw_scan scan = {observation->whole,
                         wanted < room ? wanted : room,
                         !request->caller->model,
                         take_slab,
                         state,
                         .columns = needs_jones(request->effects) ? SKW_JONES_SOURCE_COLUMNS : 0};
  state->observation = observation;
  SKW_TRY(skw_scan_run(observation->context, observation, &scan));
  return request->caller->model ? SKW_OK : skw_model_column_end_pass(observation, true);
}

skw_status skw_catalogue_predict(skw_observation *observation, const skw_catalogue_request *request,
                                 skw_catalogue_tally *tally) {
  skw_catalogue *state = NULL;
  skw_status status = skw_catalogue_open(observation->context, request, &state);
  if (status == SKW_OK)
    status = predict_all(state, observation);
  *tally = state ? state->tally : (skw_catalogue_tally){0};
  skw_catalogue_close(state);
  return status;
}
