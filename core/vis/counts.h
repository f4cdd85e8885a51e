/* What became of the selected samples. */
#ifndef SKW_VIS_COUNTS_H
#define SKW_VIS_COUNTS_H

#include "skyweft/types.h"

/* A sample counts under the first cause that applies. */
typedef enum skw_drop_cause {
  SKW_DROP_AUTOCORRELATION,
  SKW_DROP_BASELINE_LENGTH, /* -minuvw-m, -maxuvw-m */
  SKW_DROP_FLAGGED,
  SKW_DROP_NOT_FINITE, /* value, weight or uvw */
  SKW_DROP_NO_WEIGHT,  /* zero or negative */
  SKW_DROP_NO_HAND,    /* no window, or no row, has a correlation that the polarisation needs */
  SKW_DROP_NO_GAIN,    /* its solution is flagged or missing */
  SKW_DROP_BEYOND_GRID,
  SKW_DROP_UV_LIMITS, /* cuts and tapers */
  SKW_DROP_CAUSES
} skw_drop_cause;

typedef struct skw_sample_counts {
  uint64_t used;
  uint64_t dropped[SKW_DROP_CAUSES];
} skw_sample_counts;

/* Until imaging weights are applied, a dropped sample carries its cause in place of its weight.
 * Marks are negative, and the smaller of two is the cause that comes first. */
static inline float skw_drop_mark(skw_drop_cause cause) {
  return (float)((int)cause - SKW_DROP_CAUSES);
}

/* Words to follow a number, as in "12 flagged". */
const char *skw_drop_cause_name(skw_drop_cause cause);

void skw_sample_counts_add(skw_sample_counts *total, const skw_sample_counts *more);

/* The error for counts with nothing used. It lists the causes. */
skw_status skw_fail_nothing_to_image(const char *path, const skw_sample_counts *counts);

#endif
