/* The simulator's gain errors and flares. */
#include <complex.h>

#include "formats/pattern.h"

enum { STATIONS = 24, BASELINES = STATIONS * (STATIONS - 1) / 2, STEPS = 4, CELL = 2 * 4 };

/* [STEPS][BASELINES][CELL], of one polarised source. */
static const double complex *observe(const char *flags) {
  test_write_file("sky.csv", "name,ra_deg,dec_deg,flux_jy,Q,U\nstar,202.8,30.1,2,0,1\n");
  test_shell_ok(
      "skyweft simulate -sky sky.csv -times 4 -step 30 -channels 2 -correlations 4 %s a.ms", flags);
  skw_reader *reader = open_sample("a.ms");
  double complex *values = test_allocate((size_t)STEPS * BASELINES * CELL, sizeof *values);
  size_t count = 0, done = 0;
  const skw_chunk *chunks = all_chunks(reader, 10000, &count);
  for (size_t c = 0; c < count; c++) {
    const skw_rows rows = rows_for(reader, &chunks[c]);
    ASSERT_OK(skw_reader_read(reader, &chunks[c], &rows));
    for (size_t i = 0; i < chunks[c].rows * CELL; i++)
      values[done++] = rows.data[i].re + I * rows.data[i].im;
  }
  cr_assert_eq(done, STEPS * BASELINES * CELL);
  skw_reader_close(reader);
  return values;
}

static size_t item(size_t step, size_t first, size_t second) {
  return (step * BASELINES + first * (2 * STATIONS - first - 3) / 2 + second - 1) * CELL;
}

/* Each feed's gain, from the ratios of its baselines to stations 0, 1 and 2. */
static void find_gains(const double complex *ratios, size_t step, double complex gains[][2]) {
  for (size_t feed = 0; feed < 2; feed++) {
    const double complex *hand = ratios + 3 * feed;
    gains[0][feed] =
        sqrt(cabs(hand[item(step, 0, 1)] * hand[item(step, 0, 2)] / hand[item(step, 1, 2)]));
    if (feed == 1)
      gains[0][1] = gains[0][0] * hand[item(step, 0, 1)] / ratios[item(step, 0, 1) + 1];
    for (size_t s = 1; s < STATIONS; s++)
      gains[s][feed] = conj(hand[item(step, 0, s)] / gains[0][feed]);
  }
}

Test(simulated_errors, gains_belong_to_feeds_and_hold_for_their_interval) {
  const double complex *ideal = observe("");
  const double complex *raw = observe("-phase-errors 20 -amplitude-errors 0.1 -gain-interval 1min");
  double complex *ratios = test_allocate((size_t)STEPS * BASELINES * CELL, sizeof *ratios);
  double complex gains[STEPS][STATIONS][2];
  for (size_t i = 0; i < (size_t)STEPS * BASELINES * CELL; i++)
    ratios[i] = raw[i] / ideal[i];
  double phases = 0, amplitudes = 0, mean = 0;
  for (size_t step = 0; step < STEPS; step++) {
    find_gains(ratios, step, gains[step]);
    for (size_t a = 0; a < STATIONS; a++) {
      mean += cabs(gains[step][a][1]) / (STEPS * STATIONS);
      for (size_t b = a + 1; b < STATIONS; b++)
        for (size_t i = 0; i < CELL; i++) {
          const double complex ratio = ratios[item(step, a, b) + i];
          cr_assert_lt(cabs(ratio - gains[step][a][i / 2 % 2] * conj(gains[step][b][i % 2])), 1e-4);
          phases += pow(carg(ratio), 2) / (2 * STEPS * BASELINES * CELL);
          amplitudes += pow(log(cabs(ratio)), 2) / (2 * STEPS * BASELINES * CELL);
        }
    }
  }
  cr_assert_float_eq(mean, 1, 1e-4);
  cr_assert_float_eq(sqrt(phases) * 180 / M_PI, 20, 4);
  cr_assert_float_eq(sqrt(amplitudes), 0.1, 0.02);
  cr_assert_lt(cabs(gains[0][5][0] - gains[1][5][0]) + cabs(gains[2][5][0] - gains[3][5][0]), 1e-4);
  cr_assert_gt(cabs(gains[1][5][0] - gains[2][5][0]), 1e-2);
}

Test(simulated_errors, a_flare_adds_stokes_i_in_its_steps) {
  const double complex *values = observe("-flare star 500mJy 1 3");
  for (size_t step = 0; step < STEPS; step++) {
    cr_assert_float_eq(cabs(values[item(step, 3, 9)]), step == 1 || step == 2 ? 2.5 : 2, 0.1);
    cr_assert_float_eq(cabs(values[item(step, 3, 9)]) - 2 * cabs(values[item(step, 3, 9) + 1]),
                       step == 1 || step == 2 ? 0.5 : 0, 1e-5);
  }
}

Test(simulated_errors, that_cannot_be_made_are_refused) {
  test_assert_refused(test_shell("skyweft simulate -flare nova 1 0 2 a.ms"), "named 'nova'");
  test_assert_refused(test_shell("skyweft simulate -flare s0 1 3 17 a.ms"),
                      "within the time steps");
  test_assert_refused(test_shell("skyweft simulate -flare s0 1 -1 2 a.ms"), "-flare");
  test_assert_refused(test_shell("skyweft simulate -gain-interval 60 a.ms"), "amplitude errors");
  cr_assert_not(test_exists(test_path("a.ms")));
}
