#include "vis/reader_index.h"

#include <inttypes.h>
#include <stdlib.h>

#include "math/ordering.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { KEYS_AT_ONCE = 1 << 18 }; /* enough for a reader to share among its threads */

/* Consecutive rows with one key. */
typedef struct run {
  double time;
  uint32_t first, rows;
  uint32_t group; /* field * window_count + window */
  uint32_t place; /* of its first row, among the group's */
} run;

typedef struct scan {
  skw_row_key *keys;
  run *runs;
  size_t run_count;
} scan;

static skw_status check_key(const skw_set_info *info, uint64_t row, skw_row_key key) {
  if ((size_t)key.field >= info->field_count)
    return skw_fail(SKW_ERROR_INPUT, "row %" PRIu64 " is in field %d, which the file does not list",
                    row, key.field);
  if ((size_t)key.window >= info->window_count)
    return skw_fail(SKW_ERROR_INPUT,
                    "row %" PRIu64 " is in window %d, which the file does not list", row,
                    key.window);
  if (!isfinite(key.time))
    return skw_fail(SKW_ERROR_INPUT, "the time of row %" PRIu64 " is not a number", row);
  return SKW_OK;
}

static skw_status add_keys(const skw_set_info *info, uint64_t first, size_t count, uint64_t *counts,
                           scan *found) {
  const skw_row_key *keys = found->keys;
  for (size_t i = 0, end = 0; i < count; i = end) {
    const skw_row_key key = keys[i];
    SKW_TRY(check_key(info, first + i, key));
    for (end = i + 1; end < count && keys[end].time == key.time && keys[end].field == key.field &&
                      keys[end].window == key.window;)
      end++;
    const size_t group = (size_t)key.field * info->window_count + (size_t)key.window;
    found->runs[found->run_count++] = (run){key.time, (uint32_t)(first + i), (uint32_t)(end - i),
                                            (uint32_t)group, (uint32_t)counts[group]};
    counts[group] += end - i;
  }
  return SKW_OK;
}

static skw_status scan_keys(const skw_services *services, skw_reader *reader, uint64_t *counts,
                            scan *found) {
  const uint64_t rows = reader->info->rows;
  for (uint64_t row = 0; row < rows; row += KEYS_AT_ONCE) {
    const size_t count = rows - row < KEYS_AT_ONCE ? rows - row : KEYS_AT_ONCE;
    SKW_TRY(services->check_cancelled(services));
    SKW_TRY(reader->format->keys(reader->set, row, count, found->keys));
    SKW_TRY(add_keys(reader->info, row, count, counts, found));
  }
  return SKW_OK;
}

static bool starts_a_time(const scan *found, size_t r) {
  return r == 0 || found->runs[r].time != found->runs[r - 1].time;
}

static skw_status list_times(skw_reader *reader, const scan *found) {
  size_t count = 0;
  for (size_t r = 0; r < found->run_count; r++)
    count += starts_a_time(found, r);
  double *times = skw_allocate(count, sizeof *times);
  reader->times = times;
  if (!times)
    return SKW_ERROR_MEMORY;
  for (size_t r = 0, i = 0; r < found->run_count; r++)
    if (starts_a_time(found, r))
      times[i++] = found->runs[r].time;
  qsort(times, count, sizeof *times, skw_compare_doubles);
  for (size_t i = 0; i < count; i++)
    if (i == 0 || times[i] != times[reader->time_count - 1])
      times[reader->time_count++] = times[i];
  return SKW_OK;
}

static skw_status order_rows(int threads, skw_reader *reader, const scan *found) {
  const skw_set_info *info = reader->info;
  const size_t groups = info->field_count * info->window_count;
  uint64_t *starts = skw_allocate(groups, sizeof *starts);
  if (!starts)
    return SKW_ERROR_MEMORY;
  for (size_t group = 0; group < groups; group++)
    starts[group] = group ? starts[group - 1] + reader->row_counts[group - 1] : 0;
#pragma omp parallel for num_threads(threads) if (info->rows > KEYS_AT_ONCE)
  for (size_t r = 0; r < found->run_count; r++) {
    const run *own = &found->runs[r];
    const size_t step = skw_count_up_to(reader->times, reader->time_count, own->time) - 1;
    for (uint64_t i = 0, place = starts[own->group] + own->place; i < own->rows; i++, place++) {
      reader->ordered_rows[place] = own->first + i;
      reader->ordered_times[place] = (uint32_t)step;
    }
  }
  skw_release(starts);
  return SKW_OK;
}

static skw_status check_fields(const skw_reader *reader) {
  const skw_set_info *info = reader->info;
  for (size_t f = 0; f < info->field_count; f++) {
    const skw_field *field = &info->fields[f];
    const int on_sky = isfinite(field->ra) && fabs(field->dec) <= M_PI_2 + 1e-6;
    if (!on_sky && !field->problem[0] && skw_reader_field_rows(reader, f) > 0)
      return skw_fail(SKW_ERROR_INPUT, "the phase centre of field %zu is not a direction", f);
  }
  return SKW_OK;
}

static skw_status build(const skw_services *services, skw_reader *reader, uint64_t *counts,
                        scan *found) {
  SKW_TRY(scan_keys(services, reader, counts, found));
  SKW_TRY(check_fields(reader));
  SKW_TRY(list_times(reader, found));
  return order_rows(services->threads, reader, found);
}

skw_status skw_reader_index(const skw_services *services, skw_reader *reader) {
  const skw_set_info *info = reader->info;
  if (info->rows == 0)
    return skw_fail(SKW_ERROR_INPUT, "it has no rows");
  if (info->rows > UINT32_MAX || info->field_count * info->window_count > UINT32_MAX)
    return skw_fail(SKW_ERROR_INPUT, "it has %" PRIu64 " rows; the limit for one file is %u",
                    info->rows, UINT32_MAX);
  uint64_t *counts = skw_allocate_zeroed(info->field_count * info->window_count, sizeof *counts);
  reader->row_counts = counts;
  reader->ordered_rows = skw_allocate(info->rows, sizeof *reader->ordered_rows);
  reader->ordered_times = skw_allocate(info->rows, sizeof *reader->ordered_times);
  scan found = {.keys = skw_allocate(info->rows < KEYS_AT_ONCE ? info->rows : KEYS_AT_ONCE,
                                     sizeof *found.keys),
                .runs = skw_allocate(info->rows, sizeof *found.runs)};
  skw_status status = SKW_ERROR_MEMORY;
  if (counts && reader->ordered_rows && reader->ordered_times && found.keys && found.runs)
    status = build(services, reader, counts, &found);
  skw_release(found.keys);
  skw_release(found.runs);
  return status;
}
