/* The solve, on sums that are made from known gains. */
#include "calibrate/calibration.h"
#include "support/support.h"

enum { ANTENNAS = 12, STEPS = 6, BAD = 5, REFERENCE = 2 };

static double times[STEPS] = {0, 10, 20, 30, 1000, 1010};
static skw_calibration calibration;
static skw_step_gains trial;
static skw_gain_sums sums;
static double complex truth[STEPS][ANTENNAS][2];
static skw_random generator = {7};

static void set_up(void) {
  calibration = (skw_calibration){.settings = {.round_count = 3, .min_snr = 3},
                                  .axes = {STEPS, ANTENNAS, 2, times, .slack = 0.5},
                                  .reference = REFERENCE,
                                  .by_antenna = test_allocate((size_t)4 * ANTENNAS, 16)};
  sums.axes = &calibration.axes;
  ASSERT_OK(skw_step_gains_create(&calibration.axes, &calibration.gains));
  ASSERT_OK(skw_step_gains_create(&calibration.axes, &trial));
}

static void tear_down(void) {
  skw_step_gains_release(&calibration.gains);
  skw_step_gains_release(&trial);
  skw_gain_sums_release(&sums);
}

TestSuite(solve, .init = set_up, .fini = tear_down);

/* Phases are anything, and change every two steps. The amplitudes' mean is 1. */
static void draw_gains(double amplitudes) {
  for (size_t step = 0; step < STEPS; step++)
    for (size_t a = 0; a < ANTENNAS; a++)
      for (size_t feed = 0; feed < 2; feed++)
        truth[step][a][feed] = step % 2 ? truth[step - 1][a][feed]
                                        : (1 + ((a + feed) % 2 ? amplitudes : -amplitudes)) *
                                              cexp(skw_random_uniform(&generator, -3, 3) * I);
}

static double complex noise(double sigma) {
  const double real = skw_random_normal(&generator);
  return sigma * M_SQRT1_2 * (real + skw_random_normal(&generator) * I);
}

/* The sky is `flux` times the model. Every other row has its antennas the other way round. */
static void observe(double flux, double sigma, double outliers) {
  ASSERT_OK(skw_gain_sums_reset(&sums));
  for (uint32_t step = 0; step < STEPS; step++)
    for (uint32_t p = 0; p < ANTENNAS; p++)
      for (uint32_t q = 0; q < ANTENNAS; q++) {
        if (p == q || (p < q) == (p + q) % 2)
          continue;
        const bool wild = skw_random_uniform(&generator, 0, 1) < outliers;
        double complex hands[2];
        for (size_t feed = 0; feed < 2; feed++)
          hands[feed] =
              flux * truth[step][p][feed] * conj(truth[step][q][feed]) + noise(wild ? 1e4 : sigma);
        skw_gain_sums_add(&sums, (skw_row_place){step, p, q},
                          (skw_baseline_sums){skw_narrow((hands[0] + hands[1]) / 2),
                                              skw_narrow((hands[0] - hands[1]) / 2), 1, true});
      }
}

static const skw_round_outcome *solve(size_t round, bool amplitude, double seconds) {
  calibration.settings.rounds[round - 1] = (skw_selfcal_round){amplitude, seconds};
  ASSERT_OK(skw_calibration_solve(&calibration, test_context(), &sums, round, &trial));
  skw_step_gains_copy(&calibration.gains, &trial);
  return &calibration.outcomes[round];
}

/* The RMS over the gains that are not flagged, with the truth turned to the reference antenna. */
static double error(void) {
  double sum = 0, count = 0;
  for (size_t step = 0; step < STEPS; step++)
    for (size_t i = 0; i < (size_t)2 * ANTENNAS; i++) {
      const skw_step_gain *gain = skw_step_gain_at(&trial, step, i / 2, i % 2);
      const double complex turn = cexp(-carg(truth[step][REFERENCE][i % 2]) * I);
      if (gain->flagged_by)
        continue;
      sum += skw_power_of(skw_widen(gain->value) - turn * truth[step][i / 2][i % 2]);
      count++;
    }
  return sqrt(sum / count);
}

Test(solve, finds_exact_phases_in_intervals_that_start_again_after_a_gap) {
  draw_gains(0);
  observe(1, 0, 0);
  const skw_round_outcome *outcome = solve(1, false, 20);
  cr_assert_eq(outcome->intervals, 3);
  cr_assert_eq(outcome->solutions.tried, 3 * 2 * ANTENNAS);
  cr_assert_eq(outcome->solutions.failed, 0);
  cr_assert_lt(error(), 1e-5);
  cr_assert_not(trial.reweighs);
  cr_assert_eq(solve(2, false, 0)->intervals, STEPS);
  cr_assert_lt(error(), 1e-5);
}

Test(solve, amplitudes_multiply_earlier_phases_and_keep_the_flux_scale) {
  draw_gains(0.15);
  observe(1.7, 0, 0);
  solve(1, false, 20);
  cr_assert_float_eq(error(), 0.15, 1e-4);
  cr_assert_eq(solve(2, true, INFINITY)->intervals, 1);
  cr_assert_lt(error(), 1e-4);
}

/* A phase's error is sigma / sqrt(2 rows), and the reference antenna adds as much again. */
Test(solve, is_as_good_as_the_noise_allows_and_knows_it) {
  draw_gains(0);
  observe(1, 0.2, 0);
  const double snr = sqrt(2 * (ANTENNAS - 1)) / 0.2;
  cr_assert_float_eq(solve(1, false, 20)->median_snr, snr, 0.2 * snr);
  cr_assert_lt(error(), 1.3 / snr);
}

Test(solve, a_tenth_of_the_rows_may_be_wild) {
  draw_gains(0.15);
  observe(1, 0.01, 0.1);
  cr_assert_eq(solve(1, true, 20)->solutions.failed, 0);
  cr_assert_lt(error(), 0.006);
}

static void break_antenna(size_t antenna) {
  for (size_t step = 2; step < 4; step++)
    truth[step][antenna][1] = 0;
}

Test(solve, a_dead_feed_fails_until_a_round_as_short_finds_it_alive) {
  draw_gains(0);
  break_antenna(BAD);
  observe(1, 0.05, 0);
  cr_assert_eq(solve(1, false, 20)->solutions.failed, 1);
  cr_assert_eq(skw_round_counts(&calibration, 1)[BAD].failed, 1);
  cr_assert_eq(skw_step_gains_correction(&trial, (skw_row_place){3, 0, BAD}, true).weight, 0);
  cr_assert_eq(skw_step_gains_correction(&trial, (skw_row_place){1, 0, BAD}, true).weight, 1);
  cr_assert_eq(solve(2, true, INFINITY)->solutions.failed, 0);
  cr_assert_eq(skw_step_gain_at(&trial, 3, BAD, 1)->flagged_by, 1);
  cr_assert_lt(error(), 0.02);
  truth[2][BAD][1] = truth[3][BAD][1] = I;
  observe(1, 0.05, 0);
  solve(3, false, 20);
  cr_assert_eq(skw_step_gain_at(&trial, 3, BAD, 1)->flagged_by, 0);
  cr_assert_lt(error(), 0.02);
}

Test(solve, the_others_survive_the_reference_antenna) {
  draw_gains(0);
  break_antenna(REFERENCE);
  observe(1, 0.05, 0);
  cr_assert_eq(solve(1, false, 20)->unreferenced, 1);
  const double complex found = skw_widen(skw_step_gain_at(&trial, 2, 0, 1)->value) *
                               conj(skw_widen(skw_step_gain_at(&trial, 2, 1, 1)->value));
  cr_assert_lt(cabs(found - truth[2][0][1] * conj(truth[2][1][1])), 0.05);
}

Test(solve, noise_alone_gives_few_solutions) {
  draw_gains(0);
  observe(0, 1, 0);
  for (int amplitude = 0; amplitude < 2; amplitude++) {
    const skw_round_outcome *outcome = solve(1, amplitude, 20);
    cr_assert_gt(outcome->solutions.failed, 0.8 * (double)outcome->solutions.tried);
  }
}
