#include "vis/counts.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/error.h"

const char *skw_drop_cause_name(skw_drop_cause cause) {
  static const char *const names[SKW_DROP_CAUSES] = {
      [SKW_DROP_AUTOCORRELATION] = "in autocorrelations",
      [SKW_DROP_BASELINE_LENGTH] = "outside the baseline lengths",
      [SKW_DROP_FLAGGED] = "flagged",
      [SKW_DROP_NOT_FINITE] = "not finite",
      [SKW_DROP_NO_WEIGHT] = "with zero or negative weight",
      [SKW_DROP_NO_HAND] = "without a correlation that is needed",
      [SKW_DROP_NO_GAIN] = "with a flagged or missing gain",
      [SKW_DROP_BEYOND_GRID] = "beyond the uv range of this pixel scale",
      [SKW_DROP_UV_LIMITS] = "outside the uv limits"};
  return names[cause];
}

void skw_sample_counts_add(skw_sample_counts *total, const skw_sample_counts *more) {
  total->used += more->used;
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    total->dropped[cause] += more->dropped[cause];
}

skw_status skw_fail_nothing_to_image(const char *path, const skw_sample_counts *counts) {
  char causes[512] = "";
  size_t length = 0;
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    if (counts->dropped[cause])
      length += (size_t)snprintf(causes + length, sizeof causes - length, "%s%" PRIu64 " %s",
                                 length ? ", " : "", counts->dropped[cause],
                                 skw_drop_cause_name((skw_drop_cause)cause));
  return skw_fail(SKW_ERROR_INPUT, "%s: nothing to image; every selected sample was dropped: %s",
                  path, causes);
}
