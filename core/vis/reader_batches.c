/* Cutting the selected rows into batches of chunks. */
#include <stdlib.h>

#include "runtime/error.h"
#include "runtime/memory.h"
#include "vis/reader_times.h"

/* The rows of one window that are still to be placed. */
typedef struct queue {
  const uint64_t *rows;
  const uint32_t *times;
  size_t left;
} queue;

/* Of one window's selected rows, counted field by field. */
typedef struct share {
  skw_range wanted;
  size_t passed; /* how many the earlier fields have */
} share;

typedef struct cutter {
  const skw_reader *reader;
  const skw_row_selection *selection;
  skw_batches *batches; /* only counted while it has no arrays */
  size_t chunk_count;
  queue *queues; /* [window_count] */
  skw_range steps, fields;
  /* Beside batches->row_numbers, where the wanted times do not lie together in the file. */
  uint32_t *selected_times;
  size_t selected;
  share *shares; /* [window_count] */
} cutter;

static int by_place(const void *left, const void *right) {
  const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

static skw_range places_of(const cutter *cut, size_t field, size_t window) {
  const skw_row_selection *selection = cut->selection;
  const bool wanted = (!selection->fields || selection->fields[field]) &&
                      (!selection->windows || selection->windows[window]);
  return wanted ? skw_reader_places_in(cut->reader, field, window, cut->steps) : (skw_range){0, 0};
}

static queue selected_rows(cutter *cut, size_t field, size_t window) {
  const skw_reader *reader = cut->reader;
  const skw_range places = places_of(cut, field, window);
  const size_t count = skw_range_size(places);
  if (!cut->selected_times)
    return (queue){reader->ordered_rows + places.first, reader->ordered_times + places.first,
                   count};
  uint64_t *rows = cut->batches->row_numbers + cut->selected;
  uint32_t *times = cut->selected_times + cut->selected;
  cut->selected += count;
  for (size_t i = 0; i < count; i++)
    times[i] = reader->by_time[places.first + i];
  qsort(times, count, sizeof *times, by_place); /* a chunk's rows ascend */
  for (size_t i = 0; i < count; i++) {
    rows[i] = reader->ordered_rows[times[i]];
    times[i] = reader->ordered_times[times[i]];
  }
  return (queue){rows, times, count};
}

static size_t count_before(size_t position, size_t start, size_t count) {
  return position <= start ? 0 : position - start < count ? position - start : count;
}

static void keep_wanted_part(share *own, queue *from) {
  const size_t first = count_before(own->wanted.first, own->passed, from->left);
  const size_t end = count_before(own->wanted.end, own->passed, from->left);
  own->passed += from->left;
  *from = (queue){from->rows + first, from->times + first, end - first};
}

/* Where some windows lack rows, cutting between time steps keeps the other steps aligned. */
static int should_cut_by_time(const queue *queues, size_t count) {
  size_t length = 0;
  int uneven = 0;
  for (size_t w = 0; w < count; w++) {
    uneven |= length && queues[w].left && queues[w].left != length;
    length = queues[w].left ? queues[w].left : length;
  }
  for (size_t w = 0; uneven && w < count; w++)
    for (size_t i = 1; i < queues[w].left; i++)
      if (queues[w].times[i] < queues[w].times[i - 1])
        return 0;
  return uneven;
}

/* The first time that the next batch leaves out. */
static uint32_t end_of_batch(const queue *queues, size_t count, size_t max_rows) {
  uint32_t start = UINT32_MAX, end = UINT32_MAX;
  for (size_t w = 0; w < count; w++) {
    if (queues[w].left > 0 && queues[w].times[0] < start)
      start = queues[w].times[0];
    if (queues[w].left > max_rows && queues[w].times[max_rows] < end)
      end = queues[w].times[max_rows];
  }
  return end == start ? start + 1 : end;
}

/* Returns 0 once the queues are empty. */
static int cut_batch(cutter *cut, uint32_t field, int by_time) {
  const size_t windows = cut->reader->info->window_count, most = cut->selection->max_rows;
  const uint32_t end = by_time ? end_of_batch(cut->queues, windows, most) : UINT32_MAX;
  const size_t first_chunk = cut->chunk_count;
  skw_batches *batches = cut->batches;
  for (uint32_t w = 0; w < windows; w++) {
    queue *from = &cut->queues[w];
    size_t rows = from->left < most ? from->left : most;
    while (rows > 0 && from->times[rows - 1] >= end)
      rows--;
    if (rows == 0)
      continue;
    if (batches->chunks)
      batches->chunks[cut->chunk_count] = (skw_chunk){w, field, rows, from->rows};
    cut->chunk_count++;
    batches->rows += rows;
    *from = (queue){from->rows + rows, from->times + rows, from->left - rows};
  }
  if (cut->chunk_count == first_chunk)
    return 0;
  if (batches->chunks)
    batches->batches[batches->count] =
        (skw_batch){cut->chunk_count - first_chunk, batches->chunks + first_chunk};
  batches->count++;
  return 1;
}

static void cut_all(cutter *cut) {
  const size_t windows = cut->reader->info->window_count;
  cut->selected = cut->chunk_count = cut->batches->count = cut->batches->rows = 0;
  for (size_t w = 0; w < windows; w++)
    cut->shares[w].passed = 0;
  for (uint32_t field = (uint32_t)cut->fields.first; field < cut->fields.end; field++) {
    for (size_t w = 0; w < windows; w++) {
      cut->queues[w] = selected_rows(cut, field, w);
      keep_wanted_part(&cut->shares[w], &cut->queues[w]);
    }
    const int by_time = should_cut_by_time(cut->queues, windows);
    while (cut_batch(cut, field, by_time))
      continue;
  }
}

static skw_status count_and_fill(cutter *cut) {
  const skw_reader *reader = cut->reader;
  const skw_row_selection *selection = cut->selection;
  skw_batches *batches = cut->batches;
  size_t selected = 0;
  /* Each window is divided by itself, since ranks may read different windows together. */
  for (size_t w = 0; w < reader->info->window_count; w++) {
    skw_range rows = {0, 0};
    for (size_t field = cut->fields.first; field < cut->fields.end; field++)
      rows.end += skw_range_size(places_of(cut, field, w));
    cut->shares[w].wanted =
        selection->parts > 1 ? skw_range_part(rows, selection->part, selection->parts) : rows;
    selected += rows.end;
  }
  if (reader->by_time && (cut->steps.first > 0 || cut->steps.end < reader->time_count)) {
    batches->row_numbers = skw_allocate(selected, sizeof *batches->row_numbers);
    cut->selected_times = skw_allocate(selected, sizeof *cut->selected_times);
    if (!batches->row_numbers || !cut->selected_times)
      return SKW_ERROR_MEMORY;
  }
  cut_all(cut);
  batches->batches = skw_allocate(batches->count, sizeof *batches->batches);
  batches->chunks = skw_allocate(cut->chunk_count, sizeof *batches->chunks);
  if (!batches->batches || !batches->chunks)
    return SKW_ERROR_MEMORY;
  cut_all(cut);
  return SKW_OK;
}

skw_status skw_reader_batches(const skw_reader *reader, const skw_row_selection *selection,
                              skw_batches *batches) {
  *batches = (skw_batches){0};
  if (selection->max_rows == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s: a chunk must have room for a row", reader->path);
  cutter cut = {.reader = reader, .selection = selection, .batches = batches};
  cut.steps = (skw_range){selection->first_time,
                          selection->end_time ? selection->end_time : reader->time_count};
  cut.fields = skw_reader_fields_in(reader, cut.steps);
  cut.queues = skw_allocate(reader->info->window_count, sizeof *cut.queues);
  cut.shares = skw_allocate(reader->info->window_count, sizeof *cut.shares);
  const skw_status status = cut.queues && cut.shares ? count_and_fill(&cut) : SKW_ERROR_MEMORY;
  skw_release(cut.queues);
  skw_release(cut.shares);
  skw_release(cut.selected_times);
  if (status != SKW_OK)
    skw_batches_release(batches);
  return status;
}

void skw_batches_release(skw_batches *batches) {
  skw_release(batches->batches);
  skw_release(batches->chunks);
  skw_release(batches->row_numbers);
  *batches = (skw_batches){0};
}
