/* Kills, full disks, other runs and jobs that are too large. */
#include "job/fixture.h"
#include "vis/reader.h"

/* The sanitizers probe memory by writing to pipes, which would take the injected faults. */
#ifdef __SANITIZE_ADDRESS__
#define TRIALS "random=2"
#else
#define TRIALS "random=2 kill=3 full=3"
#endif

Test(faults, kills_and_full_disks_lose_nothing) {
  const test_result run =
      test_shell_ok("/usr/bin/python3 '%s/tests/job/faults.py' skyweft " TRIALS, SKW_SOURCE_DIR);
  ASSERT_CONTAINS(run.out, "random: 2 struck");
}

Test(faults, nor_do_kills_of_a_threaded_job_that_calibrates_itself) {
  const test_result run = test_shell_ok(
      "/usr/bin/python3 '%s/tests/job/faults.py' skyweft threaded random=2", SKW_SOURCE_DIR);
  ASSERT_CONTAINS(run.out, "random: 2 struck");
}

Test(faults, a_half_written_column_is_refused_until_it_is_predicted, .init = observe_two_points) {
  image(FRAME "-niter 20 -name p a.ms");
  skw_reader *reader = NULL;
  ASSERT_OK(skw_reader_open(skw_context_services(test_context()), test_path("a.ms"), &reader));
  ASSERT_OK(skw_reader_begin_column(reader, "MODEL_DATA"));
  skw_reader_close(reader);
  assert_refused(FRAME "-subtract-model a.ms", "MODEL_DATA is half written");
  assert_refused(FRAME "-data-column MODEL_DATA a.ms", "MODEL_DATA is half written");
  assert_refused(FRAME "-niter 20 -continue -name p a.ms", "MODEL_DATA is half written");
  image("-predict -name p a.ms");
  image(FRAME "-subtract-model a.ms");
}

/* The first run keeps the set open for as long as nobody reads its log. */
Test(faults, two_runs_read_one_set_at_once, .init = observe_two_points) {
  test_shell_ok("mkfifo log; skyweft -backend cpu -j 1 " FRAME "-niter 100000000 -nmiter 0 -gain "
                "0.0001 -mgain 0.001 -no-update-model-required -name p a.ms >log & job=$!; "
                "exec 3<log; grep -q -m1 Clean <&3; kill -STOP $job; "
                "skyweft -backend cpu -j 1 " FRAME "-name q a.ms; status=$?; "
                "kill -KILL $job && exit $status");
  cr_assert_lt(difference("p-dirty.fits", "q-dirty.fits"), 1e-4);
}

/* The data are gone, so a refusal that waited for them would name another cause. */
Test(limits, are_refused_with_the_figure_before_any_data_are_read, .init = observe_two_points) {
  test_shell_ok("truncate -s 0 a.ms/*_TSM*");
  assert_refused("-size 30000 30000 -scale 0.1asec -abs-mem 1 a.ms", "GB of memory for 30000");
  assert_refused("-size 100000 100000 -scale 0.01asec a.ms", "more than the 65534 x 65534");
  assert_refused("-size 200000 64 -scale 0.01asec a.ms", "131072");
  assert_refused("-size 2000000000 64 a.ms", "131072");
  assert_refused(FRAME "-channels-out 1000000 a.ms", "more than the 4 channels");
  assert_refused(FRAME "-intervals-out 1000000 a.ms", "more than the 8 time steps");
}
