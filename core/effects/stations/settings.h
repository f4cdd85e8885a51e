/* What the flags say of the beams of stations. */
#ifndef SKW_EFFECTS_STATIONS_SETTINGS_H
#define SKW_EFFECTS_STATIONS_SETTINGS_H

#include <stdbool.h>

/* In the order of -beam-mode's words. */
typedef enum skw_station_mode {
  SKW_STATION_DEFAULT,
  SKW_STATION_ARRAY_FACTOR,
  SKW_STATION_ELEMENT,
  SKW_STATION_FULL
} skw_station_mode;

/* What the beam is divided by: see docs/stations.md. */
typedef enum skw_station_norm {
  SKW_NORM_PREAPPLIED,
  SKW_NORM_NONE,
  SKW_NORM_FULL,
  SKW_NORM_PREAPPLIED_OR_FULL,
  SKW_NORM_AMPLITUDE
} skw_station_norm;

typedef struct skw_station_settings {
  skw_station_mode mode;
  skw_station_norm norm;
  bool differential; /* the data are corrected at the centre, if the set does not say */
  double facet_update, mean_update; /* seconds */
  const char *coefficients;         /* a path, for a plugin */
} skw_station_settings;

static inline skw_station_settings skw_station_defaults(void) {
  return (skw_station_settings){.facet_update = 120, .mean_update = 1800};
}

#endif
