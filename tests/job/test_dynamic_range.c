/* Major cycles on compressed samples reach far below the gridder's tolerance. */
#include "job/fixture.h"

enum { FAINT_X = 100, FAINT_Y = 70 };

/* Returns the largest pixel of the restored image away from both sources, as a fraction of the
 * bright one; and likewise the RMS. */
static double clean_deeply(const char *accuracy, double *rms) {
  static const point sources[] = {{8, 6, {1000}, 0}, {FAINT_X, FAINT_Y, {1e-3}, 0}};
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 24;
  simulation.channels = 96;
  observe("deep.ms", &simulation, sources, 2);
  const char *flags = FRAME "-niter 20000 -nmiter 20 -mgain 0.8 -threshold 0.3mJy -verbose";
  ASSERT_CONTAINS(image(test_format("%s %s -name p deep.ms", flags, accuracy)).out, "became");

  const float *restored = read_pixels("p-image.fits", PIXELS);
  double worst = 0, squares = 0, count = 0;
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      if (hypot(x - 8, y - 6) > 16 && hypot(x - FAINT_X, y - FAINT_Y) > 6) {
        worst = fmax(worst, fabsf(restored[y * WIDTH + x]));
        squares += pow(restored[y * WIDTH + x], 2);
        count++;
      }
  *rms = sqrt(squares / count) / 1000;
  cr_assert_float_eq(restored[6 * WIDTH + 8], 1000, 0.1);
  return worst / 1000;
}

Test(dynamic_range, passes_a_million_at_the_default_accuracy) {
  double rms = 1;
  clean_deeply("", &rms);
  cr_assert_lt(rms, 1e-6, "%g", rms);
}

Test(dynamic_range, shows_a_source_a_million_times_fainter_at_the_best_accuracy) {
  double rms = 1;
  const double worst = clean_deeply("-wgridder-accuracy 1e-6", &rms);
  cr_assert_lt(worst, 5e-7, "%g", worst);
  cr_assert_float_eq(pixel("p-image.fits", FAINT_X, FAINT_Y), 1e-3, 2e-4);
}

Test(dynamic_range, in_double_precision_is_that_of_the_stored_numbers) {
  observe_two_points();
  image(FRAME "-gridder direct-ft -name truth a.ms");
  const test_result run =
      image(FRAME CLEAN "-wgridder-accuracy 1e-10 -dd-psf-grid 2 1 -name p a.ms");
  ASSERT_CONTAINS(run.err, "stored in single");
  cr_assert_lt(difference("p-dirty.fits", "truth-dirty.fits"), 2.4e-7); /* the peak's last place */
  image(FRAME "-wgridder-accuracy 1e-7 -subtract-model -name q a.ms");
  cr_assert_lt(difference("q-dirty.fits", "p-residual.fits"), 1e-7);
  image(FRAME CLEAN
        "-wgridder-accuracy 1e-7 -selfcal p:inf -apply-primary-beam -beam-model airy -name s a.ms");
  cr_assert_float_eq(pixel("s-image.fits", 40, 60), pixel("p-image.fits", 40, 60), 1e-2);
  assert_refused(FRAME "-wgridder-accuracy 1e-7 -gridder idg-only a.ms", "single precision");
  assert_refused(FRAME "-wgridder-accuracy 1e-7 -grid-with-beam a.ms", "single precision");
}
