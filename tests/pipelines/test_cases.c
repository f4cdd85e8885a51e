/* What other telescopes' pipelines ask for, against sums made with NumPy. */
#include "support/support.h"

static void run_cases(const char *topic) {
  test_shell_ok("OMP_NUM_THREADS=1 PYTHONPATH='%s/tests/formats' "
                "SKYWEFT_PLUGIN_PATH='%s/tests/pipelines/plugin' "
                "/usr/bin/python3 -B '%s/tests/pipelines/%s.py'",
                SKW_SOURCE_DIR, SKW_BUILD_DIR, SKW_SOURCE_DIR, topic);
}

Test(pipelines, facets) {
  run_cases("facets");
}

Test(pipelines, stations) {
  run_cases("stations");
}

Test(pipelines, polarized) {
  run_cases("polarized");
}

Test(pipelines, rules) {
  run_cases("rules");
}
