/* What WSClean 3.6 makes of a simulation, and what the first release left for it. */
#include "job/fixture.h"

#define REFERENCE SKW_SOURCE_DIR "/tests/reference/"

static void set_up(void) {
  test_shell_ok("xargs skyweft simulate a.ms <'" REFERENCE "observation.txt'");
}

TestSuite(references, .init = set_up);

static char *read_cases(const char *list) {
  return test_read_file(test_format(REFERENCE "%s", list), NULL);
}

static double error_of(const char *name) {
  const char *wanted = test_format("wanted/%s", name);
  const size_t count = (size_t)(read_number(wanted, "NAXIS1") * read_number(wanted, "NAXIS2"));
  return skw_relative_error(read_pixels(name, count), read_pixels(wanted, count), count);
}

static void assert_same_header(const char *name) {
  static const char *const keys[] = {"NAXIS1", "NAXIS2", "CRPIX1", "CRPIX2", "CDELT1",  "CDELT2",
                                     "CRVAL2", "CDELT3", "CRVAL4", "CRVAL3", "WSCIMGWG"};
  const char *wanted = test_format("wanted/%s", name);
  for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
    if (strstr(name, "MFS") && strcmp(keys[k], "CRVAL3") == 0)
      continue; /* ours is the weighted mean */
    const double value = read_number(wanted, keys[k]);
    cr_assert_float_eq(read_number(name, keys[k]), value, 1e-5 * fabs(value), "%s of %s", keys[k],
                       name);
  }
  cr_assert_str_eq(read_string(name, "BUNIT"), read_string(wanted, "BUNIT"));
}

Test(references, the_files_and_pixels_are_those_of_wsclean) {
  test_shell_ok("ln -s '" REFERENCE "wsclean-3.6' wanted");
  for (char *cases = read_cases("wsclean.txt"); *cases;)
    image(test_format("a.ms -name %s", strsep(&cases, "\n")));
  int compared = 0;
  for (char *names = (char *)test_shell_ok("ls wanted/").out; *names; compared++) {
    const char *name = strsep(&names, "\n");
    assert_same_header(name);
    cr_assert_lt(error_of(name), strstr(name, "residual") ? 1e-3 : 2e-4, "%s: %g", name,
                 error_of(name));
  }
  cr_assert_eq(compared, 15);
}

static void assert_as_released(const char *prefix) {
  cr_assert_lt(error_of(test_format("%s-dirty.fits", prefix)), 2e-4);
  cr_assert_lt(error_of(test_format("%s-image.fits", prefix)), 1e-3);
}

Test(references, checkpoints_of_format_1_resume_with_the_weights_that_they_began_with) {
  test_shell_ok("ln -s '" REFERENCE
                "checkpoint-1' wanted; cp wanted/*.checkpoint wanted/mask.fits .");
  char *cases = read_cases("checkpoints.txt");
  const char *briggs = test_format("-checkpoint a.ms -name %s", strsep(&cases, "\n"));
  /* It is stopped once more, so that its checkpoint is of today's format. */
  test_shell_ok("cp briggs-model.checkpoint before");
  interrupt(briggs, 1);
  cr_assert_neq(test_shell("cmp before briggs-model.checkpoint").status, 0);
  const test_result resumed = image(briggs);
  ASSERT_CONTAINS(resumed.out, "at major cycle 3");
  ASSERT_CONTAINS(resumed.err, "keeps its Briggs weights");
  assert_as_released("briggs");
  cr_assert_str_empty(image(briggs).err);
  cr_assert_gt(error_of("briggs-dirty.fits"), 1e-2, "a fresh job has WSClean 3.6's weights");

  const test_result joined = image(test_format("-checkpoint a.ms -name %s", strsep(&cases, "\n")));
  ASSERT_CONTAINS(joined.out, "at major cycle 2");
  assert_as_released("joined-MFS");
}
