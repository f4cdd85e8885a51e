/* Whether a table's stations, frequencies and times are those of the data. */
#include "vis/gains/match.h"
#include "vis/stokes.h"

enum { NAMES_LISTED = 6, MOST_WARNINGS = 3, WARNING_SIZE = 640 };

/* A lone solution is usually a calibrator's, from the same night. */
static const double lone_solution_reach = 12 * 3600;

/* One of each kind, although a table's terms are mostly alike. */
typedef struct warnings {
  char stations[WARNING_SIZE], channels[WARNING_SIZE], times[WARNING_SIZE];
} warnings;

static bool has_solutions(const skw_gain_term *term, int32_t antenna) {
  for (size_t b = 0; antenna != SKW_UNMATCHED && b < term->band_count; b++)
    if (term->bands[b].series[antenna].count > 0)
      return true;
  return false;
}

static skw_status check_stations(const skw_set_info *info, const skw_gain_match *match,
                                 char *warning) {
  char names[WARNING_SIZE / 2] = "";
  size_t missing = 0;
  for (size_t s = 0; s < info->station_count; s++) {
    const size_t length = strlen(names);
    if (!has_solutions(match->term, match->antennas[s]) && *info->stations[s].name &&
        missing++ < NAMES_LISTED)
      (void)snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                     info->stations[s].name);
  }
  bool any = false;
  for (size_t s = 0; s < info->station_count; s++)
    any |= match->antennas[s] != SKW_UNMATCHED;
  if (!any)
    return skw_fail(SKW_ERROR_INPUT,
                    "no antenna has the same name in both: the table's first is '%s', and the "
                    "data's is '%s'",
                    match->term->antennas[0], info->station_count ? info->stations[0].name : "");
  if (missing > 0)
    (void)snprintf(warning, WARNING_SIZE,
                   "it lacks %zu of the %zu antennas (%s%s), whose samples are dropped", missing,
                   info->station_count, names, missing > NAMES_LISTED ? ", ..." : "");
  return SKW_OK;
}

static skw_status fail_window(const skw_window *window, const skw_gain_term *term) {
  double low = INFINITY, high = 0;
  for (size_t b = 0; b < term->band_count; b++) {
    low = fmin(low, term->bands[b].low);
    high = fmax(high, term->bands[b].high);
  }
  const double first = window->frequencies[0], last = window->frequencies[window->channels - 1];
  return skw_fail(SKW_ERROR_INPUT,
                  "it has no solutions for spectral window %u, at %.6g to %.6g MHz; its own lie "
                  "between %.6g and %.6g MHz: choose windows with -spws",
                  window->spectral_window, 1e-6 * fmin(first, last), 1e-6 * fmax(first, last),
                  1e-6 * low, 1e-6 * high);
}

/* Marks the bands that are used. */
static skw_status check_channels(const skw_observation *observation, const skw_input *input,
                                 const skw_gain_match *match, uint8_t *used, char *warning) {
  const skw_set_info *info = input->reader->info;
  size_t beyond = 0;
  for (size_t w = 0; w < info->window_count; w++) {
    const skw_window *window = &info->windows[w];
    const skw_range channels = skw_input_channels(input, w, observation->whole.channels);
    for (size_t k = channels.first; k < channels.end; k++) {
      const size_t c = input->maps[w].file_order ? input->maps[w].file_order[k] : k;
      if (match->places[w][c].band == SKW_UNMATCHED)
        return fail_window(window, match->term);
      const skw_gain_band *band = &match->term->bands[match->places[w][c].band];
      used[match->places[w][c].band] = 1;
      beyond += band->channels > 1 && skw_gain_band_distance(band, window->frequencies[c]) >
                                          (band->high - band->low) / (double)band->channels / 2;
    }
  }
  if (beyond > 0)
    (void)snprintf(warning, WARNING_SIZE,
                   "%zu channels lie beyond its frequencies, and take the nearest solution",
                   beyond);
  return SKW_OK;
}

/* The times of the selected fields' rows, or a little more. */
static void selected_times(const skw_observation *observation, const skw_input *input,
                           double *first, double *last) {
  const skw_reader *reader = input->reader;
  const skw_range steps = observation->whole.time_steps;
  *first = INFINITY;
  *last = -INFINITY;
  for (size_t t = steps.first; t < steps.end && t < reader->time_count; t++)
    for (size_t field = reader->fields_at[t].first; field < reader->fields_at[t].end; field++)
      if (input->fields[field]) {
        *first = fmin(*first, reader->times[t]);
        *last = reader->times[t];
      }
}

/* Beyond its ends, a series is trusted for as long as it is across its widest gap. */
static double excess_of(const skw_gain_series *series, double first, double last) {
  if (series->count == 0 || series->times[series->count - 1] == 0)
    return 0;
  double reach = series->count == 1 ? lone_solution_reach : 0;
  for (size_t t = 1; t < series->count; t++)
    reach = fmax(reach, series->times[t] - series->times[t - 1]);
  const double gap = fmax(series->times[0] - first, last - series->times[series->count - 1]);
  return gap > reach ? gap : 0;
}

static void check_times(const skw_gain_term *term, const uint8_t *used, double first, double last,
                        char *warning) {
  double gap = 0;
  for (size_t b = 0; b < term->band_count; b++)
    for (size_t a = 0; used[b] && a < term->antenna_count; a++)
      gap = fmax(gap, excess_of(&term->bands[b].series[a], first, last));
  const bool days = gap >= 2 * 86400, hours = gap >= 2 * 3600;
  if (gap > 0)
    (void)snprintf(warning, WARNING_SIZE,
                   "the data reach %.4g %s beyond its times, and there take the nearest solution",
                   gap / (days    ? 86400
                          : hours ? 3600
                                  : 1),
                   days    ? "days"
                   : hours ? "hours"
                           : "s");
}

static skw_status check_feeds(const skw_observation *observation, const skw_input *input,
                              const skw_gain_match *match) {
  const skw_set_info *info = input->reader->info;
  for (size_t w = 0; match->feeds > 1 && w < info->window_count; w++)
    if (skw_input_reaches(input, w, observation->whole.channels) &&
        skw_is_stokes(info->windows[w].correlations[0]))
      return skw_fail(SKW_ERROR_INPUT,
                      "it has a gain for each feed, and the data are Stokes parameters");
  return SKW_OK;
}

static skw_status check_term(const skw_observation *observation, const skw_input *input,
                             const skw_gain_match *match, warnings *found) {
  SKW_TRY(check_stations(input->reader->info, match, found->stations));
  SKW_TRY(check_feeds(observation, input, match));
  uint8_t *used = skw_allocate_zeroed(match->term->band_count, 1);
  if (!used)
    return SKW_ERROR_MEMORY;
  const skw_status status = check_channels(observation, input, match, used, found->channels);
  double first = 0, last = 0;
  selected_times(observation, input, &first, &last);
  check_times(match->term, used, first, last, found->times);
  skw_release(used);
  return status;
}

skw_status skw_gain_check_coverage(const skw_observation *observation, const skw_input *input,
                                   const skw_held_table *held, const skw_gain_match *matches) {
  warnings found = {"", "", ""};
  for (size_t t = 0; t < held->table.term_count; t++) {
    const skw_status status = check_term(observation, input, &matches[t], &found);
    if (status != SKW_OK)
      return skw_fail(status, "%s does not cover %s: %s", held->name, input->reader->path,
                      skw_last_error());
  }
  const char *const texts[MOST_WARNINGS] = {found.stations, found.channels, found.times};
  for (size_t i = 0; i < MOST_WARNINGS; i++)
    if (*texts[i])
      skw_log(observation->context, skw_input_warning_level(&observation->selection),
              "%s does not cover all of %s: %s", held->name, input->reader->path, texts[i]);
  return SKW_OK;
}
