/* -mask-sources, by where the components of the model lie. */
#include "photometry/curves.h"

#define JOB FRAME "-niter 500 -mgain 0.8 -no-update-model-required -name p "

/* Two bright sources, and one of about five times the noise. */
static const spot sky[] = {{40, 60, 2}, {90, 30, 1}, {25, 20, 0.04}};

static void observe_sky(void) {
  skw_simulation simulation = short_track();
  simulation.noise = 0.3;
  observe_catalogue("a.uvfits", &simulation, write_catalogue("sky.csv", sky, 3));
  write_catalogue("first.csv", &(spot){40, 60, NAN}, 1);
  write_catalogue("faint.csv", &sky[2], 1);
}

TestSuite(masks, .init = observe_sky);

/* Of the model's absolute values, between two distances from a position. */
static double flux_about(spot middle, double least, double most) {
  const float *model = read_pixels("p-model.fits", PIXELS);
  double sum = 0;
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      const double distance = hypot(x - middle.x, y - middle.y);
      sum += distance >= least && distance <= most ? fabsf(model[y * WIDTH + x]) : 0;
    }
  return sum;
}

Test(masks, alone_it_opens_two_beams_or_the_radius) {
  image(JOB "-mask-sources first.csv a.uvfits");
  const double beams = 2 * read_number("p-image.fits", "BMAJ") * 360;
  cr_assert_float_eq(pixel("p-model.fits", 40, 60), 2, 0.1);
  cr_assert_gt(flux_about(sky[0], beams - 1, beams), 0);
  cr_assert_eq(flux_about(sky[0], beams + 1e-3, INFINITY), 0);
  image(JOB "-mask-sources first.csv -mask-radius 0.5amin a.uvfits");
  cr_assert_gt(flux_about(sky[0], 2, 3), 0);
  cr_assert_eq(flux_about(sky[0], 3.001, INFINITY), 0);
  write_catalogue("corner.csv", &(spot){40.4, 60.4, NAN}, 1);
  image(JOB "-mask-sources corner.csv -mask-radius 1masec a.uvfits");
  cr_assert_gt(pixel("p-model.fits", 40, 60), 1.9);
}

Test(masks, a_sources_size_widens_its_disc) {
  test_shell_ok("sed '1s/$/,major,minor/; 2s/$/,60,40/' first.csv >wide.csv");
  image(JOB "-mask-sources wide.csv -mask-radius 20 a.uvfits");
  cr_assert_gt(flux_about(sky[0], 7, 8), 0);
  cr_assert_eq(flux_about(sky[0], 8.001, INFINITY), 0);
}

Test(masks, beside_the_automatic_mask_it_adds_faint_sources_and_hides_none) {
  const char *const ways[] = {"", "-multiscale -multiscale-scales 0,8"};
  for (size_t i = 0; i < 2; i++) {
    image(test_format(JOB "-auto-mask 10 -auto-threshold 2 %s a.uvfits", ways[i]));
    cr_assert_eq(flux_about(sky[2], 0, 8), 0);
    image(test_format(JOB "-auto-mask 10 -auto-threshold 2 -mask-sources faint.csv %s a.uvfits",
                      ways[i]));
    cr_assert_gt(flux_about(sky[2], 0, 1.5), 0.005);
    cr_assert_eq(flux_about(sky[2], 10, 25), 0);
    cr_assert_float_eq(pixel("p-image.fits", 90, 30), 1, 0.02);
    cr_assert_gt(flux_about(sky[1], 0, 5), 0.95);
  }
  image(JOB "-auto-mask 10 -auto-threshold 2 -mask-sources faint.csv -clean-border 28 a.uvfits");
  cr_assert_eq(flux_about(sky[2], 0, 8), 0);
}

Test(masks, beside_a_fits_mask_both_are_open) {
  image(FRAME "-name q a.uvfits");
  float *open = test_allocate(PIXELS, sizeof *open);
  open[30 * WIDTH + 90] = 1;
  write_like("mask.fits", "q-image.fits", open, 0);
  for (int automatic = 0; automatic < 2; automatic++) {
    image(test_format(JOB "-fits-mask mask.fits -mask-sources first.csv -mask-radius 5 %s a.uvfits",
                      automatic ? "-auto-mask 5 -auto-threshold 1" : ""));
    cr_assert_float_eq(pixel("p-model.fits", 90, 30), 1, 0.02);
    cr_assert_float_eq(flux_about(sky[0], 0, INFINITY), 3, 0.03);
    cr_assert_eq(flux_about(sky[0], 1, 50), 0);
  }
}

Test(masks, a_checkpoint_belongs_to_its_list_and_radius) {
#define RESUMABLE JOB "-j 1 -auto-mask 10 -auto-threshold 2 -checkpoint a.uvfits"
  image(RESUMABLE " -mask-sources faint.csv -name q");
  interrupt(RESUMABLE " -mask-sources faint.csv", 3);
  assert_refused(RESUMABLE, "-mask-sources");
  assert_refused(RESUMABLE " -mask-sources first.csv", "-mask-sources");
  assert_refused(RESUMABLE " -mask-sources faint.csv -mask-radius 30", "-mask-radius");
  ASSERT_CONTAINS(image(RESUMABLE " -mask-sources faint.csv").out, "Resuming");
  cr_assert_lt(difference("p-image.fits", "q-image.fits"), 1e-3);
}

Test(masks, a_list_that_does_nothing_is_named) {
  write_catalogue("far.csv", &(spot){-500, 0, 1}, 1);
  ASSERT_CONTAINS(image(JOB "-mask-sources far.csv a.uvfits").err, "far.csv lies in the image");
  cr_assert_eq(flux_about(sky[0], 0, INFINITY), 0);
  ASSERT_CONTAINS(image(FRAME "-mask-sources far.csv a.uvfits").out, "no effect: -mask-sources");
  assert_refused(JOB "-mask-radius 30 a.uvfits", "-mask-sources");
}
