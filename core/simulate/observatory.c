#include "simulate/observatory.h"

#include <stdio.h>

#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "simulate/gain_errors.h"

#define EARTH_RATE 7.2921159e-5 /* radians a second */

skw_simulation skw_simulation_defaults(void) {
  return (skw_simulation){.layout = "small",
                          .latitude = NAN,
                          .longitude = NAN,
                          .dish = NAN,
                          .ra = 202.78 * SKW_DEGREE,
                          .dec = 30 * SKW_DEGREE,
                          .times = 16,
                          .step = 900,
                          .windows = 1,
                          .channels = 8,
                          .band = {1.3e9, 1.5e9},
                          .correlations = 2,
                          .seed = 1};
}

static skw_status check(const skw_simulation *given) {
  const struct {
    int holds;
    const char *rule;
  } rules[] = {
      {given->times > 0 && given->step > 0, "at least one time step, of a positive length"},
      {given->windows > 0 && given->channels > 0, "at least one window and one channel"},
      {(double)given->windows * given->channels <= 0x1p20, "at most 1048576 channels in all"},
      {given->band[0] > 0 && given->band[1] > given->band[0], "a band whose edges rise"},
      {given->correlations == 2 || given->correlations == 4, "2 or 4 correlations"},
      {fabs(given->dec) <= M_PI_2 && !(fabs(given->latitude) > M_PI_2),
       "a declination and a latitude within 90 degrees"},
      {isfinite(given->ra + given->hour_angle + given->step + given->band[1]), "finite numbers"},
      {!(given->dish <= 0), "a dish of a positive size"},
      {given->noise >= 0, "noise that is not negative"},
      {given->weight_spread >= 0 && given->weight_spread < 1, "a weight spread from 0 to below 1"},
      {given->flagged >= 0 && given->flagged <= 1, "a flagged fraction from 0 to 1"},
      {given->gain_interval == 0 || skw_has_gain_errors(given),
       "phase or amplitude errors if it has a gain interval"},
      {!given->flare.source ||
           (given->flare.first < given->flare.end && given->flare.end <= given->times),
       "a flare that ends after it starts, and within the time steps"}};
  for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
    if (!rules[i].holds)
      return skw_fail(SKW_ERROR_ARGUMENT, "a simulation needs %s", rules[i].rule);
  return SKW_OK;
}

static void place_stations(const skw_simulation *given, skw_layout *layout) {
  layout->latitude = isnan(given->latitude) ? layout->latitude : given->latitude;
  layout->longitude = isnan(given->longitude) ? layout->longitude : given->longitude;
  double origin[3], axes[3][3];
  skw_site_frame(layout->latitude, layout->longitude, origin, axes);
  for (size_t i = 0; i < layout->count; i++) {
    skw_station *station = &layout->stations[i];
    const double east = station->position[0], north = station->position[1];
    const double up = station->position[2];
    for (int k = 0; k < 3; k++)
      station->position[k] = origin[k] + east * axes[0][k] + north * axes[1][k] + up * axes[2][k];
    if (!isnan(given->dish) || station->diameter == 0)
      station->diameter = isnan(given->dish) ? layout->dish : given->dish;
  }
}

static double elapsed(const skw_simulation *given, uint32_t step) {
  const uint32_t middle = given->times / 2;
  return ((double)step - middle) * given->step;
}

static void list_fields(skw_observatory *made) {
  const skw_simulation *given = made->simulation;
  for (uint32_t i = 0; i < made->info.field_count; i++) {
    const double ra = skw_wrap_ra(given->ra + (given->drift ? EARTH_RATE * elapsed(given, i) : 0));
    made->fields[i] =
        (skw_field){.ra = ra, .dec = given->dec, .pointing_ra = ra, .pointing_dec = given->dec};
    (void)snprintf(made->fields[i].name, sizeof made->fields[i].name, "F%u", i);
  }
}

static void list_windows(skw_observatory *made) {
  const skw_simulation *given = made->simulation;
  const size_t channels = (size_t)given->windows * given->channels;
  const double width = (given->band[1] - given->band[0]) / (double)channels;
  for (size_t i = 0; i < channels; i++) {
    made->frequencies[i] = given->band[0] + ((double)i + 0.5) * width;
    made->widths[i] = width;
  }
  const uint32_t first = given->feeds == SKW_FEEDS_LINEAR ? SKW_CORR_XX : SKW_CORR_RR;
  for (uint32_t w = 0; w < given->windows; w++) {
    made->windows[w] = (skw_window){.spectral_window = w,
                                    .channels = given->channels,
                                    .frequencies = made->frequencies + (size_t)w * given->channels,
                                    .widths = made->widths,
                                    .correlation_count = given->correlations};
    for (uint32_t c = 0; c < given->correlations; c++)
      made->windows[w].correlations[c] = first + (given->correlations == 2 ? 3 * c : c);
  }
}

skw_status skw_observatory_create(const skw_simulation *simulation, skw_observatory *observatory) {
  skw_observatory *made = observatory;
  *made = (skw_observatory){.simulation = simulation};
  SKW_TRY(check(simulation));
  SKW_TRY(skw_layout_load(simulation->layout ? simulation->layout : "small", &made->layout));
  skw_layout *layout = made->layout;
  made->baselines = layout->count * (layout->count - 1) / 2;
  const double rows = (double)made->baselines * simulation->times * simulation->windows;
  if (rows > UINT32_MAX)
    return skw_fail(SKW_ERROR_ARGUMENT, "that is %.3g rows; a set may have %u", rows, UINT32_MAX);

  const size_t channels = (size_t)simulation->windows * simulation->channels;
  const size_t fields = simulation->drift ? simulation->times : 1;
  made->fields = skw_allocate(fields, sizeof *made->fields);
  made->windows = skw_allocate(simulation->windows, sizeof *made->windows);
  made->frequencies = skw_allocate(channels, sizeof *made->frequencies);
  made->widths = skw_allocate(channels, sizeof *made->widths);
  if (!made->fields || !made->windows || !made->frequencies || !made->widths)
    return SKW_ERROR_MEMORY;
  made->info = (skw_set_info){.struct_size = sizeof made->info,
                              .observer = SKW_SIMULATED_OBSERVER,
                              .rows = (uint64_t)rows,
                              .integration = simulation->step,
                              .station_count = layout->count,
                              .field_count = fields,
                              .window_count = simulation->windows,
                              .stations = layout->stations,
                              .fields = made->fields,
                              .windows = made->windows};
  (void)snprintf(made->info.telescope, sizeof made->info.telescope, "%.68s",
                 simulation->telescope ? simulation->telescope : layout->telescope);
  place_stations(simulation, layout);
  list_fields(made);
  list_windows(made);

  /* On the day after J2000.0, so that the sky has not precessed from the coordinates. */
  const double epoch = SKW_MJD_OF_J2000 * SKW_SECONDS_A_DAY;
  const double sidereal_time = simulation->ra + simulation->hour_angle - layout->longitude;
  made->middle_time = epoch + skw_wrap_ra(sidereal_time - SKW_SIDEREAL_TIME_AT_J2000) / EARTH_RATE;
  return SKW_OK;
}

void skw_observatory_release(skw_observatory *observatory) {
  skw_release(observatory->layout);
  skw_release(observatory->fields);
  skw_release(observatory->windows);
  skw_release(observatory->frequencies);
  skw_release(observatory->widths);
}

/* A baseline runs from the second station to the first, as AIPS and CASA store it. */
void skw_observatory_rows(const skw_observatory *observatory, uint32_t step, const skw_rows *rows) {
  const skw_simulation *given = observatory->simulation;
  const skw_layout *layout = observatory->layout;
  const double seconds = elapsed(given, step);
  const double hour_angle =
      given->hour_angle - layout->longitude + (given->drift ? 0 : EARTH_RATE * seconds);
  /* Seen from the source, u, v and w are east, north and up at the point beneath it. */
  double unused[3], axes[3][3];
  skw_site_frame(given->dec, -hour_angle, unused, axes);
  size_t row = 0;
  for (size_t first = 0; first < layout->count; first++) {
    for (size_t second = first + 1; second < layout->count; second++, row++) {
      const double *a = layout->stations[first].position, *b = layout->stations[second].position;
      for (size_t k = 0; k < 3; k++)
        rows->uvw[3 * row + k] =
            axes[k][0] * (a[0] - b[0]) + axes[k][1] * (a[1] - b[1]) + axes[k][2] * (a[2] - b[2]);
      rows->times[row] = observatory->middle_time + seconds;
      rows->stations[2 * row] = (int32_t)first;
      rows->stations[2 * row + 1] = (int32_t)second;
      rows->row_flags[row] = 0;
    }
  }
}
