/* Stages that run side by side give what they give in line, and do their work once. */
#include "job/fixture.h"

TestSuite(pipeline, .init = observe_two_points);

/* Few enough iterations that rounding cannot change their order. */
#define JOB FRAME "-niter 12 -mgain 0.6 -weight briggs 0 "

static void assert_as_in_line(const char *flags, const char *runners) {
  image(test_format(JOB "-j 1 %s -name q a.ms", flags));
  ASSERT_CONTAINS(image(test_format(JOB "-j 4 -v %s -name p a.ms", flags)).out, runners);
  char *names = test_format("%s", list_files("p-*.fits")), *rest = NULL;
  size_t count = 0;
  for (char *name = strtok_r(names, " \n", &rest); name;
       name = strtok_r(NULL, " \n", &rest), count++)
    cr_assert_lt(difference(name, test_format("q%s", name + 1)), 2e-4, "%s: %s", flags, name);
  cr_assert_eq(count, strtoul(test_shell_ok("ls q-*.fits | wc -l; rm p-* q-*").out, NULL, 10));
  cr_assert_gt(count, 0);
}

Test(pipeline, separate_planes_and_their_means_are_as_in_line) {
  assert_as_in_line("-channels-out 4 -pol xx,yy -report", "4 runners for 4 groups");
  assert_as_in_line("-channels-out 4 -intervals-out 2 -mf-weighting", "4 runners for 8 groups");
}

Test(pipeline, snapshots_and_lone_groups_are_as_in_line) {
  assert_as_in_line("-intervals-out 4 -save-source-list", "4 runners for 4 groups");
  assert_as_in_line("-channels-out 2 -join-channels -apply-primary-beam -beam-model airy",
                    "1 runner for 1 group");
}

static unsigned long spans_named(const char *name) {
  return strtoul(test_shell("grep -c '\"%s\"' trace.json", name).out, NULL, 10);
}

Test(pipeline, many_channels_are_read_once_and_their_model_is_written_once) {
  image(JOB "-j 4 -channels-out 4 -trace trace.json -name p a.ms");
  cr_assert_eq(spans_named("read samples"), 1);
  cr_assert_eq(spans_named("write model column"), 1);
  cr_assert_gt(spans_named("threads"), 0);
  image(FRAME "-weight briggs 0 -channels-out 4 -subtract-model -name q a.ms");
  for (int c = 0; c < 4; c++)
    cr_assert_lt(
        difference(test_format("p-000%d-residual.fits", c), test_format("q-000%d-dirty.fits", c)),
        2e-4);
}

Test(pipeline, one_planes_failure_stops_the_rest_and_is_the_one_reported) {
  image(JOB "-intervals-out 8 -name p a.ms");
  /* A blank pixel is found only when its plane's turn comes. */
  test_shell_ok("rm p-*-image.fits; printf '\\377\\377\\377\\377' | "
                "dd of=p-t0002-model.fits bs=4 seek=5000 conv=notrunc");
  const test_result result = test_shell("'%s/bin/skyweft' -backend cpu -j 4 " JOB
                                        "-continue -intervals-out 8 -name p a.ms",
                                        SKW_BUILD_DIR);
  cr_assert_eq(result.status, 1);
  ASSERT_CONTAINS(result.err, "p-t0002-model.fits");
  cr_assert_null(strstr(list_files("p-*"), "t0003-image"));
}

Test(pipeline, a_stopped_job_leaves_no_old_model_column_unmarked_beside_new_images) {
  for (int threads = 1; threads <= 2; threads++) {
    image(JOB "-name q a.ms");
    interrupt(test_format(JOB "-j %d -intervals-out 8 -name p%d a.ms", threads, threads), 14);
    /* With runners, the collector may not have come so far. */
    if (threads == 1 || strstr(list_files("p2-*"), "t0001"))
      assert_refused(FRAME "-subtract-model -name r a.ms", "half written");
  }
}

static const char *openmp_settings(const char *given) {
  return test_shell_ok(
             "env -u OMP_WAIT_POLICY OMP_DISPLAY_ENV=verbose %s '%s/bin/skyweft' -version", given,
             SKW_BUILD_DIR)
      .err;
}

Test(pipeline, waiting_threads_sleep_unless_the_user_says_otherwise) {
  ASSERT_CONTAINS(openmp_settings(""), "GOMP_SPINCOUNT = '1000'");
  ASSERT_CONTAINS(openmp_settings("OMP_WAIT_POLICY=active"), "OMP_WAIT_POLICY = 'ACTIVE'");
}
