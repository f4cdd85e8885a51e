/* The same build on other machines. */
#include <sched.h>

#include "job/fixture.h"

#define JOB "-backend cpu " FRAME "-niter 100 -mgain 0.8 -nmiter 1 -multiscale a.uvfits"

static void observe_briefly(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = simulation.channels = 2;
  observe("a.uvfits", &simulation, two_points, 2);
}

TestSuite(hosts, .init = observe_briefly);

/* The sanitizers' shadow memory does not fit in the emulator. */
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
Test(hosts, a_processor_with_only_sse2_gives_the_same_image) {
  test_shell_ok("skyweft -name p " JOB);
  test_shell_ok("qemu-x86_64 -cpu qemu64,-sse3,-cx16 \"$(command -v skyweft)\" -name q " JOB);
  cr_assert_lt(difference("p-dirty.fits", "q-dirty.fits"), 1e-4);
  cr_assert_lt(difference("p-image.fits", "q-image.fits"), 0.02);
}
#endif

Test(hosts, a_cpu_mask_limits_the_threads) {
  ASSERT_CONTAINS(test_shell_ok("taskset -c %d skyweft " JOB, sched_getcpu()).out, "1 thread");
}
