/* Major cycles that only update the residual, roughly, leave no trace in what is written. */
#include "job/fixture.h"

#define WIDE "-size 768 640 -scale 10asec "

enum { WIDE_PIXELS = 768 * 640 };

/* The bright source is in a corner, where the gridder's errors are largest. */
static void observe_corner(void) {
  static const point sources[] = {{-316, -268, {100}, 0}, {300, 200, {1}, 0}, {64, 48, {1e-3}, 0}};
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 6;
  observe("a.ms", &simulation, sources, 3);
}

static double rms_difference(const char *name, const char *other) {
  const float *a = read_pixels(name, WIDE_PIXELS),
              *b = other ? read_pixels(other, WIDE_PIXELS) : NULL;
  double squares = 0;
  for (size_t i = 0; i < WIDE_PIXELS; i++)
    squares += pow(a[i] - (b ? b[i] : 0), 2);
  return sqrt(squares / WIDE_PIXELS);
}

/* Cleans, and holds the residual to one that is made afresh from the model, a hundred times more
 * exactly. Returns its RMS over the dirty image's. */
static double clean(const char *flags) {
  const char *log = image(test_format(WIDE "-niter 5000 -mgain 0.8 -verbose -name p "
                                           "-no-update-model-required %s a.ms",
                                      flags))
                        .out;
  ASSERT_CONTAINS(log, "only updated");
  image(WIDE "-predict -wgridder-accuracy 1e-6 -name p a.ms");
  image(WIDE "-subtract-model -wgridder-accuracy 1e-6 -name q a.ms");
  const double dirty = rms_difference("p-dirty.fits", NULL);
  const double error = rms_difference("p-residual.fits", "q-dirty.fits") / dirty;
  cr_assert_lt(error, 3e-5, "%g", error);
  return rms_difference("p-residual.fits", NULL) / dirty;
}

Test(updates, a_clean_that_runs_out_of_cycles_ends_on_an_exact_residual) {
  observe_corner();
  cr_assert_lt(clean("-nmiter 2"), 0.1);
}

Test(updates, reach_a_source_that_is_a_hundred_thousand_times_fainter) {
  observe_corner();
  cr_assert_lt(clean("-threshold 0.2mJy"), 1e-5);
  cr_assert_float_eq(read_pixels("p-image.fits", WIDE_PIXELS)[320 * 768 + 384], 1e-3, 1e-4);
}

Test(updates, go_on_after_a_checkpoint) {
  observe_corner();
  interrupt(WIDE "-niter 5000 -mgain 0.8 -name p -no-update-model-required -nmiter 4 -checkpoint "
                 "a.ms",
            2);
  cr_assert_lt(clean("-nmiter 4 -checkpoint"), 3e-3);
}

Test(updates, and_exact_cycles_on_larger_pixels_agree_with_the_image_s_own) {
  enum { SIDE = 1024 };
  observe_two_points();
  const char *frame = "-size 1024 1024 -scale 2asec -weight natural";
  const char *log =
      image(test_format("%s -niter 2000 -mgain 0.7 -nmiter 4 -verbose -name p a.ms", frame)).out;
  ASSERT_CONTAINS(log, "larger pixels");
  image(test_format("%s -predict -wgridder-accuracy 1e-6 -name p a.ms", frame));
  image(test_format("%s -subtract-model -wgridder-accuracy 1e-6 -name q a.ms", frame));
  const float *found = read_pixels("p-residual.fits", (size_t)SIDE * SIDE),
              *truth = read_pixels("q-dirty.fits", (size_t)SIDE * SIDE);
  for (size_t i = 0; i < (size_t)SIDE * SIDE; i += 7)
    cr_assert_float_eq(found[i], truth[i], 2 * 1e-4);
}
