#include "products/header.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/archive.h"
#include "vis/input.h"

static int fits_stokes(skw_correlation correlation) {
  int number = -8;
  while (number < 4 && skw_correlation_from_fits(number) != correlation)
    number++;
  return number;
}

skw_fits_times skw_time_axis(const skw_observation *observation) {
  const size_t count = observation->selection.intervals_out;
  const double first = skw_interval_middle(observation, 0);
  const double span = skw_interval_middle(observation, (int)count - 1) - first;
  return (skw_fits_times){count, first, count > 1 ? span / (double)(count - 1) : 0};
}

static void describe_axes(const skw_product_settings *settings, const skw_plane *plane,
                          skw_text *header) {
  const skw_observation *observation = settings->observation;
  const size_t planes = plane->index.channel == SKW_CHANNEL_CUBE ? settings->names.channels : 1;
  const skw_output_channel *band =
      skw_plane_band(observation, planes > 1 ? 0 : plane->index.channel);
  skw_fits_frame frame = settings->frame;
  frame.frequency = planes > 1 ? band->frequency : skw_plane_frequency(observation, plane);
  frame.bandwidth = planes > 1
                        ? (band[planes - 1].frequency - band->frequency) / (double)(planes - 1)
                        : band->bandwidth;
  frame.stokes =
      fits_stokes(skw_labelled_as(settings->names.polarizations[plane->index.polarization]));
  skw_fits_times times = {0};
  if (plane->index.interval == SKW_INTERVAL_CUBE)
    times = skw_time_axis(observation);
  skw_fits_begin_series(header, &frame, planes, times);
}

static void describe_observation(const skw_observation *observation, int interval,
                                 skw_text *header) {
  const char *const names[][2] = {{"TELESCOP", observation->telescope},
                                  {"OBSERVER", observation->observer},
                                  {"OBJECT", observation->object}};
  for (int i = 0; i < 3; i++)
    if (names[i][1] && *names[i][1])
      skw_fits_set_string(header, names[i][0], names[i][1], NULL);
  skw_fits_set_date(header, "DATE-OBS", observation->intervals[interval].first_time);
  skw_fits_set_string(header, "ORIGIN", "skyweft", NULL);
  skw_fits_set_string(header, "WSCVERSI", skw_version(), "of skyweft");
  skw_fits_set_string(header, "WSCVDATE", "", NULL);
  skw_fits_set_string(header, "WSCDATAC", observation->data_column, NULL);
  skw_fits_set_real(header, "WSCFIELD", observation->field, NULL);
}

static void describe_outcome(const skw_plane *plane, skw_text *header) {
  const skw_plane_statistics *statistics = &plane->statistics;
  skw_fits_set_beam(header, plane->beam.major, plane->beam.minor, plane->beam.angle);
  skw_fits_set_real(header, "WSCIMGWG", statistics->weight_sum, NULL);
  skw_fits_set_real(header, "WSCNORMF", statistics->weight_sum, NULL);
  skw_fits_set_real(header, "WSCVWSUM", statistics->data_weight_sum, NULL);
  skw_fits_set_real(header, "WSCNVIS", (double)statistics->counts.used, NULL);
  skw_fits_set_real(header, "WSCENVIS", statistics->effective_samples, NULL);
  if (statistics->mean_frequency > 0)
    skw_fits_set_real(header, "SKWFREQ", statistics->mean_frequency, "Hz, the mean by weight");
  skw_fits_set_real(header, "WSCMINOR", (double)plane->cleaning.iterations, NULL);
  skw_fits_set_real(header, "WSCMAJOR", (double)plane->cleaning.major_cycles, NULL);
  if (plane->cleaning.stop != SKW_CLEAN_RUNNING)
    skw_fits_set_string(header, "SKWSTOP", skw_clean_stop_name(plane->cleaning.stop),
                        "why cleaning ended");
}

skw_label skw_beam_fingerprint(const skw_product_settings *settings, int interval) {
  const skw_observation *observation = settings->observation;
  uint64_t hash = settings->response.recipe;
  skw_checksum_add(&hash, &observation->intervals[interval].first_time, sizeof(double));
  skw_checksum_add(&hash, &observation->intervals[interval].last_time, sizeof(double));
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_set_info *info = observation->inputs[i].reader->info;
    for (size_t f = 0; f < info->field_count; f++) {
      const double pointing[] = {info->fields[f].pointing_ra, info->fields[f].pointing_dec};
      skw_checksum_add(&hash, pointing, observation->inputs[i].fields[f] ? sizeof pointing : 0);
    }
  }
  skw_label label;
  (void)snprintf(label.text, sizeof label.text, "%016" PRIx64, hash);
  return label;
}

void skw_plane_header(const skw_product_settings *settings, const skw_plane *plane,
                      skw_product product, skw_text *header) {
  describe_axes(settings, plane, header);
  const bool in_time = plane->index.interval == SKW_INTERVAL_CUBE;
  const int interval = in_time ? 0 : plane->index.interval;
  const skw_product origin = skw_product_origin(product);
  char unit[SKW_NAME_SIZE + sizeof "/PIXEL"];
  (void)snprintf(unit, sizeof unit, "%s/%s", settings->observation->unit,
                 origin == SKW_PRODUCT_MODEL ? "PIXEL" : "BEAM");
  if (origin != SKW_PRODUCT_BEAM)
    skw_fits_set_string(header, "BUNIT", unit, NULL);
  if (product >= SKW_PRODUCT_PSF_PB) {
    skw_fits_set_string(header, "SKWBEAM", settings->response.name, NULL);
    skw_fits_set_string(header, SKW_FINGERPRINT_KEY, skw_beam_fingerprint(settings, interval).text,
                        "of the model, pointings and weighting");
  }
  describe_observation(settings->observation, interval, header);
  skw_text_append(header, settings->cards.chars, settings->cards.length);
  /* CASA knows of no beams that change with time. */
  if (!in_time && plane->index.channel == SKW_CHANNEL_CUBE)
    skw_fits_set_true(header, "CASAMBM");
  else if (!in_time)
    describe_outcome(plane, header);
  skw_fits_add_history(header, settings->command_line);
}
