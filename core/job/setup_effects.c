/* A job's primary beams, its screens, and the gridder that goes with them. */
#include "effects/aterms/aterms.h"
#include "effects/beams/choice.h"
#include "job/setup.h"
#include "math/coordinates.h"
#include "runtime/notice.h"
#include "runtime/settings.h"

enum { USUAL_KERNEL_SIZE = 16 };
static const double many_terms = 1e11;

skw_status skw_setup_beams(skw_job_setup *setup) {
  const skw_job_settings *settings = setup->settings;
  if (!skw_job_has_beam(settings))
    return SKW_OK;
  SKW_TRY(skw_observation_beam(setup->observation, settings->beam_model, &setup->primary_beam));
  const skw_beam_request request = {.model = setup->primary_beam,
                                    .use = !settings->grid_with_beam ? SKW_BEAMS_AVERAGED
                                           : settings->predict       ? SKW_BEAMS_PREDICTED
                                                                     : SKW_BEAMS_GRIDDED,
                                    .tolerance = settings->tolerance,
                                    .limit = skw_least_response(settings)};
  return skw_beams_create(setup->observation, &setup->frame.geometry, &request, &setup->beams);
}

static skw_status load_screens(skw_job_setup *setup, skw_operator_settings *wanted,
                               size_t *reserved) {
  const skw_gridding_settings *own = &setup->settings->gridding;
  if (own->aterms.idle_keys.length > 0)
    skw_log(setup->context, SKW_LOG_NOTICE, "In %s, these have no effect:%s", own->aterm_config,
            own->aterms.idle_keys.chars);
  if (own->aterms.term_count == 0) {
    if (own->kernel_size)
      skw_log(setup->context, SKW_LOG_NOTICE,
              "Without screens, this has no effect: -aterm-kernel-size");
    return SKW_OK;
  }
  SKW_TRY(skw_aterms_create(setup->observation, &setup->frame, &own->aterms,
                            own->kernel_size ? own->kernel_size : USUAL_KERNEL_SIZE,
                            &setup->aterms));
  wanted->aterms = setup->aterms;
  wanted->gridding.screens = &setup->aterms->screens;
  *reserved +=
      skw_aterms_bytes(setup->aterms, skw_job_joined_channels(setup->settings)) +
      setup->aterms->has_amplitudes * skw_pixel_count(&setup->frame.geometry) * sizeof(float);
  return SKW_OK;
}

skw_status skw_setup_gridding(skw_job_setup *setup, skw_operator_settings *wanted,
                              size_t *reserved) {
  const char *gridder = skw_context_settings(setup->context)->gridder;
  *wanted = (skw_operator_settings){.geometry = setup->frame.geometry,
                                    .tolerance = setup->settings->tolerance,
                                    .weighting = setup->settings->weighting,
                                    .beams = setup->beams};
  SKW_TRY(SKW_TIMED(setup->context, "a-terms", load_screens(setup, wanted, reserved)));
  if (skw_gridder_is(gridder, "direct-ft")) {
    const double terms =
        (double)setup->observation->samples * (double)skw_pixel_count(&setup->frame.geometry);
    wanted->gridding.method = SKW_GRIDDING_DIRECT;
    skw_log(setup->context,
            terms > many_terms && !setup->settings->predict ? SKW_LOG_WARNING : SKW_LOG_INFO,
            "direct-ft sums up to %.2g terms for each image, on the CPU", terms);
  } else if (skw_gridder_is(gridder, "idg-only") || setup->aterms) {
    wanted->gridding.method = SKW_GRIDDING_IDG;
    skw_log(setup->context, SKW_LOG_INFO, "Gridding in the image domain");
  } else if (skw_gridder_is(gridder, "idg")) {
    skw_log(setup->context, SKW_LOG_INFO,
            "No screens differ between stations, so the faster w-gridder stands in for idg; "
            "-gridder idg-only forbids that");
  }
  wanted->sums_sparse_models = wanted->gridding.method == SKW_GRIDDING_W;
  return SKW_OK;
}
