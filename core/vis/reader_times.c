#include "vis/reader_times.h"

#include "runtime/memory.h"

static bool is_in_time_order(const skw_reader *reader, size_t groups) {
  for (size_t g = 0; g < groups; g++)
    for (size_t i = reader->starts[g] + 1; i < reader->starts[g + 1]; i++)
      if (reader->ordered_times[i] < reader->ordered_times[i - 1])
        return false;
  return true;
}

typedef struct entry {
  uint32_t place, group;
} entry;

/* Two counting sorts: all the rows by time, and then those by field and window. */
static void sort_by_time(skw_reader *reader, size_t groups, size_t *next, entry *sorted) {
  const size_t rows = reader->starts[groups];
  for (size_t i = 0; i < rows; i++)
    next[reader->ordered_times[i] + 1]++;
  for (size_t t = 0; t < reader->time_count; t++)
    next[t + 1] += next[t];
  for (size_t g = 0; g < groups; g++)
    for (size_t i = reader->starts[g]; i < reader->starts[g + 1]; i++)
      sorted[next[reader->ordered_times[i]]++] = (entry){(uint32_t)i, (uint32_t)g};
  for (size_t g = 0; g < groups; g++)
    next[g] = reader->starts[g];
  for (size_t i = 0; i < rows; i++)
    reader->by_time[next[sorted[i].group]++] = sorted[i].place;
}

static void find_fields(skw_reader *reader) {
  const size_t windows = reader->info->window_count;
  for (size_t field = 0; field < reader->info->field_count; field++)
    for (size_t i = reader->starts[field * windows]; i < reader->starts[(field + 1) * windows];
         i++) {
      skw_range *fields = &reader->fields_at[reader->ordered_times[i]];
      *fields = (skw_range){fields->end ? fields->first : field, field + 1};
    }
}

skw_status skw_reader_index_times(skw_reader *reader) {
  const size_t groups = reader->info->field_count * reader->info->window_count;
  skw_reader_release_times(reader);
  reader->starts = skw_allocate_zeroed(groups + 1, sizeof *reader->starts);
  reader->fields_at = skw_allocate_zeroed(reader->time_count, sizeof *reader->fields_at);
  if (!reader->starts || !reader->fields_at)
    return SKW_ERROR_MEMORY;
  for (size_t g = 0; g < groups; g++)
    reader->starts[g + 1] = reader->starts[g] + reader->row_counts[g];
  find_fields(reader);
  if (is_in_time_order(reader, groups))
    return SKW_OK;
  reader->by_time = skw_allocate(reader->starts[groups], sizeof *reader->by_time);
  entry *sorted = skw_allocate_zeroed(reader->starts[groups], sizeof *sorted);
  size_t *next = skw_allocate_zeroed(groups + reader->time_count + 1, sizeof *next);
  const bool allocated = reader->by_time && sorted && next;
  if (allocated)
    sort_by_time(reader, groups, next, sorted);
  skw_release(sorted);
  skw_release(next);
  return allocated ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_reader_release_times(skw_reader *reader) {
  skw_release(reader->starts);
  skw_release(reader->fields_at);
  skw_release(reader->by_time);
  reader->starts = NULL;
  reader->fields_at = NULL;
  reader->by_time = NULL;
}

skw_range skw_reader_fields_in(const skw_reader *reader, skw_range steps) {
  skw_range fields = {reader->info->field_count, 0};
  if (steps.first == 0 && steps.end >= reader->time_count)
    return (skw_range){0, fields.first};
  for (size_t t = steps.first; t < steps.end && t < reader->time_count; t++) {
    const skw_range own = reader->fields_at[t];
    fields.first = own.first < fields.first ? own.first : fields.first;
    fields.end = own.end > fields.end ? own.end : fields.end;
  }
  return fields.end ? fields : (skw_range){0, 0};
}

static size_t first_from(const skw_reader *reader, skw_range places, size_t step) {
  while (places.first < places.end) {
    const size_t middle = (places.first + places.end) / 2;
    if (reader->ordered_times[reader->by_time ? reader->by_time[middle] : middle] < step)
      places.first = middle + 1;
    else
      places.end = middle;
  }
  return places.first;
}

skw_range skw_reader_places_in(const skw_reader *reader, size_t field, size_t window,
                               skw_range steps) {
  const size_t *start = reader->starts + field * reader->info->window_count + window;
  const skw_range all = {start[0], start[1]};
  return (skw_range){first_from(reader, all, steps.first), first_from(reader, all, steps.end)};
}
