/* All that a solve needs of the samples: for each time step and baseline, sums over the channels.
 *
 * With V the uncorrected data, M the model and w the weights, the gains that fit best minimise the
 * sum of w |V - g1 conj(g2) M|^2, in which V appears only through the sum of w V conj(M).
 */
#ifndef SKW_CALIBRATE_SUMS_H
#define SKW_CALIBRATE_SUMS_H

#include "calibrate/axes.h"

typedef struct skw_baseline_sums {
  skw_complex mean, difference; /* of w V conj(M): the two hands' mean, and half their difference */
  float power;                  /* of w |M|^2 */
  bool imaged;                  /* it has samples, even if none is within the solve's uv range */
} skw_baseline_sums;

typedef struct skw_gain_sums {
  const skw_gain_axes *axes;
  /* [step][baseline]. Baselines run (0, 1), (0, 2), (1, 2), (0, 3) and so on. */
  skw_baseline_sums *cells;
} skw_gain_sums;

static inline size_t skw_gain_sums_bytes(const skw_gain_axes *axes) {
  return axes->step_count * skw_baseline_count(axes) * sizeof(skw_baseline_sums);
}

/* Makes them zero, in place of any before. */
skw_status skw_gain_sums_reset(skw_gain_sums *sums);
void skw_gain_sums_release(skw_gain_sums *sums);

/* Any number of threads may call it at once. The antennas differ, and may be in either order. */
void skw_gain_sums_add(const skw_gain_sums *sums, skw_row_place place, skw_baseline_sums more);

#endif
