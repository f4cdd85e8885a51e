/* The simulator, against sums and geometry worked out here, and the two subcommands. */
#include <complex.h>

#include "formats/pattern.h"
#include "simulate/simulate.h"
#include "simulate/synthesis.h"

static skw_reader *simulate(const skw_simulation *simulation, const skw_sky *sky,
                            const char *name) {
  ASSERT_OK(skw_simulate(skw_context_services(test_context()), simulation, sky, test_path(name)));
  return open_sample(name);
}

static double complex truth(const skw_source *source, const skw_field *field, const double *uvw,
                            double frequency, skw_correlation kind) {
  const double east = source->ra - field->ra, k = frequency / SKW_SPEED_OF_LIGHT;
  const double l = cos(source->dec) * sin(east);
  const double m =
      sin(source->dec) * cos(field->dec) - cos(source->dec) * sin(field->dec) * cos(east);
  const double along =
      k * (uvw[0] * sin(source->angle) + uvw[1] * cos(source->angle)) * source->major;
  const double across =
      k * (uvw[0] * cos(source->angle) - uvw[1] * sin(source->angle)) * source->minor;
  const double *s = source->stokes;
  const double complex mixed[] = {s[0] + s[3], s[1] + I * s[2], s[1] - I * s[2], s[0] - s[3],
                                  s[0] + s[1], s[2] + I * s[3], s[2] - I * s[3], s[0] - s[1]};
  return mixed[kind - SKW_CORR_RR] * pow(frequency / 1.4e9, source->terms[0]) *
         exp(-M_PI * M_PI * (along * along + across * across) / (4 * M_LN2)) *
         cexp(2 * M_PI * I * k *
              (uvw[0] * l + uvw[1] * m + uvw[2] * (sqrt(1 - l * l - m * m) - 1)));
}

static void check_sky(const char *name, skw_feeds feeds) {
  skw_source sources[] = {
      {"point", 3.56, 0.53, {2, 0.3, -0.2, 0.1}, 1.4e9, {-0.7}, 1, 1, 0, 0, 0, 0, 0},
      {"blob", 3.53, 0.52, {1, 0, 0, 0}, 1.4e9, {2}, 1, 1, 4e-4, 1e-4, 0.5, 0, 0}};
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = simulation.windows = 2;
  simulation.channels = 53;
  simulation.step = 60;
  simulation.drift = 1;
  simulation.hour_angle = 0.6;
  simulation.correlations = 4;
  simulation.feeds = feeds;
  skw_reader *reader = simulate(&simulation, &(skw_sky){2, sources}, name);
  size_t count = 0;
  const skw_chunk *chunks = all_chunks(reader, 1000, &count);
  cr_assert(count == 4 && reader->info->field_count == 2 && reader->time_count == 2);
  double worst = 0;
  for (const skw_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
    const skw_window *window = &reader->info->windows[chunk->window];
    const skw_rows rows = rows_for(reader, chunk);
    ASSERT_OK(skw_reader_read(reader, chunk, &rows));
    for (size_t i = 0; i < chunk->rows * 53 * 4; i += 3) {
      double complex error = rows.data[i].re + I * rows.data[i].im;
      for (size_t s = 0; s < 2; s++)
        error -= truth(&sources[s], &reader->info->fields[chunk->field], rows.uvw + i / 212 * 3,
                       window->frequencies[i / 4 % 53], window->correlations[i % 4]);
      worst = cabs(error) < worst ? worst : cabs(error);
    }
  }
  cr_assert_lt(worst, 5e-6, "%s: %g", name, worst);
  skw_reader_close(reader);
}

Test(simulate, equals_a_direct_sum_in_both_formats) {
  check_sky("sim.ms", SKW_FEEDS_LINEAR);
  check_sky("sim.uvfits", SKW_FEEDS_LINEAR);
  check_sky("sim.ms", SKW_FEEDS_CIRCULAR);
}

Test(simulate, a_baseline_turns_with_the_earth) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.layout = test_write_file("two.csv", "100,0,0\n0,0,0\n");
  simulation.times = 1;
  simulation.hour_angle = 0.4;
  skw_reader *reader = simulate(&simulation, &(skw_sky){0}, "two.uvfits");
  size_t count = 0;
  const skw_chunk *chunk = all_chunks(reader, 1, &count);
  const skw_rows rows = rows_for(reader, chunk);
  ASSERT_OK(skw_reader_read(reader, chunk, &rows));
  cr_assert_float_eq(rows.uvw[0], 100 * cos(0.4), 1e-6);
  cr_assert_float_eq(rows.uvw[1], 100 * sin(0.4) * sin(simulation.dec), 1e-6);
  cr_assert_float_eq(rows.uvw[2], -100 * sin(0.4) * cos(simulation.dec), 1e-6);
  skw_reader_close(reader);
}

Test(simulate, noise_weights_and_flags) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.channels = 50;
  simulation.noise = 2;
  simulation.weight_spread = 0.5;
  simulation.flagged = 0.1;
  skw_reader *reader = simulate(&simulation, &(skw_sky){0}, "noise.ms");
  size_t count = 0;
  const skw_chunk *chunk = all_chunks(reader, 10000, &count);
  const skw_rows rows = rows_for(reader, chunk);
  ASSERT_OK(skw_reader_read(reader, chunk, &rows));
  const size_t items = chunk->rows * 100;
  double used = 0, mean = 0, power = 0, fourth = 0, neighbours = 0, spread = 0;
  for (size_t i = 0; i + 1 < items; i += 2) {
    if (rows.flags[i])
      continue;
    const double x = rows.data[i].re * sqrtf(rows.weights[i]) / 2;
    used++;
    mean += x;
    power += x * x;
    fourth += x * x * x * x;
    neighbours += x * (rows.data[i].im + rows.data[i + 1].re) / 2;
    spread += (rows.weights[i] - 1) * (rows.weights[i] - 1);
  }
  cr_assert_float_eq(2 * used / items, 0.9, 0.003);
  cr_assert(fabs(mean / used) < 0.01 && fabs(neighbours / used) < 0.015);
  cr_assert(fabs(power / used - 1) < 0.015 && fabs(fourth / used - 3) < 0.1);
  cr_assert_float_eq(spread / used, 1.0 / 12, 0.002);
  skw_reader_close(reader);
}

Test(simulate, every_vector_path_agrees) {
  const skw_component components[] = {{0.1, -0.2, 0, 0, 0}, {0.01, 0, 1e-7, 2e-8, 3e-7}};
  skw_sum_request request = {.wavenumber = 4,
                             .step = 0.01,
                             .channels = 5,
                             .component_count = 2,
                             .components = components,
                             .fluxes = (double[]){1, 2, 3, 4, 5}};
  for (int i = 0; i < 3 * SKW_SUM_ROWS; i++)
    request.uvw[i % 3][i / 3] = 700 * sin(i);
  skw_sums sums[3][5];
  float re[3][32], im[3][32];
  for (skw_isa isa = SKW_ISA_PORTABLE; isa <= skw_context_services(test_context())->isa; isa++) {
    SKW_PICK_VARIANT(isa, skw_synthesis)->sum(&request, sums[isa]);
    SKW_PICK_VARIANT(isa, skw_synthesis)->noise(9, 32, re[isa], im[isa]);
    for (int i = 0; i < SKW_SUM_ROWS; i++) {
      cr_assert_float_eq(sums[isa][4].im[i], sums[0][4].im[i], 1e-10);
      cr_assert_lt(fabsf(re[isa][i] - re[0][i]) + fabsf(im[isa][i] - im[0][i]), 1e-5);
    }
  }
}

Test(commands, a_saved_sky_and_any_threads_give_the_same_file) {
  test_shell_ok(
      "skyweft simulate -times 2 -noise 1 -j 1 -gaussians 2 -save-sky sky a.uvfits &&"
      "skyweft simulate -times 2 -noise 1 -j 3 -gaussians 2 b.uvfits && cmp a.uvfits b.uvfits &&"
      "skyweft simulate -times 2 -sky sky -save-sky again c.uvfits && cmp sky again");
  cr_assert_str_eq(test_shell_ok("grep -c POINT sky; grep -c GAUSSIAN sky").out, "20\n2\n");
}

Test(commands, info_describes_and_suggests) {
  const char *out = test_shell_ok("skyweft simulate -layout mid -dec -40:30:00 -times 3 -windows 2 "
                                  "-feeds circular -telescope KAT 'my [1].ms/' && skyweft info my*")
                        .out;
  static const char *const parts[] = {"12096 rows, 96768 samples",
                                      "KAT, 64 stations",
                                      "-40.30.00.00",
                                      "Window 1:   8 channels of 12500 kHz",
                                      "RR LL",
                                      "Dishes:     13.5 m"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    ASSERT_CONTAINS(out, parts[i]);
  const double resolution = strtod(strstr(out, "resolution ") + 11, NULL);
  const double scale = strtod(strstr(out, "-scale ") + 7, NULL);
  cr_assert(resolution / scale >= 3 && resolution / scale < 3.4);
}

Test(commands, simulate_refuses_and_loses_nothing) {
  test_shell_ok("mkdir real.ms && echo data > real.ms/table.dat && echo data > real.uvfits");
  static const char *const cases[][2] = {
      {"real.ms", "not an earlier simulation"},
      {"real.uvfits", "not an earlier simulation"},
      {"no/such.ms", "no/such.ms"},
      {"x.uvh5", "not UVH5"},
      {"-band 2GHz 1GHz x.ms", "edges rise"},
      {"-dec 100 x.ms", "beyond the pole"},
      {"-times 9000000 -windows 99 x.ms", "rows; a set may have"},
      {"", "name the file"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const test_result result = test_shell("skyweft simulate %s", cases[i][0]);
    cr_assert(result.status == 1 || result.status == 2, "%s", cases[i][0]);
    ASSERT_CONTAINS(result.err, cases[i][1]);
  }
  cr_assert_str_eq(test_shell_ok("cat real.ms/table.dat real.uvfits; ls").out,
                   "data\ndata\nreal.ms\nreal.uvfits\n");
}
