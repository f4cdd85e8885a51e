/* The stations, windows and records of a UVH5 file. */
#include <erfa.h>
#include <erfam.h>

#include "uvh5.h"

/* Header arrays that are needed only here. */
typedef struct lists {
  int32_t *numbers, *ends[2], *window_numbers, *polarizations;
  size_t listed_windows;
  int32_t *listed_numbers, *window_polarizations;
  double *positions, *diameters, *widths;
} lists;

static skw_status read_site(skw_set *set) {
  set->latitude = uvh5_number(set, "latitude", NAN) * ERFA_DD2R;
  set->longitude = uvh5_number(set, "longitude", NAN) * ERFA_DD2R;
  set->altitude = uvh5_number(set, "altitude", 0);
  if (!(fabs(set->latitude) <= M_PI_2) || isnan(set->longitude) ||
      eraGd2gc(ERFA_WGS84, set->longitude, set->latitude, set->altitude, set->origin) != 0)
    return set->services->fail(SKW_ERROR_INPUT, "its header lacks a latitude and a longitude");
  uvh5_text(set, "telescope_name", 0, set->info.telescope, SKW_NAME_SIZE);
  uvh5_text(set, "extra_keywords/observer", 0, set->info.observer, SKW_NAME_SIZE);
  set->info.integration = uvh5_number(set, "integration_time", 0);
  return SKW_OK;
}

static skw_status read_stations(skw_set *set, lists *held) {
  const size_t count = uvh5_length(set, "antenna_numbers");
  if (count > 1 << 16)
    return set->services->fail(SKW_ERROR_INPUT, "it lists %zu antennas; the limit is 65536", count);
  SKW_TRY(uvh5_integers(set, "antenna_numbers", count, &held->numbers));
  if (uvh5_length(set, "antenna_positions") == 3 * count)
    SKW_TRY(uvh5_doubles(set, "antenna_positions", 3 * count, &held->positions));
  if (uvh5_length(set, "antenna_diameters") == count)
    SKW_TRY(uvh5_doubles(set, "antenna_diameters", count, &held->diameters));
  set->info.stations = set->stations = set->services->allocate(count, sizeof *set->stations);
  if (!set->stations)
    return SKW_ERROR_MEMORY;
  set->info.station_count = count;
  for (size_t i = 0; i < count; i++) {
    skw_station *station = &set->stations[i];
    *station = (skw_station){.diameter = held->diameters ? held->diameters[i] : 0};
    uvh5_text(set, "antenna_names", i, station->name, sizeof station->name);
    for (size_t axis = 0; held->positions && axis < 3; axis++)
      station->position[axis] = set->origin[axis] + held->positions[3 * i + axis];
  }
  return SKW_OK;
}

static skw_status read_records(skw_set *set, lists *held) {
  const size_t stations = set->info.station_count;
  SKW_TRY(uvh5_doubles(set, "time_array", set->records, &set->dates));
  SKW_TRY(uvh5_doubles(set, "uvw_array", 3 * set->records, &set->uvw));
  SKW_TRY(uvh5_integers(set, "ant_1_array", set->records, &held->ends[0]));
  SKW_TRY(uvh5_integers(set, "ant_2_array", set->records, &held->ends[1]));
  set->record_stations = set->services->allocate(2 * set->records, sizeof(int32_t));
  if (!set->record_stations)
    return SKW_ERROR_MEMORY;
  for (size_t end = 0; end < 2; end++) {
    /* The next record mostly has the same antenna, or the next in the list. */
    for (size_t record = 0, index = 0; record < set->records; record++) {
      const int32_t number = held->ends[end][record];
      for (size_t tried = 0; held->numbers[index] != number; index = (index + 1) % stations)
        if (++tried == stations)
          return set->services->fail(SKW_ERROR_INPUT, "antenna %d is not in antenna_numbers",
                                     number);
      set->record_stations[2 * record + end] = (int32_t)index;
    }
  }
  return SKW_OK;
}

/* Returns the lengths of the axes, as records, windows, channels and polarisations. */
static skw_status read_shape(skw_set *set, hid_t dataset, const char *name, hsize_t shape[4]) {
  hsize_t axes[H5S_MAX_RANK] = {0};
  const hid_t space = H5Dget_space(dataset);
  const int rank = H5Sget_simple_extent_dims(space, axes, NULL);
  H5Sclose(space);
  if (dataset == set->data)
    set->four_axes = rank == 4;
  if (rank != 3 + set->four_axes)
    return set->services->fail(SKW_ERROR_INPUT, "its %s has %d axes", name, rank);
  shape[0] = axes[0];
  shape[1] = set->four_axes ? axes[1] : 1;
  shape[2] = axes[rank - 2];
  shape[3] = axes[rank - 1];
  return SKW_OK;
}

static skw_status open_arrays(skw_set *set, hsize_t shape[4]) {
  static const char *const names[] = {"Data/visdata", "Data/flags", "Data/nsamples"};
  hid_t *const datasets[] = {&set->data, &set->flags, &set->weights};
  for (size_t i = 0; i < 3; i++) {
    hsize_t own[4] = {0};
    SKW_TRY(uvh5_open_dataset(set, names[i], datasets[i]));
    SKW_TRY(read_shape(set, *datasets[i], names[i], i ? own : shape));
    if (i && (own[0] != shape[0] || own[1] != shape[1] || own[2] != shape[2] || own[3] != shape[3]))
      return set->services->fail(SKW_ERROR_INPUT, "its %s and visdata differ in shape", names[i]);
  }
  if (shape[0] == 0 || shape[1] == 0 || shape[2] == 0)
    return set->services->fail(SKW_ERROR_INPUT, "it has no rows");
  if (shape[0] > UINT32_MAX || (double)shape[1] * (double)shape[2] > 0x1p26 || shape[3] == 0 ||
      shape[3] > SKW_MAX_CORRELATIONS)
    return set->services->fail(SKW_ERROR_INPUT, "its visdata claims %g x %g x %g values",
                               (double)shape[0], (double)shape[1] * (double)shape[2],
                               (double)shape[3]);
  /* Members that do not match by name would be left unread, without an error. */
  const hid_t type = H5Dget_type(set->data);
  const int is_complex = H5Tget_member_index(type, "r") >= 0 && H5Tget_member_index(type, "i") >= 0;
  H5Tclose(type);
  if (!is_complex)
    return set->services->fail(SKW_ERROR_INPUT, "its visdata lacks the parts 'r' and 'i'");
  set->records = shape[0];
  set->band_channels = shape[2];
  return SKW_OK;
}

static skw_status read_channels(skw_set *set, size_t channels, lists *held) {
  SKW_TRY(uvh5_doubles(set, "freq_array", channels, &set->frequencies));
  const size_t given = uvh5_length(set, "channel_width") == channels ? channels : 1;
  SKW_TRY(uvh5_doubles(set, "channel_width", given, &held->widths));
  set->widths = set->services->allocate(channels, sizeof *set->widths);
  if (!set->widths)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < channels; i++)
    set->widths[i] = fmax(fabs(held->widths[i % given]), 0);
  if (uvh5_length(set, "flex_spw_id_array") == channels)
    SKW_TRY(uvh5_integers(set, "flex_spw_id_array", channels, &held->window_numbers));
  return SKW_OK;
}

static int starts_window(const skw_set *set, const lists *held, size_t channel) {
  const int32_t *numbers = held->window_numbers;
  return channel % set->band_channels == 0 || (numbers && numbers[channel] != numbers[channel - 1]);
}

static skw_status read_window_polarizations(skw_set *set, size_t correlations, lists *held) {
  const size_t count = held->listed_windows = uvh5_length(set, "flex_spw_polarization_array");
  if (count == 0)
    return SKW_OK;
  if (correlations > 1)
    return set->services->fail(
        SKW_ERROR_INPUT,
        "it has a flex_spw_polarization_array, but %zu polarisations in each "
        "window",
        correlations);
  if (held->window_numbers && uvh5_length(set, "spw_array") > 0)
    SKW_TRY(uvh5_integers(set, "spw_array", count, &held->listed_numbers));
  return uvh5_integers(set, "flex_spw_polarization_array", count, &held->window_polarizations);
}

/* Flexible polarisations are in the order of spw_array, which need not be that of the channels. */
static skw_status find_correlations(skw_set *set, const lists *held, size_t w) {
  skw_window *window = &set->windows[w];
  for (size_t c = 0; c < window->correlation_count; c++)
    window->correlations[c] = skw_correlation_from_fits(held->polarizations[c]);
  if (!held->window_polarizations)
    return SKW_OK;
  size_t listed = held->listed_numbers ? 0 : w;
  while (held->listed_numbers && listed < held->listed_windows &&
         held->listed_numbers[listed] != held->window_numbers[set->window_starts[w]])
    listed++;
  if (listed >= held->listed_windows)
    return set->services->fail(SKW_ERROR_INPUT,
                               "its flex_spw_polarization_array has no entry for window %zu", w);
  window->correlations[0] = skw_correlation_from_fits(held->window_polarizations[listed]);
  return SKW_OK;
}

static skw_status read_windows(skw_set *set, const hsize_t shape[4], lists *held) {
  const size_t channels = shape[1] * shape[2];
  SKW_TRY(read_channels(set, channels, held));
  SKW_TRY(uvh5_integers(set, "polarization_array", shape[3], &held->polarizations));
  size_t count = 0;
  for (size_t channel = 0; channel < channels; channel++)
    count += (size_t)starts_window(set, held, channel);
  SKW_TRY(read_window_polarizations(set, shape[3], held));
  set->info.windows = set->windows = set->services->allocate(count, sizeof *set->windows);
  set->window_starts = set->services->allocate(count, sizeof *set->window_starts);
  if (!set->windows || !set->window_starts)
    return SKW_ERROR_MEMORY;
  for (size_t channel = 0; channel < channels;) {
    const size_t w = set->info.window_count++;
    skw_window *window = &set->windows[w];
    set->window_starts[w] = channel;
    *window = (skw_window){
        (uint32_t)w, 1, set->frequencies + channel, set->widths + channel, (uint32_t)shape[3], {0}};
    while (++channel < channels && !starts_window(set, held, channel))
      window->channels++;
    SKW_TRY(find_correlations(set, held, w));
  }
  return SKW_OK;
}

static skw_status read_all(skw_set *set, lists *held) {
  hsize_t shape[4] = {0};
  SKW_TRY(open_arrays(set, shape));
  SKW_TRY(read_site(set));
  SKW_TRY(read_stations(set, held));
  SKW_TRY(read_records(set, held));
  return read_windows(set, shape, held);
}

skw_status uvh5_read_header(skw_set *set) {
  static const skw_column data = {"DATA", 0};
  lists held = {0};
  const skw_status status = read_all(set, &held);
  void *arrays[] = {held.numbers,        held.ends[0],       held.ends[1],
                    held.window_numbers, held.polarizations, held.window_polarizations,
                    held.positions,      held.diameters,     held.widths,
                    held.listed_numbers};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    set->services->release(arrays[i]);
  set->info.struct_size = sizeof set->info;
  set->info.rows = set->records * set->info.window_count;
  set->info.column_count = 1;
  set->info.columns = &data;
  return status;
}
