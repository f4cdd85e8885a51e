/* One round's solve: a fit for each interval and feed, and then what the fits leave open. */
#include <omp.h>
#include <stdlib.h>

#include "calibrate/calibration.h"
#include "calibrate/fit.h"
#include "math/ordering.h"

/* An amplitude that is further than this factor from the median is no measure of the flux scale. */
static const double usual_amplitudes = 1.5;

typedef struct solving {
  skw_calibration *calibration;
  const skw_gain_axes *axes;
  size_t round, interval_count;
  skw_range *intervals;
  skw_antenna_fit *fits; /* [feed][interval][antenna] */
  double *spare;         /* as many */
} solving;

static skw_antenna_fit *fits_of(const solving *state, size_t feed, size_t interval) {
  return state->fits + (feed * state->interval_count + interval) * state->axes->antenna_count;
}

/* Each starts at the first time step that the one before has not taken, so gaps cost none. */
static void list_intervals(solving *state) {
  const skw_gain_axes *axes = state->axes;
  const double seconds = state->calibration->settings.rounds[state->round - 1].seconds;
  for (skw_range steps = {0, 0}; steps.end < axes->step_count;) {
    steps = (skw_range){steps.end, steps.end + 1};
    while (steps.end < axes->step_count &&
           axes->times[steps.end] - axes->times[steps.first] < seconds - axes->slack)
      steps.end++;
    state->intervals[state->interval_count++] = steps;
  }
}

static skw_status fit_all(const solving *state, skw_context *context, const skw_gain_sums *sums) {
  const size_t bytes = skw_fit_scratch_bytes(state->axes);
  const int threads = skw_context_threads(context);
  char *scratch = skw_allocate((size_t)threads, bytes);
  if (!scratch)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for collapse(2) num_threads(threads) schedule(dynamic)
  for (size_t feed = 0; feed < state->axes->feeds; feed++)
    for (size_t i = 0; i < state->interval_count; i++) {
      const skw_fit_problem problem = {
          sums,         &state->calibration->gains, &state->calibration->settings,
          state->round, state->intervals[i],        feed};
      if (skw_check_cancelled(context) == SKW_OK)
        skw_fit_gains(&problem, scratch + (size_t)omp_get_thread_num() * bytes,
                      fits_of(state, feed, i));
    }
  skw_release(scratch);
  return skw_check_cancelled(context);
}

/* The antenna with the most solutions, and among those the best. SIZE_MAX if none has any. */
static size_t choose_reference(const solving *state) {
  const size_t antennas = state->axes->antenna_count;
  size_t best = SIZE_MAX, most = 0;
  double best_snr = 0;
  for (size_t a = 0; a < antennas; a++) {
    size_t solved = 0;
    double snr = 0;
    for (size_t i = 0; i < state->axes->feeds * state->interval_count; i++) {
      solved += state->fits[i * antennas + a].verdict == SKW_FIT_SOLVED;
      snr += state->fits[i * antennas + a].snr;
    }
    if (solved > most || (solved > 0 && solved == most && snr > best_snr)) {
      best = a;
      most = solved;
      best_snr = snr;
    }
  }
  return best;
}

/* Without the reference antenna, phases stay as near as they can to those `before`, or to zero. */
static double complex common_phase(const solving *state, const skw_antenna_fit *fits,
                                   const skw_antenna_fit *before) {
  double complex sum = 0;
  for (size_t a = 0; a < state->axes->antenna_count; a++)
    if (fits[a].verdict == SKW_FIT_SOLVED && (!before || before[a].verdict == SKW_FIT_SOLVED))
      sum += fits[a].gain * (before ? conj(before[a].gain) : 1);
  return sum;
}

static void refer_phases(const solving *state, size_t feed, skw_round_outcome *outcome) {
  const size_t reference = state->calibration->reference;
  const skw_antenna_fit *before = NULL;
  for (size_t i = 0; reference != SIZE_MAX && i < state->interval_count; i++) {
    skw_antenna_fit *fits = fits_of(state, feed, i);
    const bool referred = fits[reference].verdict == SKW_FIT_SOLVED;
    const double complex phase =
        referred ? fits[reference].gain : common_phase(state, fits, before);
    if (phase == 0)
      continue;
    const double complex turn = conj(phase) / cabs(phase);
    for (size_t a = 0; a < state->axes->antenna_count; a++)
      fits[a].gain *= turn;
    outcome->unreferenced += !referred;
    before = fits;
  }
}

/* The model's flux is only as good as the clean, so the data keep theirs: the mean amplitude is 1.
 * Each feed has its own mean, or the sky's polarisation would go into the gains. */
static void keep_flux_scale(const solving *state, size_t feed) {
  skw_antenna_fit *fits = fits_of(state, feed, 0);
  const size_t all = state->interval_count * state->axes->antenna_count;
  size_t count = 0, usual = 0;
  for (size_t i = 0; i < all; i++)
    if (fits[i].verdict == SKW_FIT_SOLVED)
      state->spare[count++] = cabs(fits[i].gain);
  const double median = skw_median(state->spare, count);
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    if (fabs(log(state->spare[i] / median)) < log(usual_amplitudes)) {
      sum += state->spare[i];
      usual++;
    }
  for (size_t i = 0; usual && i < all; i++)
    fits[i].gain *= (double)usual / sum;
}

static void count_solutions(const solving *state, skw_round_outcome *outcome) {
  const size_t antennas = state->axes->antenna_count;
  skw_solution_count *counts = skw_round_counts(state->calibration, state->round);
  memset(counts, 0, antennas * sizeof *counts);
  for (size_t i = 0; i < state->axes->feeds * state->interval_count * antennas; i++) {
    const skw_antenna_fit *fit = &state->fits[i];
    if (fit->verdict == SKW_FIT_NO_DATA)
      continue;
    state->spare[outcome->solutions.tried++] = fit->snr;
    outcome->solutions.failed += fit->verdict == SKW_FIT_FAILED;
    counts[i % antennas].tried++;
    counts[i % antennas].failed += fit->verdict == SKW_FIT_FAILED;
  }
  outcome->median_snr =
      outcome->solutions.tried ? skw_median(state->spare, outcome->solutions.tried) : 0;
}

static void multiply_gains(const solving *state, size_t feed, size_t interval,
                           skw_step_gains *gains) {
  const skw_antenna_fit *fits = fits_of(state, feed, interval);
  const skw_range steps = state->intervals[interval];
  for (size_t step = steps.first; step < steps.end; step++)
    for (size_t a = 0; a < state->axes->antenna_count; a++) {
      skw_step_gain *gain = skw_step_gain_at(gains, step, a, feed);
      if (!skw_round_takes(&state->calibration->settings, state->round, gain))
        continue;
      if (fits[a].verdict == SKW_FIT_SOLVED)
        *gain = (skw_step_gain){skw_narrow(skw_widen(gain->value) * fits[a].gain), 0};
      else
        gain->flagged_by = (uint32_t)state->round;
    }
}

static skw_status solve(solving *state, skw_context *context, const skw_gain_sums *sums,
                        skw_step_gains *trial) {
  skw_calibration *calibration = state->calibration;
  const bool amplitude = calibration->settings.rounds[state->round - 1].amplitude;
  skw_round_outcome *outcome = &calibration->outcomes[state->round];
  list_intervals(state);
  *outcome = (skw_round_outcome){.intervals = state->interval_count};
  SKW_TRY(fit_all(state, context, sums));
  count_solutions(state, outcome);
  if (calibration->reference == SIZE_MAX)
    calibration->reference = choose_reference(state);
  skw_step_gains_copy(trial, &calibration->gains);
  trial->reweighs |= amplitude || outcome->solutions.failed > 0;
  for (size_t feed = 0; feed < state->axes->feeds; feed++) {
    refer_phases(state, feed, outcome);
    if (amplitude)
      keep_flux_scale(state, feed);
    for (size_t i = 0; i < state->interval_count; i++)
      multiply_gains(state, feed, i, trial);
  }
  return SKW_OK;
}

skw_status skw_calibration_solve(skw_calibration *calibration, skw_context *context,
                                 const skw_gain_sums *sums, size_t round, skw_step_gains *trial) {
  const skw_gain_axes *axes = &calibration->axes;
  solving state = {calibration,
                   axes,
                   round,
                   .intervals = skw_allocate(axes->step_count, sizeof(skw_range)),
                   .fits = skw_allocate(skw_step_gain_count(axes), sizeof(skw_antenna_fit)),
                   .spare = skw_allocate(skw_step_gain_count(axes), sizeof(double))};
  const skw_status status = state.intervals && state.fits && state.spare
                                ? solve(&state, context, sums, trial)
                                : SKW_ERROR_MEMORY;
  skw_release(state.intervals);
  skw_release(state.fits);
  skw_release(state.spare);
  return status;
}
