/* -photometry, against the fluxes that direct sums were made from. */
#include "photometry/curves.h"

#define MEASURE "-photometry sky.csv -no-images -no-update-model-required -name p "

static void assert_flux(table found, size_t row, double wanted, double tolerance) {
  const double flux = number(found, row, "flux_jy");
  cr_assert_float_eq(flux, wanted, tolerance, "row %zu has %g for %g", row, flux, wanted);
  cr_assert_str_empty(cell(found, row, "reason"));
}

Test(fluxes, a_flux_depends_neither_on_the_pixel_nor_on_the_clean) {
  skw_simulation simulation = short_track();
  simulation.band[0] = 2.4e9;
  simulation.band[1] = 2.6e9;
  const char *const cleans[] = {"", "-niter 5", "-niter 999 -mgain 0.8 -threshold 3mJy",
                                "-niter 300 -mgain 0.8 -multiscale -beam-size 90"};
  for (const spot *at = (const spot[]){{40.5, 60.5, 2}, {81.2, 30.7, 2}, {.flux = 0}}; at->flux > 0;
       at++) {
    observe_catalogue("a.uvfits", &simulation, write_catalogue("sky.csv", at, 1));
    for (size_t i = 0; i < sizeof cleans / sizeof *cleans; i++) {
      image(test_format(FRAME MEASURE "%s a.uvfits", cleans[i]));
      assert_flux(read_table("p-photometry.csv"), 0, 2, 0.006);
    }
  }
  cr_assert_str_eq(list_files("p*"), "p-photometry.csv ");
  image(FRAME "-niter 100 -name q a.uvfits");
  cr_assert_lt(read_number("q-image.fits", "BMIN") * 360, 2.6, "the pixels are meant to be coarse");
}

Test(fluxes, positions_at_the_edges_are_measured) {
  const skw_simulation simulation = short_track();
  const spot edges[] = {{0, 0, 1}, {0.5, 50.5, 1}, {126.4, 94.6, 1}, {9.5, 88.5, 1}, {127, 95, 1}};
  for (const spot *at = edges; at < edges + sizeof edges / sizeof *edges; at++) {
    observe_catalogue("a.uvfits", &simulation, write_catalogue("sky.csv", at, 1));
    image(FRAME MEASURE "a.uvfits");
    assert_flux(read_table("p-photometry.csv"), 0, 1, 0.02);
  }
}

Test(fluxes, a_bright_neighbours_sidelobes_do_not_count) {
  const skw_simulation simulation = short_track();
  const spot pair[] = {{60, 50, 10}, {68.2, 51.4, 0.2}};
  observe_catalogue("a.uvfits", &simulation, write_catalogue("sky.csv", pair, 2));
  image(FRAME CLEAN MEASURE "a.uvfits");
  assert_flux(read_table("p-photometry.csv"), 1, 0.2, 0.002);
}

Test(fluxes, each_plane_has_its_rows_in_order) {
  skw_simulation simulation = short_track();
  simulation.correlations = 4;
  observe("a.ms", &simulation, &(point){40, 60, {2, -0.4}, -1}, 1);
  write_catalogue("sky.csv", (const spot[]){{-0.1, 5, NAN}, {40, 60, NAN}}, 2);
  for (int joined = 0; joined < 2; joined++) {
    image(test_format(FRAME CLEAN "-photometry sky.csv -intervals-out 2 -channels-out 2 -pol iq "
                                  "-no-update-model-required %s -name p a.ms",
                      joined ? "-join-channels -join-polarizations" : ""));
    const table found = read_table("p-photometry.csv"), means = read_table("p-MFS-photometry.csv");
    cr_assert(found.rows == 16 && means.rows == 8);
    for (size_t plane = 0; plane < 8; plane++) {
      const size_t row = 2 * plane + 1, channel = plane / 2 % 2, interval = plane / 4;
      const double frequency = 1.35e9 + 1e8 * (double)channel;
      assert_flux(found, row, (plane % 2 ? -0.4 : 2) * 1.4e9 / frequency, 2e-3);
      cr_assert_str_eq(cell(found, row, "polarization"), plane % 2 ? "Q" : "I");
      cr_assert_eq(number(found, row, "frequency_hz"), frequency);
      cr_assert_eq(number(found, row, "channel"), channel);
      cr_assert_eq(number(found, row, "interval"), interval);
      cr_assert_float_eq(86400 * (number(found, row, "time_mjd") - number(found, 0, "time_mjd")),
                         7200.0 * (double)interval, 1e-3);
      cr_assert_str_eq(cell(found, row - 1, "reason"), "outside_image");
      cr_assert_str_empty(cell(found, row - 1, "flux_jy"));
    }
    assert_flux(means, 7, pixel("p-t0001-MFS-Q-image.fits", 40, 60), 1e-3);
    cr_assert_str_eq(cell(means, 7, "channel"), "MFS");
  }
  /* The first interval's middle is one and a half steps after its first. */
  test_shell_ok("/usr/bin/python3 -c \"from datetime import *; "
                "late = datetime(1858, 11, 17) + timedelta(%s) - datetime.fromisoformat('%s'); "
                "assert abs(late.total_seconds() - 2700) < 0.1\"",
                cell(read_table("p-photometry.csv"), 0, "time_mjd"),
                read_string("p-t0000-MFS-psf.fits", "DATE-OBS"));
}

Test(fluxes, the_beam_is_divided_out_down_to_its_limit) {
  skw_simulation simulation = short_track();
  simulation.beam_model = "gaussian:40";
  simulation.band[0] = 1.39e9;
  simulation.band[1] = 1.41e9;
  const spot sky[] = {{30.5, 60.3, 2}, {125, 93, 0}};
  observe_catalogue("a.ms", &simulation, write_catalogue("sky.csv", sky, 2));
  const char *const ways[] = {"-apply-primary-beam", "-apply-primary-beam -reuse-primary-beam",
                              "-grid-with-beam -niter 100 -mgain 0.8"};
  for (size_t i = 0; i < 3; i++) {
    image(test_format(FRAME "-photometry sky.csv -beam-model gaussian:40 -primary-beam-limit 0.5 "
                            "%s -name p a.ms",
                      ways[i]));
    const table found = read_table("p-photometry.csv");
    const double width = 1.029 * SKW_SPEED_OF_LIGHT / 1.4e9 / 40;
    const double response = exp2(-4 * pow(hypot(33.5, 12.3) * 10 * ARCSEC / width, 2));
    assert_flux(found, 0, 2, 0.005);
    cr_assert_float_eq(number(found, 0, "beam_response"), response, 1e-3);
    cr_assert_float_eq(number(found, 0, "noise_jy") / number(found, 0, "error_jy"), response, 2e-3);
    cr_assert_str_eq(cell(found, 1, "reason"), "outside_beam");
    cr_assert(isnan(number(found, 1, "flux_jy")) && number(found, 1, "beam_response") < 0.35);
  }
}

Test(fluxes, errors_are_the_scatter_of_empty_sky) {
  skw_simulation simulation = short_track();
  simulation.noise = 1;
  spot grid[300];
  for (int i = 0; i < 300; i++) {
    const int row = i / 20;
    grid[i] = (spot){3 + 6.3 * (i % 20), 3 + 6.3 * row, 0};
  }
  observe_catalogue("a.uvfits", &simulation, write_catalogue("sky.csv", grid, 300));
  image(FRAME MEASURE "-weight natural -intervals-out 8 a.uvfits");
  const table found = read_table("p-photometry.csv");
  /* Two hands of two channels on 276 baselines. */
  const double thermal = 1 / sqrt(4 * 276.0);
  double squares = 0, error = 0;
  for (size_t row = 0; row < found.rows; row++) {
    squares += pow(number(found, row, "flux_jy") / number(found, row, "error_jy"), 2);
    error += number(found, row, "error_jy");
  }
  cr_assert_float_eq(sqrt(squares / 2400), 1, 0.06, "%g", sqrt(squares / 2400));
  cr_assert_float_eq(error / 2400 / thermal, 1, 0.06, "%g", error / 2400 / thermal);
}

Test(fluxes, a_plane_without_samples_says_so) {
  skw_simulation simulation = short_track();
  const char *sky = write_catalogue("sky.csv", &(spot){40.5, 60, 2}, 1);
  simulation.channels = 1;
  observe_catalogue("a.uvfits", &simulation, sky);
  simulation.band[0] = 1.5e9;
  simulation.band[1] = 1.7e9;
  simulation.flagged = 1;
  observe_catalogue("b.uvfits", &simulation, sky);
  image(FRAME MEASURE "-niter 50 -channels-out 2 -report a.uvfits b.uvfits");
  const table found = read_table("p-photometry.csv");
  assert_flux(found, 0, 2, 0.005);
  assert_flux(read_table("p-MFS-photometry.csv"), 0, 2, 0.005);
  cr_assert_str_eq(cell(found, 1, "reason"), "no_samples");
  cr_assert(isnan(number(found, 1, "flux_jy")) && isnan(number(found, 1, "error_jy")));
}

Test(fluxes, a_resumed_or_continued_job_gives_the_whole_table) {
  const skw_simulation simulation = short_track();
  observe_catalogue("a.uvfits", &simulation, write_catalogue("sky.csv", &(spot){40.5, 60.4, 2}, 1));
  const char *job = FRAME "-j 1 -niter 99 -mgain 0.5 -nmiter 3 -intervals-out 2 -checkpoint "
                          "-photometry sky.csv -name p a.uvfits";
  interrupt(job, 6);
  cr_assert_str_eq(list_files("p*csv*"), " ");
  ASSERT_CONTAINS(image(job).out, "Resuming");
  for (int pass = 0; pass < 2; pass++) {
    for (size_t row = 0; row < 2; row++)
      assert_flux(read_table("p-photometry.csv"), row, 2, 0.005);
    image(FRAME MEASURE "-intervals-out 2 -continue a.uvfits");
  }
}
