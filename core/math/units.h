/* Constants of angle, time and statistics. The core works in radians, and in MJD seconds. */
#ifndef SKW_MATH_UNITS_H
#define SKW_MATH_UNITS_H

#include <math.h>

#define SKW_DEGREE (M_PI / 180)
#define SKW_ARCSEC (SKW_DEGREE / 3600)

#define SKW_SECONDS_A_DAY 86400.0
#define SKW_JD_OF_MJD_ZERO 2400000.5
#define SKW_MJD_OF_J2000 51544.5
#define SKW_SIDEREAL_TIME_AT_J2000 (280.46061837 * SKW_DEGREE) /* at Greenwich */

/* A Gaussian's full width at half maximum, and its standard deviation from the median absolute one.
 */
#define SKW_FWHM_PER_SIGMA sqrt(8 * M_LN2)
#define SKW_SIGMAS_PER_DEVIATION 1.48260222

static inline double skw_degrees(double radians) {
  return radians * (180 / M_PI);
}

/* The phase, in radians, that one TEC unit gives at 1 Hz. */
#define SKW_TEC_PHASE (-8.44797245e9)

#endif
