#include "products/photometry/photometry.h"
#include "products/response.h"

#include <string.h>

skw_status skw_photometry_open(skw_context *context, const skw_product_settings *settings,
                               const char *catalogue, skw_photometry **opened) {
  skw_photometry *self = *opened = skw_allocate_zeroed(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  const skw_observation *observation = settings->observation;
  self->settings = settings;
  self->catalogue = catalogue;
  if (!skw_division_leads(&observation->division))
    return SKW_OK;
  SKW_TRY(skw_targets_load(context, catalogue, &settings->frame, observation->band.frequency,
                           &self->targets));
  if (strcmp(observation->unit, "JY") != 0)
    skw_log(context, SKW_LOG_WARNING, "-photometry gives the data's unit, %s, where it says Jy",
            observation->unit);
  skw_sampler_init(&self->sampler, settings->frame.geometry.width, settings->frame.geometry.height);
  if (settings->names.channels > 1)
    SKW_TRY(skw_output_check(skw_photometry_path(&settings->names, true).text));
  const skw_path path = skw_photometry_path(&settings->names, false);
  SKW_TRY(skw_output_check(path.text));
  return skw_store_open(path.text, &settings->names, self->targets.count, &self->store);
}

void skw_photometry_close(skw_photometry *photometry) {
  if (!photometry)
    return;
  skw_targets_release(&photometry->targets);
  skw_store_close(&photometry->store);
  skw_release(photometry);
}

size_t skw_photometry_bytes(const skw_photometry *photometry) {
  if (!photometry)
    return 0;
  const skw_targets *targets = &photometry->targets;
  return sizeof *photometry + targets->cells.capacity + targets->listed * sizeof(skw_listing) +
         targets->count * (sizeof(skw_target) + sizeof(skw_measurement));
}

const char *skw_photometry_reason(const skw_photometry *photometry, const skw_measured_plane *plane,
                                  const skw_measurement *value) {
  const skw_product_settings *settings = photometry->settings;
  if (!value)
    return "outside_image";
  if (!plane->has_samples)
    return "no_samples";
  if (skw_has_response(settings) && !(value->response > skw_response_limit(&settings->response)))
    return "outside_beam";
  return isfinite(value->peak) ? NULL : "not_finite";
}

static skw_status conclude(skw_context *context, const skw_photometry *self, skw_record *record) {
  skw_ranks *ranks = self->settings->observation->division.all;
  SKW_TRY(skw_store_gather(&self->store, ranks));
  if (skw_rank(ranks) > 0)
    return SKW_OK;
  SKW_TRY(skw_photometry_write(context, self, false, &record->files));
  if (self->settings->names.channels > 1)
    SKW_TRY(skw_photometry_write(context, self, true, &record->files));
  return skw_photometry_sum_up(self, &record->photometry);
}

skw_status skw_photometry_finish(skw_context *context, const skw_photometry *photometry,
                                 skw_record *record) {
  return photometry ? SKW_TIMED(context, "photometry", conclude(context, photometry, record))
                    : SKW_OK;
}
