#include "report/gain_curves.h"

#include "math/units.h"

enum { MOST_GAINS_SHOWN = 1 << 15, FEWEST_TIMES = 8 };

skw_gain_times skw_choose_gain_times(const skw_step_gains *gains) {
  const skw_gain_axes *axes = gains->axes;
  skw_gain_times times = {0};
  for (size_t step = 0; step < axes->step_count; step = skw_step_gains_run(gains, step).end)
    times.intervals++;
  const size_t room = FEWEST_TIMES + MOST_GAINS_SHOWN / (axes->antenna_count * axes->feeds);
  const size_t stride =
      1 + (times.intervals - 1) / (room < SKW_MOST_GAIN_TIMES ? room : SKW_MOST_GAIN_TIMES);
  skw_range run = {0, 0};
  for (size_t interval = 0; interval < times.intervals; interval++) {
    run = skw_step_gains_run(gains, run.end);
    if (interval % stride)
      continue;
    times.steps[times.count] = run.first;
    times.seconds[times.count++] = (axes->times[run.first] + axes->times[run.end - 1]) / 2;
  }
  return times;
}

skw_gain_curve skw_gain_curve_of(const skw_step_gains *gains, const skw_gain_times *times,
                                 size_t antenna, size_t feed) {
  skw_gain_curve curve = {0};
  for (size_t t = 0; t < times->count; t++) {
    const skw_step_gain *gain = skw_step_gain_at(gains, times->steps[t], antenna, feed);
    curve.amplitudes[t] = gain->flagged_by ? NAN : cabs(skw_widen(gain->value));
    curve.degrees[t] = gain->flagged_by ? NAN : skw_degrees(carg(skw_widen(gain->value)));
  }
  return curve;
}

typedef struct gain_totals {
  double count, amplitude, squared_phase;
} gain_totals;

static void add_feed(const skw_step_gains *gains, size_t antenna, size_t feed,
                     gain_totals *totals) {
  double complex mean = 0;
  for (size_t step = 0; step < gains->axes->step_count; step++) {
    const skw_step_gain *gain = skw_step_gain_at(gains, step, antenna, feed);
    mean += gain->flagged_by ? 0 : skw_widen(gain->value);
  }
  for (size_t step = 0; step < gains->axes->step_count; step++) {
    const skw_step_gain *gain = skw_step_gain_at(gains, step, antenna, feed);
    if (gain->flagged_by)
      continue;
    totals->count++;
    totals->amplitude += cabs(skw_widen(gain->value));
    totals->squared_phase += pow(carg(skw_widen(gain->value) * conj(mean)), 2);
  }
}

skw_antenna_summary skw_summarise_antenna(const skw_calibration *calibration, size_t antenna) {
  const skw_gain_axes *axes = &calibration->axes;
  gain_totals totals = {0};
  for (size_t feed = 0; feed < axes->feeds; feed++)
    add_feed(&calibration->gains, antenna, feed, &totals);
  const double count = totals.count > 0 ? totals.count : NAN;
  skw_antenna_summary summary = {.amplitude = totals.amplitude / count,
                                 .phase_scatter = skw_degrees(sqrt(totals.squared_phase / count)),
                                 .flagged =
                                     1 - totals.count / (double)(axes->step_count * axes->feeds)};
  for (size_t round = 1; round <= calibration->settings.round_count; round++) {
    summary.solutions.tried += skw_round_counts(calibration, round)[antenna].tried;
    summary.solutions.failed += skw_round_counts(calibration, round)[antenna].failed;
  }
  return summary;
}
