#include "calibrate/calibration.h"

#include "calibrate/fit.h"

skw_status skw_calibration_create(const skw_observation *observation,
                                  const skw_selfcal_settings *settings, skw_calibration **created) {
  skw_calibration *self = *created = skw_allocate_zeroed(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  self->settings = *settings;
  self->reference = SIZE_MAX;
  SKW_TRY(skw_gain_axes_create(observation, settings->shape == SKW_GAINS_DIAGONAL, &self->axes));
  if (settings->reference &&
      skw_gain_axes_find(&self->axes, observation, settings->reference, &self->reference) != SKW_OK)
    return skw_fail(SKW_ERROR_ARGUMENT, "-selfcal-refant: %s", skw_last_error());
  self->by_antenna = skw_allocate_zeroed((1 + settings->round_count) * self->axes.antenna_count,
                                         sizeof *self->by_antenna);
  return self->by_antenna ? skw_step_gains_create(&self->axes, &self->gains) : SKW_ERROR_MEMORY;
}

void skw_calibration_destroy(skw_calibration *calibration) {
  if (!calibration)
    return;
  skw_step_gains_release(&calibration->gains);
  skw_gain_axes_release(&calibration->axes);
  skw_release(calibration->by_antenna);
  skw_release(calibration);
}

/* Gains are held as kept and on trial, both again in a checkpoint, and by the operator. */
size_t skw_calibration_bytes(const skw_calibration *calibration, int threads) {
  const skw_gain_axes *axes = &calibration->axes;
  return skw_gain_sums_bytes(axes) + (size_t)threads * skw_fit_scratch_bytes(axes) +
         skw_step_gain_count(axes) *
             (5 * sizeof(skw_step_gain) + sizeof(skw_antenna_fit) + sizeof(double));
}

skw_round_name skw_name_round(const skw_selfcal_settings *settings, size_t round) {
  const skw_selfcal_round *own = &settings->rounds[round - 1];
  const char *kind = own->amplitude ? "ap" : "p";
  skw_round_name name;
  if (own->seconds > 0 && isfinite(own->seconds))
    (void)snprintf(name.text, sizeof name.text, "%s:%gs", kind, own->seconds);
  else
    (void)snprintf(name.text, sizeof name.text, "%s:%s", kind, own->seconds > 0 ? "inf" : "int");
  return name;
}
