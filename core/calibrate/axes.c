#include "calibrate/axes.h"

#include <stdlib.h>

#include "math/ordering.h"

static size_t index_of(const skw_gain_axes *axes, const char *name) {
  size_t index = 0;
  while (index < axes->antenna_count && strcmp(axes->antennas[index], name) != 0)
    index++;
  return index;
}

static skw_status add_antennas(skw_gain_axes *axes, const skw_reader *reader, uint32_t **map) {
  const skw_set_info *info = reader->info;
  if (info->station_count < 3)
    return skw_fail(SKW_ERROR_INPUT, "%s lists %zu antennas, and -selfcal needs at least 3",
                    reader->path, info->station_count);
  if (!(*map = skw_allocate(info->station_count, sizeof **map)))
    return SKW_ERROR_MEMORY;
  for (size_t s = 0; s < info->station_count; s++) {
    const char *name = info->stations[s].name;
    const size_t index = index_of(axes, name);
    /* Files fill the gaps in their numbering with stations that have no name. */
    for (size_t earlier = 0; *name && earlier < s; earlier++)
      if ((*map)[earlier] == index)
        return skw_fail(SKW_ERROR_INPUT,
                        "%s: antennas %zu and %zu are both named '%s', and gains go by name",
                        reader->path, earlier, s, name);
    (*map)[s] = *name ? (uint32_t)index : UINT32_MAX;
    if (*name && index == axes->antenna_count)
      memcpy(axes->antennas[axes->antenna_count++], name, SKW_NAME_SIZE);
  }
  return SKW_OK;
}

static void add_times(skw_gain_axes *axes, const skw_input *input, skw_extent whole) {
  const skw_reader *reader = input->reader;
  for (size_t t = whole.time_steps.first; t < whole.time_steps.end && t < reader->time_count; t++) {
    bool has_rows = false;
    for (size_t w = 0; !has_rows && w < reader->info->window_count; w++)
      has_rows = skw_input_reaches(input, w, whole.channels) &&
                 skw_input_rows(input, w, (skw_range){t, t + 1}) > 0;
    if (has_rows)
      axes->times[axes->step_count++] = reader->times[t];
  }
}

static void merge_times(skw_gain_axes *axes) {
  qsort(axes->times, axes->step_count, sizeof *axes->times, skw_compare_doubles);
  size_t kept = 0;
  for (size_t t = 0; t < axes->step_count; t++)
    if (kept == 0 || axes->times[t] - axes->times[kept - 1] >= axes->slack)
      axes->times[kept++] = axes->times[t];
  axes->step_count = kept;
}

static bool has_two_hands(const skw_input *input) {
  for (size_t w = 0; w < input->reader->info->window_count; w++) {
    const skw_recipe *recipe = input->maps[w].formulas[0].terms;
    if (recipe->first != recipe->second)
      return true;
  }
  return false;
}

skw_status skw_gain_axes_create(const skw_observation *observation, bool wanted_apart,
                                skw_gain_axes *axes) {
  size_t stations = 0, times = 0;
  double integration = INFINITY;
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_reader *reader = observation->inputs[i].reader;
    stations += reader->info->station_count;
    times += reader->time_count;
    integration = fmin(integration, reader->info->integration);
  }
  *axes = (skw_gain_axes){.feeds = 1,
                          .times = skw_allocate(times, sizeof *axes->times),
                          .slack = fmax(0.05 * integration, 1e-4),
                          .antennas = skw_allocate(stations, sizeof *axes->antennas),
                          .antenna_of =
                              skw_allocate_zeroed(observation->input_count, sizeof(uint32_t *))};
  if (!axes->times || !axes->antennas || !axes->antenna_of)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_input *input = &observation->inputs[i];
    SKW_TRY(add_antennas(axes, input->reader, &axes->antenna_of[axes->input_count++]));
    add_times(axes, input, observation->whole);
    axes->feeds = wanted_apart && has_two_hands(input) ? 2 : axes->feeds;
  }
  merge_times(axes);
  if (axes->antenna_count < 3)
    return skw_fail(SKW_ERROR_INPUT, "%s: its antennas have no names, and gains go by name",
                    observation->inputs->reader->path);
  return SKW_OK;
}

void skw_gain_axes_release(skw_gain_axes *axes) {
  for (size_t i = 0; i < axes->input_count; i++)
    skw_release(axes->antenna_of[i]);
  skw_release(axes->antenna_of);
  skw_release(axes->antennas);
  skw_release(axes->times);
  *axes = (skw_gain_axes){0};
}

skw_status skw_gain_axes_find(const skw_gain_axes *axes, const skw_observation *observation,
                              const char *antenna, size_t *index) {
  const skw_reader *reader = observation->inputs->reader;
  char *end = NULL;
  const unsigned long number = strtoul(antenna, &end, 10);
  *index = index_of(axes, antenna);
  if (*index == axes->antenna_count && end > antenna && !*end &&
      number < reader->info->station_count)
    *index = axes->antenna_of[0][number];
  if (*index < axes->antenna_count)
    return SKW_OK;
  return skw_fail(SKW_ERROR_ARGUMENT, "%s has no antenna '%s'; its names run from %s to %s",
                  reader->path, antenna, axes->antennas[0],
                  axes->antennas[axes->antenna_count - 1]);
}

static uint32_t step_at(const skw_gain_axes *axes, double time) {
  const size_t count = skw_count_up_to(axes->times, axes->step_count, time);
  return (uint32_t)(count > 0 ? count - 1 : 0);
}

bool skw_gain_axes_place(const skw_gain_axes *axes, const skw_slab *slab, size_t row,
                         skw_row_place *place) {
  const uint32_t *antenna_of = axes->antenna_of[slab->input - slab->observation->inputs];
  const size_t listed = slab->input->reader->info->station_count;
  const size_t first = (size_t)slab->stations[2 * row],
               second = (size_t)slab->stations[2 * row + 1];
  if (first >= listed || second >= listed || antenna_of[first] == UINT32_MAX ||
      antenna_of[second] == UINT32_MAX)
    return false;
  *place = (skw_row_place){step_at(axes, slab->times[row]), antenna_of[first], antenna_of[second]};
  return true;
}
