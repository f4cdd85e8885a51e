/* A job's effects, their routes, and the gridder that goes with them. */
#include <float.h>

#include "effects/aterms/aterms.h"
#include "job/setup.h"
#include "math/coordinates.h"
#include "runtime/notice.h"
#include "runtime/settings.h"

enum { USUAL_KERNEL_SIZE = 16 };
static const double many_terms = 1e11;

static skw_status check_station_use(const skw_job_setup *setup) {
  const skw_job_settings *settings = setup->settings;
  const skw_selection *selection = &settings->selection;
  if (skw_job_takes_sources(settings) || settings->facets.applies_beam)
    return SKW_OK;
  if (settings->grid_with_beam)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "the stations' beam cannot be gridded: give -apply-facet-beam with "
                    "-facet-regions, or -apply-primary-beam");
  if (selection->polarization_count > 1 || selection->polarizations[0] != SKW_CORR_I)
    skw_log(setup->context, SKW_LOG_WARNING,
            "every -pb image is divided by the stations' response to Stokes I, which leaves their "
            "leakage and rotation in the other polarisations: -apply-facet-beam removes those");
  return SKW_OK;
}

skw_status skw_setup_beam(skw_job_setup *setup) {
  SKW_TRY(skw_pointings_list(setup->observation, &setup->pointings));
  SKW_TRY(skw_observed_beam_choose(setup->observation, &setup->pointings,
                                   setup->settings->beam_model, &setup->settings->stations,
                                   &setup->beam));
  if (setup->beam.stations)
    SKW_TRY(check_station_use(setup));
  return skw_effects_add(&setup->effects, &setup->beam.effect);
}

static skw_status add_aterms(skw_job_setup *setup) {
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
  return skw_effects_add(&setup->effects, &setup->aterms->effect);
}

static skw_status route_effects(skw_job_setup *setup, size_t *reserved) {
  const skw_job_settings *settings = setup->settings;
  const skw_beam_request request = {
      .pointings = &setup->pointings,
      .use = !settings->grid_with_beam ? SKW_BEAMS_AVERAGED
             : settings->predict       ? SKW_BEAMS_PREDICTED
                                       : SKW_BEAMS_GRIDDED,
      .tolerance = fmax(settings->tolerance, SKW_SINGLE_TOLERANCE),
      .limit = skw_least_response(settings),
      .slots_an_epoch = (size_t)fmax(1, settings->stations.mean_update /
                                            fmax(1, settings->stations.facet_update))};
  SKW_TRY(skw_routes_create(setup->observation, &setup->frame.geometry, &setup->effects, &request,
                            &setup->routes));
  const skw_selection *selection = &setup->observation->selection;
  const double share = (double)skw_job_joined_channels(settings) /
                       (double)(selection->channels_out * selection->intervals_out);
  *reserved += setup->routes.screens ? skw_effect_screens_bytes(setup->routes.screens, share) : 0;
  *reserved += setup->aterms ? skw_aterms_bytes(setup->aterms) : 0;
  return SKW_OK;
}

skw_status skw_setup_gridding(skw_job_setup *setup, skw_operator_settings *wanted,
                              size_t *reserved) {
  const char *gridder = skw_context_settings(setup->context)->gridder;
  skw_setup_check_mosaic(setup);
  SKW_TRY(SKW_TIMED(setup->context, "a-terms", add_aterms(setup)));
  SKW_TRY(route_effects(setup, reserved));
  SKW_TRY(SKW_TIMED(setup->context, "facets", skw_setup_facets(setup, reserved)));
  const skw_effect_screens *screens = setup->routes.screens;
  *wanted = (skw_operator_settings){.geometry = setup->frame.geometry,
                                    .tolerance = setup->settings->tolerance,
                                    .weighting = setup->settings->weighting,
                                    .effects = setup->routes,
                                    .gridding.screens = screens ? &screens->screens : NULL};
  if (skw_gridder_is(gridder, "direct-ft")) {
    const double terms =
        (double)setup->observation->samples * (double)skw_pixel_count(&setup->frame.geometry);
    wanted->gridding.method = SKW_GRIDDING_DIRECT;
    skw_log(setup->context,
            terms > many_terms && !setup->settings->predict ? SKW_LOG_WARNING : SKW_LOG_INFO,
            "direct-ft sums up to %.2g terms for each image, on the CPU", terms);
  } else if (wanted->tolerance < SKW_SINGLE_TOLERANCE) {
    if (screens || skw_gridder_is(gridder, "idg-only"))
      return skw_fail(SKW_ERROR_ARGUMENT, "image-domain gridding has only single precision: give a "
                                          "-wgridder-accuracy of 1e-6 or more");
    wanted->gridding.method = SKW_GRIDDING_DOUBLE;
    skw_log(setup->context, wanted->tolerance < FLT_EPSILON / 2 ? SKW_LOG_WARNING : SKW_LOG_INFO,
            "Gridding is in double precision, but samples and images are stored in single, which "
            "rounds each by up to 6e-8");
  } else if (skw_gridder_is(gridder, "idg-only") || screens) {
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
