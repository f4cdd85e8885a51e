#include "vis/band.h"

#include <stdlib.h>

typedef struct channel {
  double frequency, width;
  skw_window_map *map;
  uint32_t index; /* in its window */
  size_t *placed; /* how many of its window's channels have been mapped */
} channel;

static int by_frequency(const void *left, const void *right) {
  const channel *a = left, *b = right;
  if (a->frequency != b->frequency)
    return a->frequency < b->frequency ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

static bool is_ascending(const skw_window *window) {
  for (uint32_t c = 1; c < window->channels; c++)
    if (window->frequencies[c] < window->frequencies[c - 1])
      return false;
  return true;
}

static skw_status allocate_map(const skw_window *window, skw_window_map *map) {
  map->merged = skw_allocate(window->channels, sizeof *map->merged);
  if (!map->merged || is_ascending(window))
    return map->merged ? SKW_OK : SKW_ERROR_MEMORY;
  map->file_order = skw_allocate(window->channels, sizeof *map->file_order);
  return map->file_order ? SKW_OK : SKW_ERROR_MEMORY;
}

/* Lists the channels of the windows in use; or, without a list, just counts them. */
static skw_status list_channels(const skw_observation *observation, channel *list, size_t *placed,
                                size_t *count) {
  *count = 0;
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_input *input = &observation->inputs[i];
    for (size_t w = 0; w < input->reader->info->window_count; w++) {
      const skw_window *window = &input->reader->info->windows[w];
      if (!input->windows[w])
        continue;
      if (list)
        SKW_TRY(allocate_map(window, &input->maps[w]));
      for (uint32_t c = 0; list && c < window->channels; c++)
        list[*count + c] = (channel){window->frequencies[c], window->widths[c], &input->maps[w], c,
                                     placed + *count};
      *count += window->channels;
    }
  }
  return SKW_OK;
}

static size_t merge(channel *list, size_t count, double *frequencies, double *widths) {
  qsort(list, count, sizeof *list, by_frequency);
  size_t merged = 0;
  for (const channel *next = list; next < list + count; next++) {
    if (merged == 0 || next->frequency != frequencies[merged - 1]) {
      frequencies[merged] = next->frequency;
      widths[merged++] = next->width;
    }
    const size_t position = (*next->placed)++;
    next->map->merged[position] = (uint32_t)(merged - 1);
    if (next->map->file_order)
      next->map->file_order[position] = next->index;
  }
  return merged;
}

skw_status skw_band_merge(skw_observation *observation) {
  size_t count = 0;
  SKW_TRY(list_channels(observation, NULL, NULL, &count));
  channel *list = skw_allocate(count, sizeof *list);
  size_t *placed = skw_allocate_zeroed(count, sizeof *placed);
  double *frequencies = skw_allocate(count, sizeof *frequencies);
  double *widths = skw_allocate(count, sizeof *widths);
  observation->frequencies = frequencies;
  observation->widths = widths;
  const skw_status status = list && placed && frequencies && widths
                                ? list_channels(observation, list, placed, &count)
                                : SKW_ERROR_MEMORY;
  if (status == SKW_OK)
    observation->channel_count = merge(list, count, frequencies, widths);
  skw_release(placed);
  skw_release(list);
  return status;
}

skw_output_channel skw_band_describe(const skw_observation *observation, skw_range channels) {
  const size_t first = channels.first, last = channels.end - 1;
  const double low = observation->frequencies[first] - observation->widths[first] / 2;
  const double high = observation->frequencies[last] + observation->widths[last] / 2;
  return (skw_output_channel){channels, (low + high) / 2, high - low};
}
