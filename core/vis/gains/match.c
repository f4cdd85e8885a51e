#include "vis/gains/match.h"

#include <strings.h>

#include "math/ordering.h"
#include "vis/hands.h"

/* Of equal names, the set's second takes the table's second, and so on. */
static int32_t find_antenna(const skw_set_info *info, size_t station, const skw_gain_term *term,
                            int (*compare)(const char *, const char *)) {
  const char *name = info->stations[station].name;
  size_t earlier = 0;
  for (size_t s = 0; s < station; s++)
    earlier += compare(info->stations[s].name, name) == 0;
  for (size_t a = 0; a < term->antenna_count; a++)
    if (compare(term->antennas[a], name) == 0 && earlier-- == 0)
      return (int32_t)a;
  return SKW_UNMATCHED;
}

typedef struct extent {
  double low, high;
} extent;

static extent extent_of(const skw_window *window) {
  extent found = {INFINITY, 0};
  for (uint32_t c = 0; c < window->channels; c++) {
    const double half = fmax(window->widths[c] / 2, 1e-9 * window->frequencies[c]);
    found.low = fmin(found.low, window->frequencies[c] - half);
    found.high = fmax(found.high, window->frequencies[c] + half);
  }
  return found;
}

/* What they share, as a part of what either has. Neighbours that touch share nothing. */
static double likeness(const skw_gain_band *band, extent window) {
  if (isinf(band->high))
    return 1;
  const double shared = fmin(band->high, window.high) - fmax(band->low, window.low);
  if (!(shared > 1e-3 * fmin(band->high - band->low, window.high - window.low)))
    return 0;
  return shared / (fmax(band->high, window.high) - fmin(band->low, window.low));
}

static bool is_liker_another(const skw_gain_band *band, double own, const extent *windows,
                             size_t count) {
  for (size_t w = 0; w < count; w++)
    if (likeness(band, windows[w]) > own * (1 + 1e-6))
      return true;
  return false;
}

/* A lone solution may come from a few channels of its window, and then holds for all of that one
 * rather than for another window that overlaps it. So a window that has such bands of its own takes
 * no others. A score of zero rules a band out. */
static void score_bands(const skw_gain_term *term, const skw_set_info *info, const extent *windows,
                        size_t window, double *scores) {
  bool has_own = false;
  for (size_t b = 0; b < term->band_count; b++) {
    const skw_gain_band *band = &term->bands[b];
    scores[b] = likeness(band, windows[window]);
    if (scores[b] > 0 && band->channels == 1 &&
        is_liker_another(band, scores[b], windows, info->window_count))
      scores[b] = -scores[b];
    has_own |= scores[b] > 0;
    scores[b] *= band->spectral_window == info->windows[window].spectral_window ? 1 + 1e-5 : 1;
  }
  for (size_t b = 0; b < term->band_count; b++)
    scores[b] = has_own ? fmax(scores[b], 0) : fabs(scores[b]);
}

static skw_gain_place place_of(const skw_gain_term *term, const double *scores, double frequency) {
  skw_gain_place place = {SKW_UNMATCHED, 0, 0};
  double nearest = INFINITY;
  for (size_t b = 0; b < term->band_count; b++) {
    if (scores[b] == 0)
      continue;
    const double distance = skw_gain_band_distance(&term->bands[b], frequency);
    if (place.band < 0 || distance < nearest ||
        (distance == nearest && scores[b] > scores[place.band])) {
      place.band = (int32_t)b;
      nearest = distance;
    }
  }
  if (place.band < 0)
    return place;
  const skw_gain_band *band = &term->bands[place.band];
  const size_t count = skw_count_up_to(band->frequencies, band->channels, frequency);
  place.below = count > 0 ? (uint32_t)count - 1 : 0;
  const double *pair = band->frequencies + place.below;
  if (count > 0 && count < band->channels)
    place.fraction = (float)((frequency - pair[0]) / (pair[1] - pair[0]));
  return place;
}

static skw_status place_channels(const skw_input *input, skw_held_table *held,
                                 skw_gain_match *match) {
  const skw_set_info *info = input->reader->info;
  extent *windows = skw_held_allocate(held, info->window_count, sizeof *windows);
  double *scores = skw_held_allocate(held, match->term->band_count, sizeof *scores);
  if (!windows || !scores)
    return SKW_ERROR_MEMORY;
  for (size_t w = 0; w < info->window_count; w++)
    windows[w] = extent_of(&info->windows[w]);
  for (size_t w = 0; w < info->window_count; w++) {
    const skw_window *window = &info->windows[w];
    if (!input->windows[w])
      continue;
    if (!(match->places[w] = skw_held_allocate(held, window->channels, sizeof **match->places)))
      return SKW_ERROR_MEMORY;
    score_bands(match->term, info, windows, w, scores);
    for (uint32_t c = 0; c < window->channels; c++)
      match->places[w][c] = place_of(match->term, scores, window->frequencies[c]);
  }
  return SKW_OK;
}

/* CASA puts the solutions of a lone correlation in the first feed, even those of YY or LL. */
static size_t feeds_used(const skw_input *input, const skw_gain_term *term) {
  const skw_set_info *info = input->reader->given_info;
  for (size_t w = 0; w < info->window_count; w++)
    if (input->windows[w] && (info->windows[w].correlation_count > 1 ||
                              skw_hands_are_joined(input->reader, (uint32_t)w)))
      return term->feeds;
  return term->feeds == 2 && skw_gain_feed_is_solved(term, 1) ? 2 : 1;
}

skw_status skw_gain_match_find(const skw_input *input, const skw_gain_term *term,
                               skw_held_table *held, skw_gain_match *match) {
  const skw_set_info *info = input->reader->info;
  match->term = term;
  match->feeds = feeds_used(input, term);
  match->antennas = skw_held_allocate(held, info->station_count, sizeof *match->antennas);
  match->places = skw_held_allocate(held, info->window_count, sizeof(skw_gain_place *));
  if (!match->antennas || !match->places)
    return SKW_ERROR_MEMORY;
  for (size_t s = 0; s < info->station_count; s++) {
    match->antennas[s] = find_antenna(info, s, term, strcmp);
    if (match->antennas[s] == SKW_UNMATCHED)
      match->antennas[s] = find_antenna(info, s, term, strcasecmp);
  }
  return place_channels(input, held, match);
}
