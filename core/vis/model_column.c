#include "vis/model_column.h"

#include "vis/hands.h"

static skw_status await_turn(skw_observation *observation) {
  if (!observation->has_turn)
    SKW_TRY(skw_ranks_await_turn(observation->division.all));
  observation->has_turn = observation->model_unfinished = true;
  return SKW_OK;
}

/* Marks the selected channels of one of the file's windows, in the file's order. */
static void mark_channels(const skw_observation *observation, const skw_input *input,
                          uint32_t window, uint8_t *marks) {
  const skw_reader *reader = input->reader;
  const skw_joined_window *member =
      skw_hands_are_joined(reader, window) ? &reader->hands->members[window] : NULL;
  const uint32_t shown = member ? member->first : window, *order = input->maps[shown].file_order;
  const skw_range channels = skw_input_channels(input, shown, observation->whole.channels);
  for (size_t c = channels.first; c < channels.end; c++) {
    const size_t place = order ? order[c] : c;
    marks[member && member->reversed ? reader->info->windows[shown].channels - 1 - place : place] =
        1;
  }
}

static uint8_t correlations_reached(const skw_selection *selection, const skw_set_info *info,
                                    const skw_window *window) {
  unsigned bits = 0;
  for (size_t p = 0; p < selection->polarization_count; p++)
    for (uint32_t i = 0; i < window->correlation_count; i++) {
      const skw_complex share =
          skw_polarization_share(info, selection->polarizations[p], window->correlations[i]);
      bits |= (unsigned)(share.re != 0 || share.im != 0) << i;
    }
  return (uint8_t)bits;
}

skw_status skw_column_limit(const skw_observation *observation, const skw_input *input,
                            bool whole_rows) {
  const skw_selection *selection = &observation->selection;
  skw_reader *reader = input->reader;
  const skw_window *windows = reader->given_info->windows;
  const size_t window_count = reader->info->window_count;
  size_t size = window_count;
  for (size_t w = 0; w < window_count; w++)
    size += windows[w].channels;
  uint8_t *marks = skw_allocate_zeroed(size, 1);
  if (!marks)
    return SKW_ERROR_MEMORY;
  uint8_t *next = marks + window_count;
  for (uint32_t w = 0; w < window_count; next += windows[w++].channels) {
    marks[w] = whole_rows ? UINT8_MAX : correlations_reached(selection, reader->info, &windows[w]);
    mark_channels(observation, input, w, next);
  }
  const skw_range steps = observation->whole.time_steps;
  const skw_column_extent extent = {
      .struct_size = sizeof extent,
      .fields = input->fields,
      .channels = marks + window_count,
      .correlations = marks,
      .first_time = steps.first < reader->time_count ? reader->times[steps.first] : INFINITY,
      .last_time = steps.end < reader->time_count ? reader->times[steps.end - 1] : INFINITY,
      .min_length = whole_rows ? 0 : selection->min_uvw_m,
      .max_length = !whole_rows && selection->max_uvw_m > 0 ? selection->max_uvw_m : INFINITY};
  const skw_status status = skw_reader_limit_column(reader, &extent);
  skw_release(marks);
  return status;
}

static skw_status pause_all(skw_observation *observation) {
  for (size_t i = 0; i < observation->input_count; i++) {
    skw_input *input = &observation->inputs[i];
    if (input->column_begun)
      SKW_TRY(skw_reader_pause_column(input->reader));
    input->column_begun = false;
  }
  return SKW_OK;
}

static skw_status begin(skw_observation *observation, skw_input *input) {
  if (input->column_begun)
    return SKW_OK;
  SKW_TRY(pause_all(observation));
  SKW_TRY(skw_column_limit(observation, input, false));
  SKW_TRY(skw_reader_begin_column(input->reader, observation->selection.model_column));
  input->column_begun = true;
  return SKW_OK;
}

skw_status skw_model_column_mark(skw_observation *observation) {
  if (skw_rank(observation->division.all) != 0)
    return SKW_OK;
  skw_status status = SKW_OK;
  (void)pthread_rwlock_wrlock(&observation->rows_lock);
  for (size_t i = 0; status == SKW_OK && i < observation->input_count; i++)
    if (observation->inputs[i].takes_model)
      status = begin(observation, &observation->inputs[i]);
  if (status == SKW_OK)
    status = pause_all(observation);
  (void)pthread_rwlock_unlock(&observation->rows_lock);
  return status;
}

skw_status skw_model_column_write(skw_context *context, skw_observation *observation,
                                  skw_slab *slab) {
  /* Threads write side by side to a lone set. Among several, beginning one would pause another. */
  const bool alone = observation->input_count == 1;
  skw_monitor_enter(&observation->column_lock);
  skw_status status = await_turn(observation);
  if (status == SKW_OK && !slab->input->column_begun) {
    (void)pthread_rwlock_wrlock(&observation->rows_lock);
    status = begin(observation, &observation->inputs[slab->input - observation->inputs]);
    (void)pthread_rwlock_unlock(&observation->rows_lock);
  }
  if (alone)
    skw_monitor_leave(&observation->column_lock, false);
  skw_span_begin(context, "write model column");
  if (status == SKW_OK)
    status = skw_slab_write(context, slab);
  skw_span_end(context);
  if (!alone)
    skw_monitor_leave(&observation->column_lock, false);
  return status;
}

skw_status skw_model_column_end_pass(skw_observation *observation, bool last) {
  SKW_TRY(await_turn(observation));
  if (skw_rank_count(observation->division.all) == 1)
    return last ? skw_model_column_finish(observation) : pause_all(observation);
  SKW_TRY(pause_all(observation));
  observation->has_turn = false;
  return skw_ranks_end_turn(observation->division.all);
}

skw_status skw_model_column_finish(skw_observation *observation) {
  for (size_t i = 0; i < observation->input_count && observation->model_unfinished; i++) {
    skw_input *input = &observation->inputs[i];
    if (!input->takes_model)
      continue;
    SKW_TRY(begin(observation, input));
    SKW_TRY(skw_reader_end_column(input->reader));
    input->column_begun = false;
  }
  observation->model_unfinished = false;
  return SKW_OK;
}
