/* An open UVH5 file. Row `record * window_count + window` is that window of a baseline-time.
 *
 * UVH5 baselines point the other way from a MeasurementSet's, so UVW are negated and visibilities
 * conjugated as they are read. Until then everything here has the file's signs.
 */
#ifndef SKW_UVH5_H
#define SKW_UVH5_H

#include <hdf5.h>

#include "skyweft/reader.h"

/* A field that `drifts` is fixed to the ground, and is phased to the sky as it is read. */
typedef struct uvh5_centre {
  int number; /* in the file's catalogue */
  int drifts;
  int delayed;            /* the correlator took out the delay towards it */
  double hour_angle, dec; /* local */
  double motion[2];       /* of one on the sky: radians a year in right ascension and declination */
  double epoch;           /* the Julian year from which that counts */
  double first, last;     /* the dates of its records */
} uvh5_centre;

struct skw_set {
  const skw_services *services;
  hid_t file, data, flags, weights;
  hid_t complex_type, flag_type, float_type; /* in memory */
  int four_axes;
  size_t records, band_channels; /* the length of the frequency axis */

  double *dates; /* [records], Julian, UTC */
  double *uvw;
  double *delays;    /* [records], metres still to be taken out; NULL if no field drifts */
  double *durations; /* [records], as parts of the longest; NULL if all are alike */
  int32_t *record_stations, *record_fields;
  size_t *window_starts;      /* [window_count], in the list of all channels */
  double latitude, longitude; /* radians */
  double altitude, origin[3];

  skw_set_info info;
  skw_station *stations;
  skw_field *fields;
  skw_field_notes *notes;
  uvh5_centre *centres;
  skw_window *windows;
  double *frequencies, *widths;
};

/* HDF5 may be built without thread safety. Hold the lock for every call below. */
void uvh5_lock(void);
void uvh5_unlock(void);

skw_status uvh5_open_file(skw_set *set, const char *path);
skw_status uvh5_open_dataset(const skw_set *set, const char *name, hid_t *dataset);
/* Fails with HDF5's own account of what went wrong. */
skw_status uvh5_fail(const skw_set *set, const char *name);
/* False if a header claims far more than the file could hold. */
int uvh5_could_hold(const skw_set *set, double bytes);
/* Empty unless that item is a string. */
void uvh5_dataset_text(hid_t dataset, size_t item, char *text, size_t size);

/* Names are relative to the group /Header. The length is zero for what is missing or empty. */
size_t uvh5_length(const skw_set *set, const char *name);
double uvh5_number(const skw_set *set, const char *name, double otherwise);
void uvh5_text(const skw_set *set, const char *name, size_t item, char *text, size_t size);
/* One item, counted as if the array were flat. */
double uvh5_number_at(const skw_set *set, const char *name, size_t item, double otherwise);
/* Allocate and read exactly `count` numbers. */
skw_status uvh5_doubles(const skw_set *set, const char *name, size_t count, double **values);
skw_status uvh5_integers(const skw_set *set, const char *name, size_t count, int32_t **values);

skw_status uvh5_read_header(skw_set *set);
skw_status uvh5_read_centres(skw_set *set);
/* The unit, the feeds, the lengths of the integrations, and what calls for caution. */
skw_status uvh5_read_meaning(skw_set *set);

#define UVH5_CAUTION(text, ...) skw_caution(text, sizeof(text), __VA_ARGS__)

/* Gives each drifting field the direction it had in the middle of its rows, and those rows their
 * UVW and delays. */
skw_status uvh5_phase(skw_set *set);

#endif
