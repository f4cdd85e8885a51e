/* The size, scale and centre of a job's images. */
#include <math.h>

#include "job/setup.h"
#include "math/units.h"

static skw_status suggest(const skw_job_setup *setup, uint32_t *size, double *scale) {
  const skw_job_settings *settings = setup->settings;
  skw_survey survey = {0};
  SKW_TRY(skw_observation_survey(setup->observation, &survey));
  if (settings->weighting.max_uv > 0)
    survey.longest_uv = fmin(survey.longest_uv, settings->weighting.max_uv);
  return skw_survey_suggest(&survey, size, scale);
}

skw_status skw_setup_frame(skw_job_setup *setup) {
  const skw_job_settings *settings = setup->settings;
  uint32_t width = (uint32_t)settings->size[0], height = (uint32_t)settings->size[1];
  double scale = settings->scale;
  if (width == 0 || scale == 0) {
    uint32_t side = width > height ? width : height;
    SKW_TRY(suggest(setup, &side, &scale));
    if (width == 0)
      width = height = side;
    skw_log(setup->context, SKW_LOG_INFO, "Using the suggested %s: -size %u %u -scale %.6gasec",
            settings->size[0]     ? "scale"
            : settings->scale > 0 ? "size"
                                  : "size and scale",
            width, height, scale / SKW_ARCSEC);
  }
  skw_geometry *geometry = &setup->frame.geometry;
  *geometry = (skw_geometry){.struct_size = sizeof *geometry,
                             .width = width,
                             .height = height,
                             .pixel_l = scale,
                             .pixel_m = scale};
  setup->frame.ra = setup->observation->ra;
  setup->frame.dec = setup->observation->dec;
  setup->frame.spectral_frame = setup->observation->spectral_frame;
  setup->frame.rest_frequency = setup->observation->rest_frequency;
  if (!settings->shift.given)
    return SKW_OK;
  const skw_status status =
      skw_observation_locate(setup->observation, settings->shift.ra, settings->shift.dec,
                             &geometry->centre_l, &geometry->centre_m);
  return status == SKW_OK ? SKW_OK : skw_fail(status, "-shift: %s", skw_last_error());
}
