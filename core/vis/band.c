#include "vis/band.h"

#include <float.h>
#include <stdlib.h>

typedef struct channel {
  double frequency, width, slack;
  skw_window_map *map;
  uint32_t index; /* in its window */
  size_t *placed; /* how many of its window's channels have been mapped */
} channel;

/* The least of its width and the steps to its neighbours, since a width may be wrong or missing. */
static double room_of(const skw_window *window, uint32_t c) {
  const double *frequencies = window->frequencies;
  const double sizes[] = {window->widths[c], c ? frequencies[c] - frequencies[c - 1] : 0,
                          c + 1 < window->channels ? frequencies[c + 1] - frequencies[c] : 0};
  double least = INFINITY;
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    least = sizes[i] != 0 ? fmin(least, fabs(sizes[i])) : least;
  return least;
}

double skw_channel_slack(const skw_window *window, uint32_t c) {
  const double room = room_of(window, c), rounding = FLT_EPSILON * window->frequencies[c];
  return isinf(room) ? rounding : fmin(fmax(0.01 * room, rounding), 0.2 * room);
}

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
        list[*count + c] = (channel){window->frequencies[c],
                                     window->widths[c],
                                     skw_channel_slack(window, c),
                                     &input->maps[w],
                                     c,
                                     placed + *count};
      *count += window->channels;
    }
  }
  return SKW_OK;
}

static size_t merge(channel *list, size_t count, double *frequencies, double *widths) {
  qsort(list, count, sizeof *list, by_frequency);
  size_t merged = 0;
  for (const channel *next = list, *lowest = list; next < list + count; next++) {
    if (merged == 0 || next->frequency - lowest->frequency > fmin(next->slack, lowest->slack)) {
      lowest = next;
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

typedef struct gap {
  double width;
  size_t channel; /* the one above it */
} gap;

/* As in WSClean, the higher of two equal gaps comes first. */
static int by_width(const void *left, const void *right) {
  const gap *a = left, *b = right;
  if (a->width != b->width)
    return a->width > b->width ? -1 : 1;
  return (a->channel < b->channel) - (a->channel > b->channel);
}

static int by_channel(const void *left, const void *right) {
  const gap *a = left, *b = right;
  return (a->channel > b->channel) - (a->channel < b->channel);
}

static skw_status divide_at_gaps(const skw_observation *observation, skw_range whole, size_t parts,
                                 skw_output_channel *outputs) {
  const size_t count = skw_range_size(whole) - 1;
  gap *gaps = skw_allocate(count, sizeof *gaps);
  if (!gaps)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0, c = whole.first + 1; i < count; i++, c++)
    gaps[i] = (gap){observation->frequencies[c] - observation->frequencies[c - 1], c};
  qsort(gaps, count, sizeof *gaps, by_width);
  qsort(gaps, parts - 1, sizeof *gaps, by_channel);
  for (size_t k = 0; k < parts; k++)
    outputs[k] =
        skw_band_describe(observation, (skw_range){k ? gaps[k - 1].channel : whole.first,
                                                   k + 1 < parts ? gaps[k].channel : whole.end});
  skw_release(gaps);
  return SKW_OK;
}

skw_status skw_band_divide(const skw_observation *observation, skw_range whole, size_t parts,
                           skw_output_channel *outputs) {
  if (observation->selection.divides_at_gaps)
    return divide_at_gaps(observation, whole, parts, outputs);
  for (size_t k = 0; k < parts; k++)
    outputs[k] = skw_band_describe(observation, skw_range_part(whole, k, parts));
  return SKW_OK;
}
