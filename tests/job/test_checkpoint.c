#include "job/fixture.h"

#define JOB "-size 64 64 -scale 25asec -niter 600 -nmiter 5 -no-update-model-required "

TestSuite(checkpoint, .init = observe_two_points);

/* With one thread, the planes' cycles come in a known order. */
static void stop(const char *flags, int cycles) {
  interrupt(test_format("-j 1 -checkpoint " JOB "%s -name p a.ms", flags), cycles);
}

static void assert_resumes(const char *flags, int cycles, const char *says, const char *part) {
  image(test_format(JOB "%s -name q a.ms", flags));
  stop(flags, cycles);
  ASSERT_CONTAINS(image(test_format(JOB "%s -checkpoint -name p a.ms", flags)).out, says);
  const char *resumed = test_format("p-%simage.fits", part),
             *whole = test_format("q%s", resumed + 1);
  const size_t pixels = (size_t)64 * 64;
  cr_assert_lt(skw_relative_error(read_pixels(resumed, pixels), read_pixels(whole, pixels), pixels),
               1e-4);
  cr_assert_eq(read_number(resumed, "WSCMINOR"), read_number(whole, "WSCMINOR"));
  cr_assert_eq(read_number(resumed, "WSCMAJOR"), read_number(whole, "WSCMAJOR"));
  cr_assert_str_eq(test_shell_ok("find . -name '*.checkpoint'").out, "");
}

Test(checkpoint, a_resumed_job_ends_as_an_unbroken_one) {
  assert_resumes("-mgain 0.5", 2, "at major cycle 2", "");
  assert_resumes(
      "-mgain 0.6 -multiscale -auto-mask 20 -auto-threshold 1 -local-rms -channels-out 2 "
      "-join-channels -fit-spectral-pol 2",
      3, "at major cycle 3", "MFS-");
}

Test(checkpoint, planes_that_were_finished_are_not_cleaned_again) {
  assert_resumes("-mgain 0.5 -channels-out 2", 8, "p-0000-model.checkpoint at major cycle 5",
                 "0000-");
  assert_resumes("-mgain 1 -channels-out 2", 1, "after 600 iterations", "0000-");
}

Test(checkpoint, planes_that_were_cleaned_side_by_side_resume) {
  assert_resumes("-j 3 -mgain 0.5 -channels-out 4", 7, ".checkpoint at major cycle", "MFS-");
}

Test(checkpoint, a_continued_job_resumes_from_the_models_that_it_began_with) {
  for (int cube = 0; cube < 2; cube++) {
    const char *flags = test_format(
        "-mgain 0.5 -update-model-required -channels-out 2 -pol xx,yy%s", cube ? " -cube" : "");
    image(test_format(JOB "%s -niter 5 -name p a.ms", flags));
    image(test_format(JOB "%s -niter 5 -name q a.ms", flags));
    assert_resumes(test_format("%s -continue", flags), 20, "0001-YY-model.checkpoint", "MFS-XX-");
    cr_assert_str_eq(test_shell_ok("find . -name '*.start'; rm p-* q-*").out, "");
  }
}

static void assert_misfit(const char *flags, const char *cause) {
  assert_refused(test_format(JOB "-mgain 0.5 -checkpoint %s -name p a.ms", flags),
                 test_format("cannot resume from p-model.checkpoint: %s", cause));
}

Test(checkpoint, one_that_does_not_fit_is_refused_with_the_reason) {
  stop("-mgain 0.5", 1);
  assert_misfit("-size 64 32", "it is of a job with another -size");
  assert_misfit("-gain 0.2", "it is of a job with another -gain");
  assert_misfit("-channel-range 0 2", "it is of a job with another selection");
  assert_misfit("-weight natural", "it is of another dirty image");
  test_shell_ok("truncate -s -1 p-model.checkpoint");
  assert_misfit("", "it is damaged");
  test_shell_ok("printf 'skyweft checkpoint\\0\\0\\0\\0\\0\\0\\010@ and more' >p-model.checkpoint");
  assert_misfit("", "its format is version 3");
  test_write_file("p-model.checkpoint", "notes");
  assert_misfit("", "it is not a skyweft checkpoint");
}
