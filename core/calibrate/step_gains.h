/* The product of the rounds' solutions so far, at every time step. */
#ifndef SKW_CALIBRATE_STEP_GAINS_H
#define SKW_CALIBRATE_STEP_GAINS_H

#include <complex.h>

#include "calibrate/axes.h"

typedef struct skw_step_gain {
  skw_complex value;
  uint32_t flagged_by; /* the round, from 1, that found no solution here; or 0 */
} skw_step_gain;

typedef struct skw_step_gains {
  const skw_gain_axes *axes;
  skw_step_gain *items; /* [step][antenna][feed] */
  bool reweighs;        /* they have amplitudes, or flag some samples */
} skw_step_gains;

static inline size_t skw_step_gain_count(const skw_gain_axes *axes) {
  return axes->step_count * axes->antenna_count * axes->feeds;
}

static inline skw_step_gain *skw_step_gain_at(const skw_step_gains *gains, size_t step,
                                              size_t antenna, size_t feed) {
  return &gains->items[(step * gains->axes->antenna_count + antenna) * gains->axes->feeds + feed];
}

static inline double complex skw_widen(skw_complex value) {
  return value.re + value.im * (double complex)I;
}

static inline skw_complex skw_narrow(double complex value) {
  return (skw_complex){(float)creal(value), (float)cimag(value)};
}

static inline double skw_power_of(double complex value) {
  return creal(value) * creal(value) + cimag(value) * cimag(value);
}

/* They are all 1. */
skw_status skw_step_gains_create(const skw_gain_axes *axes, skw_step_gains *gains);
void skw_step_gains_copy(skw_step_gains *to, const skw_step_gains *from);
void skw_step_gains_release(skw_step_gains *gains);

/* What corrects a row's mean of the hands: it becomes `of_mean` times itself, plus `of_difference`
 * times half their difference. Its weight is multiplied by `weight`, which is 0 if it is flagged.
 */
typedef struct skw_row_correction {
  double complex of_mean, of_difference;
  double weight;
} skw_row_correction;

skw_row_correction skw_step_gains_correction(const skw_step_gains *gains, skw_row_place place,
                                             bool keeps_weights);

/* The time steps from `first` on that have its gains. */
skw_range skw_step_gains_run(const skw_step_gains *gains, size_t first);

/* Writes them as an H5parm, and has the observation apply them to all that it reads from now on. */
skw_status skw_step_gains_publish(const skw_step_gains *gains, skw_observation *observation,
                                  const char *path);

#endif
