#include "vis/model_column.h"

static skw_status await_turn(skw_observation *observation) {
  if (!observation->has_turn)
    SKW_TRY(skw_ranks_await_turn(observation->division.all));
  observation->has_turn = observation->model_unfinished = true;
  return SKW_OK;
}

static skw_status begin(const skw_observation *observation, skw_input *input) {
  if (!input->column_begun)
    SKW_TRY(skw_reader_begin_column(input->reader, observation->selection.model_column));
  input->column_begun = true;
  return SKW_OK;
}

skw_status skw_model_column_write(skw_observation *observation, skw_slab *slab) {
  SKW_TRY(await_turn(observation));
  SKW_TRY(begin(observation, &observation->inputs[slab->input - observation->inputs]));
  skw_span_begin(observation->context, "write model column");
  const skw_status status = skw_slab_write(slab);
  skw_span_end(observation->context);
  return status;
}

skw_status skw_model_column_end_pass(skw_observation *observation, bool last) {
  SKW_TRY(await_turn(observation));
  if (skw_rank_count(observation->division.all) == 1)
    return last ? skw_model_column_finish(observation) : SKW_OK;
  for (size_t i = 0; i < observation->input_count; i++) {
    skw_input *input = &observation->inputs[i];
    if (input->column_begun)
      SKW_TRY(skw_reader_pause_column(input->reader));
    input->column_begun = false;
  }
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
