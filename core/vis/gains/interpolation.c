/* A term's value at one time and in some channels, by the rules of CASA's applycal.
 *
 * Time comes first, and a flag on either side flags the result. Flagged channels are then bridged.
 * Beyond the ends of either axis the nearest value holds, and phases go the shorter way round.
 */
#include "math/ordering.h"
#include "math/units.h"
#include "vis/gains/match.h"

static const float half_turn = (float)M_PI;

/* One feed's channels, between two solutions. */
typedef struct spectrum {
  const skw_gain_band *band;
  bool is_phase;
  const float *before, *after;
  float fraction;
  ptrdiff_t low, high; /* the usable channels about the last gap; -1 or `channels` for none */
} spectrum;

static float between(const spectrum *of, float from, float to, float fraction) {
  float step = to - from;
  if (of->is_phase && fabsf(step) > half_turn)
    step = remainderf(step, 2 * half_turn);
  return from + fraction * step;
}

static float at(const spectrum *of, ptrdiff_t channel) {
  return between(of, of->before[channel], of->after[channel], of->fraction);
}

static float across_gap(spectrum *of, ptrdiff_t below, double frequency) {
  const ptrdiff_t channels = (ptrdiff_t)of->band->channels;
  if (below < of->low || below >= of->high) {
    for (of->low = below; of->low >= 0 && isnan(at(of, of->low));)
      of->low--;
    for (of->high = below + 1; of->high < channels && isnan(at(of, of->high));)
      of->high++;
  }
  if (of->low < 0 || of->high == channels)
    return of->low >= 0 ? at(of, of->low) : of->high < channels ? at(of, of->high) : NAN;
  const double *frequencies = of->band->frequencies, start = frequencies[of->low];
  return between(of, at(of, of->low), at(of, of->high),
                 (float)((frequency - start) / (frequencies[of->high] - start)));
}

static void resample(spectrum *of, bool linear, size_t count, const skw_gain_place *places,
                     const double *frequencies, float *values) {
  if (of->band->channels == 1) {
    const float value = at(of, 0);
    for (size_t c = 0; c < count; c++)
      values[c] = value;
    return;
  }
  for (size_t c = 0; c < count; c++) {
    const skw_gain_place place = places[c];
    values[c] = at(of, place.below + (!linear && place.fraction > 0.5F));
    if (linear && place.fraction > 0)
      values[c] = between(of, values[c], at(of, place.below + 1), place.fraction);
    if (linear && isnan(values[c]))
      values[c] = across_gap(of, place.below, frequencies[c]);
  }
}

static spectrum spectrum_at(const skw_gain_match *match, const skw_gain_band *band,
                            const skw_gain_series *series, double time) {
  const size_t count = skw_count_up_to(series->times, series->count, time);
  size_t before = count > 0 ? count - 1 : 0, after = before;
  double fraction = 0;
  if (count > 0 && count < series->count)
    fraction = (time - series->times[before]) / (series->times[count] - series->times[before]);
  /* Formats round the same moment differently, and must agree on whether a neighbour counts. */
  const double slack = 1e-4;
  if (fraction > 0 && match->linear_in_time && time - series->times[before] > slack &&
      series->times[count] - time > slack)
    after = count;
  else if (fraction > 0.5)
    before = after = count;
  const size_t size = match->term->feeds * band->channels;
  return (spectrum){band,
                    match->term->kind == SKW_GAIN_PHASE,
                    series->values + before * size,
                    series->values + after * size,
                    (float)fraction,
                    0,
                    0};
}

/* Less the nearest whole number. Unlike rint, it vectorises on any processor. */
static float within_turn(double turns) {
  return (float)(turns - ((turns + 0x1.8p52) - 0x1.8p52));
}

static void accumulate(const skw_gain_match *match, double pivot, size_t count,
                       const double *frequencies, const float *values, float *restrict amplitudes,
                       float *restrict turns) {
  const float sign = match->conjugated ? -1 : 1;
  if (match->term->kind == SKW_GAIN_AMPLITUDE) {
#pragma omp simd
    for (size_t c = 0; c < count; c++)
      amplitudes[c] *= values[c];
  } else if (match->term->kind == SKW_GAIN_PHASE) {
#pragma omp simd
    for (size_t c = 0; c < count; c++)
      turns[c] += sign / (2 * half_turn) * values[c];
  } else if (match->term->kind == SKW_GAIN_DELAY) {
#pragma omp simd
    for (size_t c = 0; c < count; c++)
      turns[c] += sign * within_turn(values[c] * (frequencies[c] - pivot));
  } else {
    for (size_t c = 0; c < count; c++)
      turns[c] += sign * within_turn(SKW_TEC_PHASE / (2 * M_PI) * values[c] / frequencies[c]);
  }
}

static float mean_power(const spectrum *of) {
  double total = 0;
  size_t usable = 0;
  for (size_t c = 0; c < of->band->channels; c++) {
    const float amplitude = at(of, (ptrdiff_t)c);
    total += isnan(amplitude) ? 0 : amplitude * amplitude;
    usable += !isnan(amplitude);
  }
  return usable ? (float)(total / (double)usable) : NAN;
}

/* A mean of zero takes each channel's own power. */
static void scale_powers(float mean, size_t count, const float *amplitudes, float *powers) {
#pragma omp simd
  for (size_t c = 0; c < count; c++)
    powers[c] *= mean > 0 ? mean : amplitudes[c] * amplitudes[c];
}

/* For channels that one band serves. */
static void apply_band(const skw_gain_match *match, const skw_gain_query *query, skw_range run,
                       const skw_gain_sum *sum) {
  const skw_gain_place *places = match->places[query->window] + run.first;
  const double *frequencies = query->info->windows[query->window].frequencies + run.first;
  const size_t count = skw_range_size(run), first = run.first - query->channels.first;
  const int32_t antenna = query->station >= 0 ? match->antennas[query->station] : SKW_UNMATCHED;
  const skw_gain_band *band = places->band >= 0 ? &match->term->bands[places->band] : NULL;
  if (antenna < 0 || !band || band->series[antenna].count == 0) {
    for (size_t c = first; c < first + count; c++)
      sum->amplitudes[0][c] = sum->amplitudes[1][c] = NAN;
    return;
  }
  const spectrum first_feed = spectrum_at(match, band, &band->series[antenna], query->time);
  const bool is_amplitude = match->term->kind == SKW_GAIN_AMPLITUDE;
  float mean = 0;
  for (size_t feed = 0; feed < 2; feed++) {
    if (feed < match->feeds) {
      spectrum own = first_feed;
      own.before += feed * band->channels;
      own.after += feed * band->channels;
      resample(&own, match->linear_in_frequency, count, places, frequencies, sum->spare);
      mean = is_amplitude && match->averages_weights ? mean_power(&own) : 0;
    }
    if (is_amplitude)
      scale_powers(mean, count, sum->spare, sum->powers[feed] + first);
    accumulate(match, band->pivot, count, frequencies, sum->spare, sum->amplitudes[feed] + first,
               sum->turns[feed] + first);
  }
}

void skw_gain_match_apply(const skw_gain_match *match, const skw_gain_query *query,
                          const skw_gain_sum *sum) {
  const skw_gain_place *places = match->places[query->window];
  for (skw_range run = {query->channels.first, query->channels.first};
       run.first < query->channels.end; run.first = run.end) {
    while (run.end < query->channels.end && places[run.end].band == places[run.first].band)
      run.end++;
    apply_band(match, query, run, sum);
  }
}
