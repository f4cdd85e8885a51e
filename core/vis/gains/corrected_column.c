/* As after applycal, a new column starts as a copy of the data, and an old one keeps what it holds
 * outside the selection. FLAG is left alone, so a number without a usable gain is written as NaN.
 */
#include "vis/gains/corrected_column.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "vis/gains/correction.h"
#include "vis/model_column.h"

enum { CHUNK_ROWS = 1 << 17, NUMBER_BYTES = 2 * sizeof(skw_complex) + sizeof(float) };

typedef struct writing {
  skw_context *context;
  const skw_observation *observation;
  const skw_input *input;
  bool fresh; /* the column has nothing to keep */
  atomic_bool has_own_values;
  _Atomic uint64_t blanked;

  skw_chunk chunk;
  skw_range channels; /* those of the chunk that are selected, in ascending order of frequency */
  skw_correction *correction;
} writing;

typedef skw_status chunk_work(writing *state);

static const skw_window *window_of(const writing *state) {
  return &state->input->reader->info->windows[state->chunk.window];
}

static size_t row_bytes(const writing *state) {
  return skw_window_cell(window_of(state)) * NUMBER_BYTES;
}

/* Some rows of the chunk: their data, what the column is to hold, and room for weights. */
typedef struct piece {
  skw_chunk chunk;
  size_t count;
  skw_complex *data, *column;
  float *weights;
} piece;

static skw_status read_piece(const writing *state, skw_range rows, bool with_column, void *scratch,
                             piece *found) {
  const size_t count = skw_range_size(rows) * skw_window_cell(window_of(state));
  skw_complex *data = scratch;
  *found = (piece){state->chunk, count, data, data + count, (float *)(data + 2 * count)};
  found->chunk.rows = skw_range_size(rows);
  found->chunk.row_numbers += rows.first;
  const skw_rows read = {.struct_size = sizeof read,
                         .data = data,
                         .model = with_column ? found->column : NULL,
                         .data_column = state->input->data_column,
                         .model_column = SKW_CORRECTED_COLUMN};
  SKW_TRY(skw_reader_read(state->input->reader, &found->chunk, &read));
  if (!with_column)
    memcpy(found->column, data, count * sizeof *data);
  return SKW_OK;
}

/* Calls `visit` with each selected number of a piece. */
static inline void for_each_selected(const writing *state, const piece *own,
                                     void (*visit)(const piece *, size_t, uint64_t *),
                                     uint64_t *tally) {
  const skw_window *window = window_of(state);
  const uint32_t *order = state->input->maps[state->chunk.window].file_order;
  for (size_t row = 0; row < own->count; row += skw_window_cell(window))
    for (size_t c = state->channels.first; c < state->channels.end; c++)
      for (size_t i = 0; i < window->correlation_count; i++)
        visit(own, row + (order ? order[c] : c) * window->correlation_count + i, tally);
}

static void take_corrected(const piece *own, size_t i, uint64_t *blanked) {
  const bool blank = own->weights[i] == skw_drop_mark(SKW_DROP_NO_GAIN);
  own->column[i] = blank ? (skw_complex){NAN, NAN} : own->data[i];
  *blanked += blank;
}

static skw_status write_rows(void *user, skw_range rows, void *scratch) {
  writing *state = user;
  const bool keeps = !state->fresh && skw_range_size(state->channels) < window_of(state)->channels;
  piece own;
  SKW_TRY(read_piece(state, rows, keeps, scratch, &own));
  if (state->correction) {
    for (size_t i = 0; i < own.count; i++)
      own.weights[i] = 1;
    skw_correction_apply(state->correction, 0, rows,
                         &(skw_rows){.data = own.data, .weights = own.weights});
    uint64_t blanked = 0;
    for_each_selected(state, &own, take_corrected, &blanked);
    state->blanked += blanked;
  }
  return skw_reader_write_column(state->input->reader, &own.chunk, own.column);
}

static skw_status correct_chunk(writing *state, int32_t *stations, double *times) {
  const skw_rows names = {.struct_size = sizeof names, .stations = stations, .times = times};
  SKW_TRY(skw_reader_read(state->input->reader, &state->chunk, &names));
  SKW_TRY(skw_correction_create(state->observation, state->input, 1, &state->correction));
  skw_correction_add(state->correction, state->chunk.window, state->channels);
  const skw_status status = skw_correction_run(state->context, state->correction,
                                               (skw_row_names){state->chunk.rows, stations, times},
                                               row_bytes(state), write_rows, state);
  skw_correction_destroy(state->correction);
  state->correction = NULL;
  return status;
}

static skw_status share_chunk(writing *state, skw_rows_work *work) {
  return skw_share_rows(state->context, state->observation, (skw_range){0, state->chunk.rows},
                        row_bytes(state), work, state);
}

static skw_status write_chunk(writing *state) {
  if (skw_range_size(state->channels) == 0)
    return state->fresh ? share_chunk(state, write_rows) : SKW_OK;
  int32_t *stations = skw_allocate(state->chunk.rows, 2 * sizeof *stations);
  double *times = skw_allocate(state->chunk.rows, sizeof *times);
  const skw_status status =
      stations && times ? correct_chunk(state, stations, times) : SKW_ERROR_MEMORY;
  skw_release(stations);
  skw_release(times);
  return status;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it has the type of a visitor */
static void forget(const piece *own, size_t i, uint64_t *unused) {
  (void)unused;
  own->column[i] = (skw_complex){0, 0};
}

static skw_status inspect_rows(void *user, skw_range rows, void *scratch) {
  writing *state = user;
  piece own;
  SKW_TRY(read_piece(state, rows, true, scratch, &own));
  for_each_selected(state, &own, forget, NULL);
  for (size_t i = 0; i < own.count; i++) {
    const skw_complex held = own.column[i], raw = own.data[i];
    if ((held.re != 0 || held.im != 0) && (held.re != raw.re || held.im != raw.im) &&
        !isnan(raw.re + raw.im))
      state->has_own_values = true;
  }
  return SKW_OK;
}

static skw_status inspect_chunk(writing *state) {
  if (state->has_own_values || skw_range_size(state->channels) == window_of(state)->channels)
    return SKW_OK;
  return share_chunk(state, inspect_rows);
}

static skw_status for_each_chunk_in(writing *state, skw_range steps, bool selected,
                                    chunk_work *work) {
  const skw_input *input = state->input;
  if (steps.first >= steps.end)
    return SKW_OK;
  const skw_row_selection rows = {
      .first_time = steps.first, .end_time = steps.end, .max_rows = CHUNK_ROWS};
  skw_batches batches;
  skw_status status = skw_reader_batches(input->reader, &rows, &batches);
  for (size_t b = 0; status == SKW_OK && b < batches.count; b++)
    for (size_t c = 0; status == SKW_OK && c < batches.batches[b].chunk_count; c++) {
      state->chunk = batches.batches[b].chunks[c];
      state->channels =
          selected && input->fields[state->chunk.field]
              ? skw_input_channels(input, state->chunk.window, state->observation->whole.channels)
              : (skw_range){0, 0};
      if (!*input->reader->info->fields[state->chunk.field].problem)
        status = work(state);
    }
  skw_batches_release(&batches);
  return status;
}

static skw_status for_each_chunk(writing *state, chunk_work *work) {
  const size_t count = state->input->reader->time_count;
  skw_range steps = state->observation->whole.time_steps;
  steps =
      (skw_range){steps.first < count ? steps.first : count, steps.end < count ? steps.end : count};
  SKW_TRY(for_each_chunk_in(state, (skw_range){0, steps.first}, false, work));
  SKW_TRY(for_each_chunk_in(state, steps, true, work));
  return for_each_chunk_in(state, (skw_range){steps.end, count}, false, work);
}

/* A run that was stopped may have left the first copy unfinished. The column then has only zeros
 * and data outside the selection. */
static skw_status find_whether_fresh(writing *state) {
  const skw_column *column = skw_reader_column(state->input->reader, SKW_CORRECTED_COLUMN);
  state->fresh = !column;
  if (!column || !column->incomplete)
    return SKW_OK;
  SKW_TRY(for_each_chunk(state, inspect_chunk));
  state->fresh = !state->has_own_values;
  return SKW_OK;
}

static skw_status write_input(writing *state) {
  skw_reader *reader = state->input->reader;
  SKW_TRY(find_whether_fresh(state));
  SKW_TRY(state->fresh ? skw_reader_limit_column(reader, NULL)
                       : skw_column_limit(state->observation, state->input, true));
  SKW_TRY(skw_reader_begin_column(reader, SKW_CORRECTED_COLUMN));
  SKW_TRY(for_each_chunk(state, write_chunk));
  SKW_TRY(skw_reader_check_unchanged(reader));
  SKW_TRY(skw_reader_end_column(reader));
  skw_log(state->context, SKW_LOG_INFO, "Filled   %s of %s", SKW_CORRECTED_COLUMN, reader->path);
  if (state->blanked > 0)
    skw_log(state->context, SKW_LOG_WARNING,
            "%s: %" PRIu64 " values of %s have a flagged or missing gain, and are NaN; FLAG is "
            "unchanged",
            reader->path, (uint64_t)state->blanked, SKW_CORRECTED_COLUMN);
  return SKW_OK;
}

skw_status skw_corrected_column_write(skw_context *context, skw_observation *observation) {
  if (skw_rank(observation->division.all) != 0)
    return SKW_OK;
  for (size_t i = 0; i < observation->input_count; i++)
    SKW_TRY(write_input(&(writing){
        .context = context, .observation = observation, .input = &observation->inputs[i]}));
  return SKW_OK;
}
