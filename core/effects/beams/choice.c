#include "effects/beams/choice.h"

#include <string.h>

#include "runtime/notice.h"
#include "vis/input.h"

static skw_status create_for(const skw_reader *reader, const char *model, skw_primary_beam **beam) {
  const skw_set_info *info = reader->info;
  const double dish = info->station_count ? info->stations[0].diameter : 0;
  const skw_status status = skw_primary_beam_create(model, info->telescope, dish, beam);
  return status == SKW_OK || model ? status
                                   : skw_fail(status, "%s: %s", reader->path, skw_last_error());
}

static skw_status check_same(const skw_reader *reader, const char *model,
                             const skw_primary_beam *first) {
  skw_primary_beam *beam = NULL;
  SKW_TRY(create_for(reader, model, &beam));
  skw_status status = SKW_OK;
  if (strcmp(skw_primary_beam_name(beam), skw_primary_beam_name(first)) != 0)
    status = skw_fail(SKW_ERROR_INPUT,
                      "%s has another primary beam (%s) than the first input (%s): choose one for "
                      "all with -beam-model",
                      reader->path, skw_primary_beam_name(beam), skw_primary_beam_name(first));
  skw_primary_beam_destroy(beam);
  return status;
}

static skw_status choose_model(const skw_observation *observation, const char *model,
                               skw_primary_beam **beam) {
  SKW_TRY(create_for(observation->inputs->reader, model, beam));
  const bool from_file = model && strcmp(model, skw_primary_beam_name(*beam)) == 0;
  for (size_t i = 1; i < observation->input_count && !from_file; i++)
    SKW_TRY(check_same(observation->inputs[i].reader, model, *beam));
  const skw_range channels = observation->band.channels;
  SKW_TRY(skw_primary_beam_check_band(*beam, observation->frequencies[channels.first],
                                      observation->frequencies[channels.end - 1]));
  for (size_t i = 0; i < observation->input_count; i++)
    SKW_TRY(
        skw_reader_check_pointing(observation->inputs[i].reader, observation->inputs[i].fields));
  skw_log(observation->context, SKW_LOG_INFO, "Primary beam: %s", skw_primary_beam_name(*beam));
  return SKW_OK;
}

static skw_status evaluate(const void *user, const skw_jones_key *key,
                           const skw_lattice *directions, skw_complex *const jones[]) {
  const skw_observed_beam *beam = user;
  skw_primary_beam_voltage(beam->model, &beam->pointings->items[key->pointing].rotation,
                           key->frequency, directions, jones[0]);
  return SKW_OK;
}

static double reach(const void *user, double frequency, double level) {
  const skw_observed_beam *beam = user;
  return skw_primary_beam_reach(beam->model, frequency, level);
}

static skw_status wants_stations(const skw_input *input, const char *model, bool *wanted) {
  *wanted = model && skw_names_station_model(model);
  if (model || skw_primary_beam_knows(input->reader->info->telescope))
    return SKW_OK;
  const skw_station_layouts *layouts = NULL;
  SKW_TRY(skw_reader_stations(input->reader, input->data_column, &layouts));
  *wanted = layouts->kind != SKW_STATIONS_UNKNOWN;
  return SKW_OK;
}

skw_status skw_observed_beam_choose(const skw_observation *observation,
                                    const skw_pointings *pointings, const char *model,
                                    const skw_station_settings *settings, skw_observed_beam *beam) {
  *beam = (skw_observed_beam){.pointings = pointings};
  bool stations = false;
  SKW_TRY(wants_stations(observation->inputs, model, &stations));
  if (stations)
    return skw_station_beams_create(observation, pointings, model, settings, &beam->stations,
                                    &beam->effect);
  if (settings->mode == SKW_STATION_ARRAY_FACTOR || settings->mode == SKW_STATION_ELEMENT)
    return skw_fail(
        SKW_ERROR_ARGUMENT,
        "-beam-mode picks a factor of a station's beam, and a dish's has none: give full");
  const skw_station_settings usual = skw_station_defaults();
  if (settings->differential || settings->norm != usual.norm ||
      settings->facet_update != usual.facet_update || settings->mean_update != usual.mean_update)
    skw_log(observation->context, SKW_LOG_NOTICE,
            "A dish's beam is 1 at its centre, and is that of each row's own pointing, so no flag "
            "normalises or updates it");
  if (settings->coefficients)
    skw_log(observation->context, SKW_LOG_WARNING, "-mwa-path has no effect on the beam of a dish");
  SKW_TRY(choose_model(observation, model, &beam->model));
  const double highest = observation->frequencies[observation->band.channels.end - 1];
  const double width = 100 * skw_primary_beam_step(beam->model, highest);
  /* A dish's voltage has half a cycle in the width at half power. */
  const double bandwidth = 0.5 / (width * skw_primary_beam_refinement(beam->model));
  beam->effect =
      (skw_effect){.name = "the primary beam",
                   .user = beam,
                   .shape = SKW_JONES_SCALAR,
                   .varies = SKW_VARIES_DIRECTION | SKW_VARIES_POINTING | SKW_VARIES_FREQUENCY,
                   .bandwidth = {bandwidth, bandwidth},
                   .width = width,
                   .aperture = skw_primary_beam_aperture(beam->model),
                   .evaluate = evaluate,
                   .reach = reach};
  return SKW_OK;
}

void skw_observed_beam_release(skw_observed_beam *beam) {
  skw_primary_beam_destroy(beam->model);
  skw_station_beams_destroy(beam->stations);
  *beam = (skw_observed_beam){0};
}

const char *skw_observed_beam_name(const skw_observed_beam *beam) {
  return beam->stations ? skw_station_beams_name(beam->stations)
                        : skw_primary_beam_name(beam->model);
}
