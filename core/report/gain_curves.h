/* Self-calibration's gains against time, as both reports show them. */
#ifndef SKW_REPORT_GAIN_CURVES_H
#define SKW_REPORT_GAIN_CURVES_H

#include "calibrate/calibration.h"

enum { SKW_MOST_GAIN_TIMES = 256 };

/* The middle of each solution interval, or of an even choice if they are too many to show. */
typedef struct skw_gain_times {
  size_t count, intervals;
  size_t steps[SKW_MOST_GAIN_TIMES];
  double seconds[SKW_MOST_GAIN_TIMES]; /* MJD */
} skw_gain_times;

skw_gain_times skw_choose_gain_times(const skw_step_gains *gains);

/* At those times. NaN where the gain is flagged. */
typedef struct skw_gain_curve {
  double amplitudes[SKW_MOST_GAIN_TIMES], degrees[SKW_MOST_GAIN_TIMES];
} skw_gain_curve;

skw_gain_curve skw_gain_curve_of(const skw_step_gains *gains, const skw_gain_times *times,
                                 size_t antenna, size_t feed);

/* Of one antenna, over all the time steps and feeds. The scatter is about each feed's mean. */
typedef struct skw_antenna_summary {
  skw_solution_count solutions;    /* in all the rounds; none were tried if it has no samples */
  double amplitude, phase_scatter; /* the mean, and in degrees; NaN if all are flagged */
  double flagged;                  /* a fraction */
} skw_antenna_summary;

skw_antenna_summary skw_summarise_antenna(const skw_calibration *calibration, size_t antenna);

#endif
