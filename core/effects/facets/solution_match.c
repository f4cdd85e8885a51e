#include "effects/facets/solution_match.h"

#include "io/text.h"
#include "math/ordering.h"

enum { NAMES_SHOWN = 8 };

static skw_status find_directions(const skw_observation *observation, const skw_facet_map *map,
                                  const skw_held_table *held, size_t *nearest) {
  const skw_gain_term *term = held->table.terms;
  for (size_t f = 0; f < map->count; f++) {
    const skw_sight at = map->sights[f];
    const double n = sqrt(fdim(1, at.l * at.l + at.m * at.m));
    double least = INFINITY;
    for (size_t d = 0; term->direction_count > 1 && d < term->direction_count; d++) {
      const skw_gain_direction *own = &term->directions[d];
      if (!isfinite(own->ra + own->dec))
        return skw_fail(SKW_ERROR_INPUT, "%s: '%s' of the axis 'dir' has no position in 'source'",
                        held->name, own->name);
      const skw_rotation seen =
          skw_rotation_between(own->ra, own->dec, observation->ra, observation->dec);
      const double chord =
          hypot(hypot(seen.matrix[0][2] - at.l, seen.matrix[1][2] - at.m), seen.matrix[2][2] - n);
      nearest[f] = chord < least ? d : nearest[f];
      least = fmin(least, chord);
    }
  }
  return SKW_OK;
}

static skw_status check_stations(const skw_observation *observation, const skw_input *input,
                                 const skw_held_table *held, const int32_t *antennas) {
  const skw_set_info *info = input->reader->info;
  skw_text names = {0};
  size_t missing = 0;
  for (size_t s = 0; s < info->station_count; s++)
    if (antennas[s] == SKW_UNMATCHED && missing++ < NAMES_SHOWN)
      skw_text_print(&names, "%s%s", missing > 1 ? ", " : "", info->stations[s].name);
  skw_status status = skw_text_status(&names);
  if (status == SKW_OK && missing == info->station_count)
    status = skw_fail(SKW_ERROR_INPUT, "%s: the axis 'ant' has none of the stations of %s",
                      held->name, input->reader->path);
  else if (status == SKW_OK && missing)
    skw_log(observation->context, SKW_LOG_WARNING,
            "%s has no solutions for %zu of the stations of %s, which get a gain of 1: %s%s",
            held->name, missing, input->reader->path, names.chars,
            missing > NAMES_SHOWN ? ", ..." : "");
  skw_text_release(&names);
  return status;
}

/* A solution stands for about the shorter of the steps to its neighbours. */
static double step_beside(const double *values, size_t count, size_t i) {
  return fmin(i ? values[i] - values[i - 1] : INFINITY,
              i + 1 < count ? values[i + 1] - values[i] : INFINITY);
}

static skw_status check_channels(const skw_observation *observation, const skw_input *input,
                                 const skw_held_table *held) {
  const skw_gain_band *band = held->table.terms->bands;
  const size_t last = band->channels - 1;
  const double low = band->frequencies[0] - step_beside(band->frequencies, band->channels, 0);
  const double high =
      band->frequencies[last] + step_beside(band->frequencies, band->channels, last);
  for (size_t w = 0; w < input->reader->info->window_count; w++) {
    const skw_range own = skw_input_channels(input, w, observation->whole.channels);
    for (size_t c = own.first; c < own.end; c++) {
      const double frequency = observation->frequencies[input->maps[w].merged[c]];
      if (frequency < low || frequency > high)
        return skw_fail(SKW_ERROR_INPUT,
                        "%s: the axis 'freq' runs from %.6g to %.6g MHz, and %s has a channel at "
                        "%.6g MHz",
                        held->name, 1e-6 * band->frequencies[0], 1e-6 * band->frequencies[last],
                        input->reader->path, 1e-6 * frequency);
    }
  }
  return SKW_OK;
}

static void check_times(const skw_observation *observation, const skw_input *input,
                        const skw_held_table *held) {
  const skw_gain_series *series = held->table.terms->bands->series;
  const skw_reader *reader = input->reader;
  const double first = observation->intervals->first_time;
  const double last = observation->intervals[observation->selection.intervals_out - 1].last_time;
  const double length = reader->times[reader->time_count - 1] - reader->times[0];
  size_t far = 0;
  double farthest = 0;
  for (size_t t = 0; series->times[0] != 0 && t < reader->time_count; t++) {
    const double time = reader->times[t];
    const size_t i = skw_nearest(series->times, series->count, time);
    const double step = series->count > 1 ? step_beside(series->times, series->count, i) : length;
    const double distance = fabs(series->times[i] - time);
    if (time >= first && time <= last && distance > step + reader->info->integration) {
      far++;
      farthest = fmax(farthest, distance);
    }
  }
  if (far)
    skw_log(observation->context, SKW_LOG_WARNING,
            "%s: %zu time steps of %s are far from any on the axis 'time', by up to %.6g s; they "
            "take the nearest solutions",
            held->name, far, reader->path, farthest);
}

skw_status skw_solution_match_find(const skw_observation *observation, const skw_input *input,
                                   const skw_facet_map *map, skw_held_table *held,
                                   skw_solution_match *match) {
  if (!(match->directions = skw_held_allocate(held, map->count, sizeof *match->directions)))
    return SKW_ERROR_MEMORY;
  SKW_TRY(find_directions(observation, map, held, match->directions));
  SKW_TRY(skw_gain_match_find(input, held->table.terms, held, &match->stations));
  SKW_TRY(check_stations(observation, input, held, match->stations.antennas));
  SKW_TRY(check_channels(observation, input, held));
  check_times(observation, input, held);
  return SKW_OK;
}
