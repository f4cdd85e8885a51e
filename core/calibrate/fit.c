/* Reweighted least squares. Each pass weighs every row by its residual under a Cauchy distribution,
 * and folds the rows into one sum for each baseline. The gains then take turns at being the best
 * for those sums, given all the others: StefCal's step, without its need for damping. */
#include "calibrate/fit.h"

#include <stdlib.h>

#include "math/ordering.h"
#include "math/random.h"

enum { MOST_PASSES = 20, MOST_SWEEPS = 100, SAMPLED_ROWS = 255 };

/* The squared residual, in variances, that halves a row's weight. Gaussian noise grows by 2 %. */
static const double outlying = 4;
/* Gains have settled once they move by less than these parts of their errors. */
static const double settled_sweep = 0.01, settled_pass = 0.1;
/* The sums are in single precision, so even perfect data scatter by about this much. */
static const double rounding = 1e-6;

/* A row's sums, for the model times the earlier gains. */
typedef struct row {
  size_t first, second;
  double complex cross;
  double power;
} row;

typedef struct baseline {
  double complex cross;
  double power;
} baseline;

typedef struct antenna {
  double complex earlier; /* at the time step in hand; 0 if its samples are left out */
  double complex before;  /* the pass */
  double weight;          /* over the variance, one over the square of its gain's error */
  double signal, expected, scattered;
} antenna;

typedef struct fitting {
  const skw_fit_problem *problem;
  size_t count; /* of the antennas */
  bool amplitude;
  skw_antenna_fit *fits;
  antenna *antennas;
  baseline *baselines; /* [count][count] */
  size_t rows;
  skw_random random;
  row sample[SAMPLED_ROWS];
  double variance;
} fitting;

size_t skw_fit_scratch_bytes(const skw_gain_axes *axes) {
  return axes->antenna_count * (sizeof(antenna) + axes->antenna_count * sizeof(baseline));
}

static void load_earlier_gains(const fitting *state, size_t step) {
  const skw_fit_problem *problem = state->problem;
  for (size_t a = 0; a < state->count; a++) {
    const skw_step_gain *gain = skw_step_gain_at(problem->earlier, step, a, problem->feed);
    state->antennas[a].earlier =
        skw_round_takes(problem->settings, problem->round, gain) ? skw_widen(gain->value) : 0;
  }
}

/* Shows every row that is imaged. One that takes no part in the fit has no power. */
static inline void visit_rows(fitting *state, void (*visit)(fitting *, const row *)) {
  const skw_fit_problem *problem = state->problem;
  const skw_gain_axes *axes = problem->sums->axes;
  const double hand = axes->feeds == 1 ? 0 : problem->feed == 0 ? 1 : -1;
  const skw_baseline_sums *cell =
      problem->sums->cells + problem->steps.first * skw_baseline_count(axes);
  for (size_t step = problem->steps.first; step < problem->steps.end; step++) {
    load_earlier_gains(state, step);
    for (size_t second = 1; second < state->count; second++)
      for (size_t first = 0; first < second; first++, cell++) {
        if (!cell->imaged)
          continue;
        const double complex both =
            conj(state->antennas[first].earlier) * state->antennas[second].earlier;
        row seen = {first, second, skw_widen(cell->mean) + hand * skw_widen(cell->difference),
                    cell->power * skw_power_of(both)};
        seen.cross *= both;
        if (!isfinite(seen.power + skw_power_of(seen.cross)))
          seen.power = 0;
        visit(state, &seen);
      }
  }
}

/* Notes the antennas that need a gain, and keeps a random sample of the rows. */
static void survey_row(fitting *state, const row *seen) {
  state->fits[seen->first].verdict = state->fits[seen->second].verdict = SKW_FIT_FAILED;
  if (seen->power <= 0)
    return;
  const size_t slot =
      state->rows < SAMPLED_ROWS ? state->rows : skw_random_below(&state->random, state->rows + 1);
  if (slot < SAMPLED_ROWS)
    state->sample[slot] = *seen;
  state->rows++;
}

static inline double complex gain_of(const fitting *state, const row *seen) {
  return state->fits[seen->first].gain * conj(state->fits[seen->second].gain);
}

/* It has the same distribution in every row, if the weights are right but for a common factor. */
static inline double squared_residual(const fitting *state, const row *seen) {
  return skw_power_of(seen->cross - gain_of(state, seen) * seen->power) / seen->power;
}

/* From the median, so it holds whatever the model lacks as well as the noise, but no outliers. */
static void estimate_variance(fitting *state) {
  const size_t count = state->rows < SAMPLED_ROWS ? state->rows : SAMPLED_ROWS;
  double squares[SAMPLED_ROWS], power = 0, fitted = 0;
  for (size_t i = 0; i < count; i++) {
    squares[i] = squared_residual(state, &state->sample[i]);
    power += state->sample[i].power / (double)count;
  }
  qsort(squares, count, sizeof *squares, skw_compare_doubles);
  for (size_t a = 0; a < state->count; a++)
    fitted += state->antennas[a].weight > 0 ? state->amplitude ? 1 : 0.5 : 0;
  const double rows = (double)state->rows, freedom = fmax(rows - fitted, 0.5);
  state->variance = fmax(squares[count / 2] / M_LN2 * rows / freedom, rounding * rounding * power);
}

static inline double robust_weight(const fitting *state, const row *seen) {
  const double half = outlying * state->variance;
  return half / (half + squared_residual(state, seen));
}

static void fold_row(fitting *state, const row *seen) {
  if (seen->power <= 0)
    return;
  const double weight = robust_weight(state, seen);
  baseline *sum = &state->baselines[seen->second * state->count + seen->first];
  sum->cross += weight * conj(seen->cross);
  sum->power += weight * seen->power;
}

static void fold(fitting *state) {
  const size_t count = state->count;
  memset(state->baselines, 0, count * count * sizeof(baseline));
  visit_rows(state, fold_row);
  for (size_t second = 1; second < count; second++)
    for (size_t first = 0; first < second; first++) {
      const baseline *lower = &state->baselines[second * count + first];
      state->baselines[first * count + second] = (baseline){conj(lower->cross), lower->power};
    }
}

/* A change in an antenna's gain, over its error, squared. */
static double moved(const fitting *state, size_t a, double complex from) {
  return skw_power_of(state->fits[a].gain - from) * state->antennas[a].weight / state->variance;
}

static double sweep(const fitting *state) {
  double most = 0;
  for (size_t a = 0; a < state->count; a++) {
    const baseline *sums = state->baselines + a * state->count;
    double complex cross = 0;
    double power = 0;
    for (size_t other = 0; other < state->count; other++) {
      cross += sums[other].cross * state->fits[other].gain;
      power += sums[other].power * skw_power_of(state->fits[other].gain);
    }
    state->antennas[a].weight = power;
    if (!(power > 0 && skw_power_of(cross) > 0))
      continue;
    const double complex before = state->fits[a].gain;
    state->fits[a].gain = cross / (state->amplitude ? power : sqrt(skw_power_of(cross)));
    most = fmax(most, moved(state, a, before));
  }
  return most;
}

/* True once it has changed nothing that matters. */
static bool run_pass(fitting *state) {
  for (size_t a = 0; a < state->count; a++)
    state->antennas[a].before = state->fits[a].gain;
  fold(state);
  for (int i = 0; i < MOST_SWEEPS && sweep(state) > settled_sweep * settled_sweep; i++)
    continue;
  estimate_variance(state);
  for (size_t a = 0; a < state->count; a++)
    if (moved(state, a, state->antennas[a].before) > settled_pass * settled_pass)
      return false;
  return true;
}

/* An antenna's signal is the part of its rows that agrees with the fit. Its noise is what the other
 * antennas' rows lead one to expect, or what its own show at right angles to the fit. */
static void measure_row(fitting *state, const row *seen) {
  if (seen->power <= 0)
    return;
  const double weight = robust_weight(state, seen);
  const double complex both = gain_of(state, seen), turned = weight * seen->cross * conj(both);
  for (int end = 0; end < 2; end++) {
    antenna *own = &state->antennas[end ? seen->second : seen->first];
    own->signal += creal(turned);
    own->expected += weight * weight * seen->power * skw_power_of(both) * state->variance;
    own->scattered += 2 * cimag(turned) * cimag(turned);
  }
}

/* With fewer partners, a gain would just take up their baselines' errors. */
static bool is_constrained(const fitting *state, size_t a) {
  size_t partners = 0;
  for (size_t other = 0; other < state->count; other++)
    partners += state->baselines[a * state->count + other].power > 0;
  return partners >= (state->amplitude ? 3 : 2);
}

static void judge(fitting *state) {
  visit_rows(state, measure_row);
  for (size_t a = 0; a < state->count; a++) {
    const antenna *own = &state->antennas[a];
    if (!is_constrained(state, a) || !(own->signal > 0))
      continue;
    state->fits[a].snr = own->signal / sqrt(fmax(own->expected, own->scattered));
    if (state->fits[a].snr >= state->problem->settings->min_snr)
      state->fits[a].verdict = SKW_FIT_SOLVED;
  }
}

void skw_fit_gains(const skw_fit_problem *problem, void *scratch, skw_antenna_fit *fits) {
  const size_t count = problem->sums->axes->antenna_count;
  fitting state = {.problem = problem,
                   .count = count,
                   .amplitude = problem->settings->rounds[problem->round - 1].amplitude,
                   .fits = fits,
                   .antennas = scratch,
                   .baselines = (baseline *)((antenna *)scratch + count),
                   .random = {problem->steps.first}};
  for (size_t a = 0; a < count; a++) {
    fits[a] = (skw_antenna_fit){1, 0, SKW_FIT_NO_DATA};
    state.antennas[a] = (antenna){0};
  }
  visit_rows(&state, survey_row);
  if (state.rows == 0)
    return;
  estimate_variance(&state);
  for (int pass = 0; pass < MOST_PASSES && !run_pass(&state); pass++)
    continue;
  judge(&state);
}
