/* The gains of one feed in one solution interval. */
#ifndef SKW_CALIBRATE_FIT_H
#define SKW_CALIBRATE_FIT_H

#include "calibrate/settings.h"
#include "calibrate/step_gains.h"
#include "calibrate/sums.h"

typedef struct skw_fit_problem {
  const skw_gain_sums *sums;
  const skw_step_gains *earlier; /* what is fitted multiplies these */
  const skw_selfcal_settings *settings;
  size_t round; /* from 1 */
  skw_range steps;
  size_t feed;
} skw_fit_problem;

typedef enum skw_fit_verdict { SKW_FIT_NO_DATA, SKW_FIT_FAILED, SKW_FIT_SOLVED } skw_fit_verdict;

typedef struct skw_antenna_fit {
  double complex gain;
  double snr;
  skw_fit_verdict verdict;
} skw_antenna_fit;

/* Samples that a round has flagged get another chance in rounds whose intervals are no longer. A
 * longer one would pass them for the sake of their neighbours. */
static inline bool skw_round_takes(const skw_selfcal_settings *settings, size_t round,
                                   const skw_step_gain *gain) {
  return !gain->flagged_by ||
         settings->rounds[round - 1].seconds <= settings->rounds[gain->flagged_by - 1].seconds;
}

size_t skw_fit_scratch_bytes(const skw_gain_axes *axes);

/* Fills a fit for each antenna. Their common phase is arbitrary. */
void skw_fit_gains(const skw_fit_problem *problem, void *scratch, skw_antenna_fit *fits);

#endif
