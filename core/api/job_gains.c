#include "api/job_gains.h"

#include <math.h>

skw_status skw_job_gains_create(const skw_calibration *calibration, skw_job_gains **gains) {
  *gains = NULL;
  if (!calibration || !calibration->outcomes->kept)
    return SKW_OK;
  const skw_gain_axes *axes = &calibration->axes;
  const size_t count = skw_step_gain_count(axes);
  *gains = skw_allocate(1, sizeof **gains + axes->antenna_count * sizeof(char *) +
                               count * sizeof(skw_complex));
  if (!*gains)
    return SKW_ERROR_MEMORY;
  const char **names = (const char **)(*gains + 1);
  skw_complex *values = (skw_complex *)(names + axes->antenna_count);
  for (size_t a = 0; a < axes->antenna_count; a++)
    names[a] = axes->antennas[a];
  for (size_t i = 0; i < count; i++) {
    const skw_step_gain *gain = &calibration->gains.items[i];
    values[i] = gain->flagged_by ? (skw_complex){NAN, NAN} : gain->value;
  }
  **gains = (skw_job_gains){sizeof **gains, axes->step_count, axes->antenna_count,
                            axes->feeds,    axes->times,      names,
                            values};
  return SKW_OK;
}
