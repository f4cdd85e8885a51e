/* Between the cells of a joined window and those of the file's own windows. */
#include <stdlib.h>

#include "runtime/memory.h"
#include "vis/hands.h"

/* A row of the file, and the row of the chunk that it is a part of. */
typedef struct place {
  struct skw_hand hand;
  size_t row;
} place;

typedef struct exchange {
  const skw_reader *reader;
  const skw_chunk *joined;
  size_t count;
  place *places; /* by window, and then by row */
  uint64_t *row_numbers;
  skw_rows own; /* arrays for the rows of one window */
} exchange;

static int by_window_and_row(const void *left, const void *right) {
  const struct skw_hand a = ((const place *)left)->hand, b = ((const place *)right)->hand;
  if (a.window != b.window)
    return a.window < b.window ? -1 : 1;
  return (a.row > b.row) - (a.row < b.row);
}

static void *allocate_if(const void *wanted, size_t count, size_t size, bool *failed) {
  void *array = wanted ? skw_allocate(count, size) : NULL;
  *failed |= wanted && !array;
  return array;
}

/* End it whether or not this succeeds. It gets the arrays that `like` has, and row flags. */
static skw_status begin(exchange *state, const skw_rows *like) {
  const size_t rows = state->joined->rows;
  const size_t items = rows * skw_window_cell(&state->reader->info->windows[state->joined->window]);
  bool failed = false;
  skw_rows *own = &state->own;
  *own = *like;
  own->uvw = allocate_if(like->uvw, rows, 3 * sizeof *own->uvw, &failed);
  own->times = allocate_if(like->times, rows, sizeof *own->times, &failed);
  own->stations = allocate_if(like->stations, rows, 2 * sizeof *own->stations, &failed);
  own->flags = allocate_if(like->flags, items, 1, &failed);
  own->weights = allocate_if(like->weights, items, sizeof *own->weights, &failed);
  own->data = allocate_if(like->data, items, sizeof *own->data, &failed);
  own->model = allocate_if(like->model, items, sizeof *own->model, &failed);
  own->row_flags = skw_allocate(rows, 1);
  state->places = skw_allocate(rows, SKW_MAX_CORRELATIONS * sizeof *state->places);
  state->row_numbers = skw_allocate(rows, sizeof *state->row_numbers);
  if (failed || !own->row_flags || !state->places || !state->row_numbers)
    return SKW_ERROR_MEMORY;
  for (size_t r = 0; r < rows; r++) {
    const skw_joined_row *row = &state->reader->hands->rows[state->joined->row_numbers[r]];
    for (uint32_t h = 0; h < row->count; h++)
      state->places[state->count++] = (place){row->hands[h], r};
  }
  qsort(state->places, state->count, sizeof *state->places, by_window_and_row);
  return SKW_OK;
}

static void end(exchange *state) {
  const skw_rows *own = &state->own;
  void *arrays[] = {own->uvw,  own->times, own->stations,  own->flags,    own->weights,
                    own->data, own->model, own->row_flags, state->places, state->row_numbers};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    skw_release(arrays[i]);
}

/* The rows of the window whose places start at `first`. */
static skw_chunk chunk_from(exchange *state, size_t first) {
  skw_chunk chunk = {state->places[first].hand.window, state->joined->field, 0, state->row_numbers};
  for (size_t p = first; p < state->count && state->places[p].hand.window == chunk.window; p++)
    state->row_numbers[chunk.rows++] = state->places[p].hand.row;
  return chunk;
}

/* One correlation of one row: where its channels are in a file's cells, and in the joined ones. */
typedef struct strand {
  size_t channels;
  ptrdiff_t own, own_step, joined, joined_step;
} strand;

static strand strand_of(const exchange *state, const place *at, size_t own_row,
                        uint32_t correlation) {
  const skw_window *own = &state->reader->given_info->windows[at->hand.window];
  const skw_window *joined = &state->reader->info->windows[state->joined->window];
  const bool reversed = state->reader->hands->members[at->hand.window].reversed;
  const ptrdiff_t step = joined->correlation_count;
  size_t first = at->row * skw_window_cell(joined);
  for (size_t i = 0; joined->correlations[i] != own->correlations[correlation]; i++)
    first++;
  return (strand){own->channels, (ptrdiff_t)(own_row * skw_window_cell(own) + correlation),
                  own->correlation_count,
                  (ptrdiff_t)first + (reversed ? step * (own->channels - 1) : 0),
                  reversed ? -step : step};
}

static void take_strand(strand s, const skw_rows *own, bool row_flagged, const skw_rows *rows) {
  for (size_t c = 0; c < s.channels; c++, s.own += s.own_step, s.joined += s.joined_step) {
    if (rows->flags)
      rows->flags[s.joined] = own->flags[s.own] || row_flagged;
    if (rows->weights)
      rows->weights[s.joined] = own->weights[s.own];
    if (rows->data)
      rows->data[s.joined] = own->data[s.own];
    if (rows->model)
      rows->model[s.joined] = own->model[s.own];
  }
}

/* A row takes the coordinates of its first part that is not flagged, and is flagged if all are. */
static void take_row(const exchange *state, const place *at, size_t r, uint8_t *row_flags,
                     const skw_rows *rows) {
  const skw_rows *own = &state->own;
  if (row_flags[at->row]) {
    row_flags[at->row] = own->row_flags[r];
    if (rows->uvw)
      memcpy(rows->uvw + 3 * at->row, own->uvw + 3 * r, 3 * sizeof *own->uvw);
    if (rows->times)
      rows->times[at->row] = own->times[r];
    if (rows->stations)
      memcpy(rows->stations + 2 * at->row, own->stations + 2 * r, 2 * sizeof *own->stations);
  }
  if (!rows->flags && !rows->weights && !rows->data && !rows->model)
    return;
  for (uint32_t i = 0; i < state->reader->given_info->windows[at->hand.window].correlation_count;
       i++)
    take_strand(strand_of(state, at, r, i), own, own->row_flags[r], rows);
}

static void make_absent(size_t items, const skw_rows *rows) {
  if (rows->flags)
    memset(rows->flags, SKW_FLAG_ABSENT, items);
  if (rows->weights)
    memset(rows->weights, 0, items * sizeof *rows->weights);
  if (rows->data)
    memset(rows->data, 0, items * sizeof *rows->data);
  if (rows->model)
    memset(rows->model, 0, items * sizeof *rows->model);
}

static skw_status read_windows(exchange *state, uint8_t *row_flags, const skw_rows *rows) {
  const skw_reader *reader = state->reader;
  const skw_chunk *joined = state->joined;
  SKW_TRY(begin(state, rows));
  memset(row_flags, 1, joined->rows);
  make_absent(joined->rows * skw_window_cell(&reader->info->windows[joined->window]), rows);
  for (size_t first = 0; first < state->count;) {
    const skw_chunk chunk = chunk_from(state, first);
    SKW_TRY(reader->format->read(reader->set, &chunk, &state->own));
    for (size_t r = 0; r < chunk.rows; r++)
      take_row(state, &state->places[first++], r, row_flags, rows);
  }
  return SKW_OK;
}

skw_status skw_hands_read(const skw_reader *reader, const skw_chunk *chunk, const skw_rows *rows) {
  exchange state = {.reader = reader, .joined = chunk};
  uint8_t *spare = rows->row_flags ? NULL : skw_allocate(chunk->rows, 1);
  uint8_t *row_flags = rows->row_flags ? rows->row_flags : spare;
  const skw_status status = row_flags ? read_windows(&state, row_flags, rows) : SKW_ERROR_MEMORY;
  skw_release(spare);
  end(&state);
  return status;
}

static skw_status write_windows(exchange *state, const skw_complex *cells) {
  const skw_reader *reader = state->reader;
  SKW_TRY(begin(state, &(skw_rows){.model = (skw_complex *)cells}));
  for (size_t first = 0; first < state->count;) {
    const skw_chunk chunk = chunk_from(state, first);
    const uint32_t correlations = reader->given_info->windows[chunk.window].correlation_count;
    for (size_t r = 0; r < chunk.rows; r++, first++)
      for (uint32_t i = 0; i < correlations; i++) {
        strand s = strand_of(state, &state->places[first], r, i);
        for (size_t c = 0; c < s.channels; c++, s.own += s.own_step, s.joined += s.joined_step)
          state->own.model[s.own] = cells[s.joined];
      }
    SKW_TRY(reader->format->write_column(reader->set, &chunk, state->own.model));
  }
  return SKW_OK;
}

skw_status skw_hands_write(const skw_reader *reader, const skw_chunk *chunk,
                           const skw_complex *cells) {
  exchange state = {.reader = reader, .joined = chunk};
  const skw_status status = write_windows(&state, cells);
  end(&state);
  return status;
}
