#include "products/earlier/band_match.h"

skw_status skw_list_bands(const skw_observation *observation, const char *name,
                          const skw_band *bands, size_t count, skw_band_list *list) {
  double narrowest = INFINITY;
  for (size_t c = observation->band.channels.first; c < observation->band.channels.end; c++)
    narrowest = fmin(narrowest, observation->widths[c]);
  return skw_band_list_create(name, bands, count, 0.1 * narrowest, list);
}

bool skw_is_same_band(skw_band band, const skw_output_channel *channel) {
  return fabs(band.frequency - channel->frequency) <= 1e-3 * channel->bandwidth;
}

/* Such planes were made of just these channels, even where windows overlap and their bands do. */
static bool is_own_plane(const skw_observation *observation, const skw_band_list *list,
                         size_t output) {
  return list->count == observation->selection.channels_out &&
         (list->by_number ||
          skw_is_same_band(list->sorted[output].band, &observation->output_channels[output]));
}

static bool are_own_planes(const skw_observation *observation, const skw_band_list *list) {
  for (size_t output = 0; output < observation->selection.channels_out; output++)
    if (!is_own_plane(observation, list, output))
      return false;
  return true;
}

skw_status skw_split_at_bands(skw_observation *observation, const skw_band_list *list) {
  const skw_range whole = observation->band.channels;
  if (list->by_number || list->count <= skw_range_size(whole)) {
    SKW_TRY(skw_observation_split(observation, list->count, NULL));
    if (are_own_planes(observation, list))
      return SKW_OK;
  }
  skw_range *parts = skw_allocate(list->count, sizeof *parts);
  if (!parts)
    return SKW_ERROR_MEMORY;
  size_t count = 0;
  for (size_t c = whole.first, before = 0; c < whole.end; c++) {
    const size_t place = skw_band_list_find(list, observation->frequencies[c]);
    if (count == 0 || place > before)
      parts[count++].first = c;
    parts[count - 1].end = c + 1;
    before = place;
  }
  const skw_status status = skw_observation_split(observation, count, parts);
  skw_release(parts);
  return status;
}

skw_range skw_bands_within(const skw_observation *observation, const skw_band_list *list,
                           size_t output) {
  if (is_own_plane(observation, list, output))
    return (skw_range){output, output + 1};
  const skw_range channels = observation->output_channels[output].channels;
  return (skw_range){skw_band_list_find(list, observation->frequencies[channels.first]),
                     skw_band_list_find(list, observation->frequencies[channels.end - 1]) + 1};
}

const skw_listed_band *skw_band_for(const skw_observation *observation, const skw_band_list *list,
                                    size_t output) {
  const skw_range places = skw_bands_within(observation, list, output);
  if (skw_range_size(places) == 1)
    return &list->sorted[places.first];
  return &list->sorted[skw_band_list_find(list, observation->output_channels[output].frequency)];
}

/* The Earth's and the Sun's motions shift a frequency by up to this part. */
static const double frame_shift = 2e-4;

skw_status skw_check_bands(const skw_observation *observation, const char *name,
                           const skw_band_list *list, skw_spectral_frame frame) {
  const size_t outputs = observation->selection.channels_out;
  if (list->by_number && list->count != outputs)
    return skw_fail(SKW_ERROR_INPUT,
                    "the %zu planes of %s have no frequencies of their own (CTYPE, CRVAL, CDELT), "
                    "and there are %zu output channels",
                    list->count, name, outputs);
  if (list->by_number)
    skw_log(observation->context, SKW_LOG_WARNING,
            "the planes of %s have no frequencies of their own, and are taken in order", name);
  if (list->count == 1 || are_own_planes(observation, list))
    return SKW_OK;
  const skw_range whole = observation->band.channels;
  size_t outside = 0;
  for (size_t c = whole.first; c < whole.end; c++) {
    const double frequency = observation->frequencies[c];
    outside += !skw_band_list_covers(list, skw_band_list_find(list, frequency), frequency);
  }
  const skw_band low = list->sorted[0].band, high = list->sorted[list->count - 1].band;
  skw_log(
      observation->context, outside ? SKW_LOG_WARNING : SKW_LOG_INFO,
      "the %zu planes of %s, at %.9g to %.9g MHz, are matched by frequency; %zu of %zu channels "
      "lie outside them, and get the nearest",
      list->count, name, 1e-6 * low.frequency, 1e-6 * high.frequency, outside,
      skw_range_size(whole));
  const double spacing = (high.frequency - low.frequency) / (double)(list->count - 1);
  if (frame && observation->spectral_frame && frame != observation->spectral_frame &&
      spacing < 10 * frame_shift * low.frequency)
    skw_log(observation->context, SKW_LOG_WARNING,
            "the SPECSYS of %s is %s, and the data's is %s: its frequencies are not converted",
            name, skw_fits_spectral_frame_name(frame),
            skw_fits_spectral_frame_name(observation->spectral_frame));
  return SKW_OK;
}
