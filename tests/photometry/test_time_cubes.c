/* Cubes with a time axis, against the files of each interval. */
#include "photometry/curves.h"

#define JOB FRAME "-niter 20 -intervals-out 4 -no-update-model-required "

TestSuite(time_cubes, .init = observe_two_points);

static void assert_plane(const char *cube, size_t plane, const char *file) {
  const float *planes = read_pixels(cube, (plane + 1) * PIXELS);
  cr_assert_lt(skw_relative_error(planes + plane * PIXELS, read_pixels(file, PIXELS), PIXELS), 1e-4,
               "%s is not plane %zu of %s", file, plane, cube);
}

Test(time_cubes, intervals_and_channels_share_a_file) {
  image(JOB "-channels-out 2 -name p a.ms");
  image(JOB "-channels-out 2 -time-cube -name q a.ms");
  cr_assert_str_eq(list_files("q-*image*"), "q-MFS-cube-image.fits q-cube-image.fits ");
  for (size_t t = 0; t < 4; t++) {
    assert_plane("q-MFS-cube-image.fits", t, test_format("p-t%04zu-MFS-image.fits", t));
    for (size_t c = 0; c < 2; c++)
      assert_plane("q-cube-image.fits", 2 * t + c, test_format("p-t%04zu-%04zu-image.fits", t, c));
  }
  test_shell_ok("fitsverify q-*");
  test_shell_ok("/usr/bin/python3 '" SKW_SOURCE_DIR "/tests/photometry/time_axis.py' "
                "q-cube-image.fits 900 p-t000?-000?-image.fits");
  ASSERT_CONTAINS(image(JOB "-channels-out 2 -cube -name r a.ms").out, "-time-cube");
  cr_assert(test_exists(test_path("r-t0003-cube-image.fits")));
}

Test(time_cubes, one_channel_needs_only_cube) {
  image(JOB "-name p a.ms");
  image(JOB "-cube -png -name q a.ms");
  cr_assert_str_eq(list_files("q-*image.fits q-t0003*"), "q-cube-image.fits q-t0003-image.png ");
  assert_plane("q-cube-model.fits", 3, "p-t0003-model.fits");
  ASSERT_CONTAINS(image(FRAME "-intervals-out 5 -cube -name r a.ms").err, "TIME axis is off");
  assert_refused(JOB "-fits-mask q-cube-model.fits a.ms", "'TIME'");
}

Test(time_cubes, models_are_read_back_by_interval) {
  image(JOB "-channels-out 2 -name p a.ms");
  image(JOB "-channels-out 2 -time-cube -name q a.ms");
  assert_refused("-predict -name q a.ms", "has 4 intervals, and 1 are needed");
  for (const char *name = "pq"; *name; name++) {
    image(test_format("-predict -intervals-out 4 -channels-out 2 -name %c a.ms", *name));
    image(test_format(FRAME "-data-column MODEL_DATA -name %c-predicted a.ms", *name));
    image(test_format(JOB "-channels-out 2 -continue %s -name %c a.ms",
                      *name == 'q' ? "-time-cube" : "", *name));
  }
  cr_assert_gt(pixel("q-predicted-image.fits", 40, 60), 1);
  cr_assert_lt(difference("p-predicted-image.fits", "q-predicted-image.fits"), 1e-4);
  assert_plane("q-cube-model.fits", 5, "p-t0002-0001-model.fits");
}
