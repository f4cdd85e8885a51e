/* One round of minor iterations on the short lists of all the scales. */
#ifndef SKW_CLEAN_MINOR_H
#define SKW_CLEAN_MINOR_H

#include "clean/lists.h"
#include "clean/psfs.h"

typedef enum skw_round_end {
  SKW_ROUND_REACHED, /* the floor */
  SKW_ROUND_SPENT,   /* the iterations */
  SKW_ROUND_NEGATIVE,
  SKW_ROUND_STUCK,
  SKW_ROUND_RISING
} skw_round_end;

typedef struct skw_minor_round {
  const skw_clean_residuals *residuals;
  const skw_psfs *psfs;
  const skw_clean_settings *settings;
  skw_list *lists; /* [scales]; the components found are left in them */
  float floor;     /* of the biased strength */
  size_t allowed;  /* iterations */
  /* Most points of a long list are sidelobes, which fade as their sources are cleaned. With this,
   * they are dropped as they do. */
  bool prunes;
  /* Of components times points, or 0 for any number. When they are spent the floor rises to the
   * peak. */
  double budget;

  size_t iterations; /* done */
  skw_round_end end;
} skw_minor_round;

/* The greatest biased strength on any list, and its scale. */
skw_status skw_round_peak(const skw_minor_round *round, float *peak, size_t *scale);

/* Whether the device steers rounds itself. It then neither prunes nor keeps to a budget. */
skw_status skw_device_steers(const skw_clean_residuals *residuals, bool *steers);

skw_status skw_round_run(skw_minor_round *round);

/* Takes components, with a flux for each layer, off lists that were loaded from a residual that has
 * them still. */
skw_status skw_round_subtract(const skw_minor_round *round, const skw_model *components);

#endif
