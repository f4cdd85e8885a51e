#include <stdio.h>

#include "job/beam_products.h"

const skw_output_channel *skw_plane_band(const skw_run *run, int channel) {
  return channel < 0 ? &run->observation->band : &run->observation->output_channels[channel];
}

double skw_plane_frequency(const skw_run *run, const skw_plane *plane) {
  return plane->index.channel == SKW_CHANNEL_MFS && plane->statistics.mean_frequency > 0
             ? plane->statistics.mean_frequency
             : skw_plane_band(run, plane->index.channel)->frequency;
}

skw_label skw_weighting_label(const skw_weighting *weighting) {
  skw_label label;
  if (weighting->scheme == SKW_WEIGHT_BRIGGS)
    (void)snprintf(label.text, sizeof label.text, "Briggs'(%g)", weighting->robustness);
  else
    label =
        weighting->scheme == SKW_WEIGHT_NATURAL ? (skw_label){"natural"} : (skw_label){"uniform"};
  return label;
}

static int fits_stokes(skw_correlation correlation) {
  int number = -8;
  while (number < 4 && skw_correlation_from_fits(number) != correlation)
    number++;
  return number;
}

static void describe_axes(const skw_run *run, const skw_plane *plane, skw_text *header) {
  const skw_plane_index index = plane->index;
  const skw_selection *selection = &run->observation->selection;
  const size_t planes = index.channel == SKW_CHANNEL_CUBE ? selection->channels_out : 1;
  const skw_output_channel *band = skw_plane_band(run, planes > 1 ? 0 : index.channel);
  skw_fits_frame frame = run->frame;
  frame.frequency = planes > 1 ? band->frequency : skw_plane_frequency(run, plane);
  frame.bandwidth = planes > 1
                        ? (band[planes - 1].frequency - band->frequency) / (double)(planes - 1)
                        : band->bandwidth;
  frame.stokes = fits_stokes(selection->polarizations[index.polarization]);
  skw_fits_begin_image(header, &frame, planes);
}

static void describe_observation(const skw_run *run, int interval, skw_text *header) {
  const skw_observation *observation = run->observation;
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

static void describe_range(skw_text *header, const char *first, const char *end, skw_range range) {
  if (range.end == 0)
    return;
  skw_fits_set_real(header, first, (double)range.first, NULL);
  skw_fits_set_real(header, end, (double)range.end, NULL);
}

static void describe_settings(const skw_job_settings *settings, skw_text *header) {
  const skw_clean_settings *clean = &settings->clean;
  skw_fits_set_string(header, "WSCWEIGH", skw_weighting_label(&settings->weighting).text, NULL);
  skw_fits_set_real(header, "WSCNITER", (double)clean->iterations, NULL);
  skw_fits_set_real(header, "WSCTHRES", clean->threshold, NULL);
  skw_fits_set_real(header, "WSCGAIN", clean->gain, NULL);
  skw_fits_set_real(header, "WSCMGAIN", clean->major_gain, NULL);
  skw_fits_set_real(header, "WSCNEGCM", !clean->no_negative, NULL);
  skw_fits_set_real(header, "WSCNEGST", clean->stop_negative, NULL);
  skw_fits_set_real(header, "WSCGKRNL", 7, "for readers that expect it; see SKWTOLER");
  skw_fits_set_real(header, "WSCNWLAY", 1, "likewise");
  skw_fits_set_real(header, "SKWTOLER", settings->tolerance, "relative error allowed in gridding");
  describe_range(header, "WSCCHANS", "WSCCHANE", settings->selection.channels);
  describe_range(header, "WSCTIMES", "WSCTIMEE", settings->selection.time_steps);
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

void skw_plane_header(const skw_run *run, const skw_plane *plane, skw_product product,
                      skw_text *header) {
  describe_axes(run, plane, header);
  const skw_product origin = skw_product_origin(product);
  char unit[SKW_NAME_SIZE + sizeof "/PIXEL"];
  (void)snprintf(unit, sizeof unit, "%s/%s", run->observation->unit,
                 origin == SKW_PRODUCT_MODEL ? "PIXEL" : "BEAM");
  if (origin != SKW_PRODUCT_BEAM)
    skw_fits_set_string(header, "BUNIT", unit, NULL);
  if (product >= SKW_PRODUCT_PSF_PB)
    skw_describe_beam(run, plane->index.interval, header);
  describe_observation(run, plane->index.interval, header);
  describe_settings(run->settings, header);
  if (plane->index.channel == SKW_CHANNEL_CUBE)
    skw_fits_set_true(header, "CASAMBM");
  else
    describe_outcome(plane, header);
  skw_fits_add_history(header, run->settings->command_line);
}
