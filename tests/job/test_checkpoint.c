#include "job/fixture.h"
#include "skyweft/skyweft.h"

#define JOB "-size 64 64 -scale 25asec -niter 600 -nmiter 5 -no-update-model-required "

TestSuite(checkpoint, .init = observe_two_points);

typedef struct stopper {
  skw_job *job;
  int cycles_left;
} stopper;

static void count_cycles(void *user, skw_log_level level, const char *message) {
  stopper *self = user;
  if (level == SKW_LOG_INFO && strstr(message, "residual peak") && --self->cycles_left == 0)
    skw_job_cancel(self->job);
}

/* Runs the job with -checkpoint as "p", and stops it once it has logged so many cycles. */
static void interrupt(const char *flags, int cycles) {
  const char *words[64] = {"-name", test_path("p"), test_path("a.ms")};
  int count = 3;
  for (char *rest = test_format("-checkpoint -j 2 -backend cpu " JOB "%s", flags); rest;)
    words[count++] = strsep(&rest, " ");
  stopper self = {.cycles_left = cycles};
  const skw_job_options options = {
      .struct_size = sizeof options, .log = count_cycles, .user = &self};
  ASSERT_OK(skw_job_create(count, words, &options, &self.job));
  ASSERT_FAILS(skw_job_run(self.job), SKW_ERROR_CANCELLED, "");
  skw_job_destroy(self.job);
}

static void assert_resumes(const char *flags, int cycles, const char *says, const char *part) {
  image(test_format(JOB "%s -name q a.ms", flags));
  interrupt(flags, cycles);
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

static void assert_misfit(const char *flags, const char *cause) {
  assert_refused(test_format(JOB "-mgain 0.5 -checkpoint %s -name p a.ms", flags),
                 test_format("cannot resume from p-model.checkpoint: %s", cause));
}

Test(checkpoint, one_that_does_not_fit_is_refused_with_the_reason) {
  interrupt("-mgain 0.5", 1);
  assert_misfit("-size 64 32", "it is of a job with another -size");
  assert_misfit("-gain 0.2", "it is of a job with another -gain");
  assert_misfit("-channel-range 0 2", "it is of a job with another selection");
  assert_misfit("-weight natural", "it is of another dirty image");
  test_shell_ok("truncate -s -1 p-model.checkpoint");
  assert_misfit("", "it is damaged");
  test_shell_ok("printf 'skyweft checkpoint\\0\\0\\0\\0\\0\\0\\0@ and more' >p-model.checkpoint");
  assert_misfit("", "its format is version 2");
  test_write_file("p-model.checkpoint", "notes");
  assert_misfit("", "it is not a skyweft checkpoint");
}
