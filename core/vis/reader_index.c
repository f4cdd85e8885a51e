#include "vis/reader_index.h"

#include <inttypes.h>
#include <stdlib.h>

#include "math/ordering.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { KEYS_AT_ONCE = 1 << 18 }; /* enough for a reader to share among its threads */

/* A run is consecutive rows with one time. */
typedef struct scan {
  skw_row_key *keys;
  uint32_t *groups; /* for each row, field * window_count + window */
  uint32_t *runs;   /* for each row */
  double *run_times;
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

static skw_status scan_keys(const skw_services *services, skw_reader *reader, uint64_t *counts,
                            scan *found) {
  const skw_set_info *info = reader->info;
  skw_row_key *keys = found->keys;
  for (uint64_t row = 0; row < info->rows; row++) {
    if (row % KEYS_AT_ONCE == 0) {
      const uint64_t left = info->rows - row;
      SKW_TRY(services->check_cancelled(services));
      SKW_TRY(
          reader->format->keys(reader->set, row, left < KEYS_AT_ONCE ? left : KEYS_AT_ONCE, keys));
    }
    const skw_row_key key = keys[row % KEYS_AT_ONCE];
    SKW_TRY(check_key(info, row, key));
    if (row == 0 || key.time != found->run_times[found->run_count - 1])
      found->run_times[found->run_count++] = key.time;
    found->runs[row] = (uint32_t)(found->run_count - 1);
    found->groups[row] = (uint32_t)((size_t)key.field * info->window_count + (size_t)key.window);
    counts[found->groups[row]]++;
  }
  return SKW_OK;
}

static skw_status list_times(skw_reader *reader, const scan *found) {
  double *times = skw_allocate(found->run_count, sizeof *times);
  reader->times = times;
  if (!times)
    return SKW_ERROR_MEMORY;
  for (size_t run = 0; run < found->run_count; run++)
    times[run] = found->run_times[run];
  qsort(times, found->run_count, sizeof *times, skw_compare_doubles);
  for (size_t run = 0; run < found->run_count; run++)
    if (run == 0 || times[run] != times[reader->time_count - 1])
      times[reader->time_count++] = times[run];
  return SKW_OK;
}

static skw_status order_rows(skw_reader *reader, const scan *found) {
  const skw_set_info *info = reader->info;
  const size_t groups = info->field_count * info->window_count;
  uint64_t *next = skw_allocate(groups, sizeof *next);
  if (!next)
    return SKW_ERROR_MEMORY;
  for (size_t group = 0; group < groups; group++)
    next[group] = group ? next[group - 1] + reader->row_counts[group - 1] : 0;
  const double *time = reader->times;
  for (uint64_t row = 0; row < info->rows; row++) {
    const double *wanted = &found->run_times[found->runs[row]];
    if (*time != *wanted)
      time = bsearch(wanted, reader->times, reader->time_count, sizeof *time, skw_compare_doubles);
    const uint64_t place = next[found->groups[row]]++;
    reader->ordered_rows[place] = row;
    reader->ordered_times[place] = (uint32_t)(time - reader->times);
  }
  skw_release(next);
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
  return order_rows(reader, found);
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
                .groups = skw_allocate(info->rows, sizeof *found.groups),
                .runs = skw_allocate(info->rows, sizeof *found.runs),
                .run_times = skw_allocate(info->rows, sizeof *found.run_times)};
  skw_status status = SKW_ERROR_MEMORY;
  if (counts && reader->ordered_rows && reader->ordered_times && found.keys && found.groups &&
      found.runs && found.run_times)
    status = build(services, reader, counts, &found);
  skw_release(found.keys);
  skw_release(found.groups);
  skw_release(found.runs);
  skw_release(found.run_times);
  return status;
}
