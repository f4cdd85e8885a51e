/* MeasurementSets as the command's user meets them. */
#include "support/support.h"

static void run_cases(const char *topic) {
  test_shell_ok("/usr/bin/python3 -B '%s/tests/formats/ms_%s.py'", SKW_SOURCE_DIR, topic);
}

Test(ms, meaning) {
  run_cases("meaning");
}

Test(ms, storage) {
  run_cases("storage");
}

Test(ms, sharing) {
  run_cases("sharing");
}

Test(ms, gains) {
  run_cases("gains");
}
