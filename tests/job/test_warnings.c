/* Results that are probably not what was wanted are named, even with -quiet. */
#include "job/fixture.h"

TestSuite(warnings, .init = observe_two_points);

Test(warnings, pixels_too_coarse_for_most_samples) {
  cr_assert_str_empty(image(FRAME "-quiet a.ms").err);
  ASSERT_CONTAINS(image("-size 64 64 -scale 3amin -quiet a.ms").err, "lower -scale");
  cr_assert_str_empty(image("-size 64 64 -scale 3amin -maxuv-l 500 -quiet a.ms").err);
}

Test(warnings, an_image_that_overflows) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 2;
  observe("huge.ms", &simulation, &(point){40, 60, {1e38}, 0}, 1);
  ASSERT_CONTAINS(image(FRAME "-weight natural -quiet huge.ms").err, "pixels that are not finite");
}

#ifndef __SANITIZE_ADDRESS__ /* whose shadow memory fits no such limit */
Test(warnings, the_budget_respects_ulimit) {
  for (int flag = 0; flag < 2; flag++) {
    const char *run =
        test_format("ulimit -%c 400000; skyweft -j 2 -backend cpu -scale 1asec", "vd"[flag]);
    test_shell_ok("%s -size 1024 1024 -niter 10 -mgain 0.8 a.ms", run);
    test_assert_refused(test_shell("%s -size 8192 8192 -niter 10 a.ms", run), "this job needs");
  }
}
#endif
