/* An open UVFITS file: what its header and tables say, for the code that reads its groups. */
#ifndef SKW_VIS_FORMATS_UVFITS_LAYOUT_H
#define SKW_VIS_FORMATS_UVFITS_LAYOUT_H

#include <pthread.h>
#include <stdbool.h>

#include "io/fits_file.h"
#include "vis/formats/uvfits.h"

enum { UVFITS_MAX_PARAMETERS = 64 };

typedef enum uvfits_role {
  UVFITS_U,
  UVFITS_V,
  UVFITS_W,
  UVFITS_DATE,
  UVFITS_BASELINE,
  UVFITS_FIRST,
  UVFITS_SECOND,
  UVFITS_SOURCE,
  UVFITS_SETUP,
  UVFITS_INTEGRATION,
  UVFITS_OTHER,
  UVFITS_ROLES
} uvfits_role;

/* Parameters with one role add up, as the two halves of a date do. */
typedef struct uvfits_parameter {
  uvfits_role role;
  double scale;
} uvfits_parameter;

typedef struct uvfits_axis {
  size_t length, stride;     /* in numbers */
  double value, pixel, step; /* the reference pixel counts from zero */
} uvfits_axis;

struct skw_set {
  const skw_services *services;
  fitsfile *file;
  pthread_mutex_t lock; /* of the file */

  int bitpix;
  double scale, zero, blank; /* of the data */
  uint64_t groups;
  size_t parameter_count, group_numbers;
  uvfits_parameter parameters[UVFITS_MAX_PARAMETERS];
  double offsets[UVFITS_ROLES]; /* the date's leads to MJD in UTC */
  int has[UVFITS_ROLES];
  uvfits_axis parts, correlations, channels, ifs;
  int channel_axis;    /* its number in the header */
  bool in_wavelengths; /* by their names, at least: UU-L and the like */
  float weight_scale;
  skw_field centre;
  bool has_pointing; /* OBSRA and OBSDEC */

  char frame[SKW_NAME_SIZE]; /* of directions; empty if only the equinox tells */
  double equinox;            /* years; zero if it is not stated */
  skw_spectral_frame spectral_frame;
  double rest_frequency;
  bool by_pyuvdata, has_orientation;

  size_t setup_count;
  int *setup_numbers, *source_numbers; /* as the groups give them; the second may be NULL */
  int only_source;                     /* what every group must give if there is no source table */

  size_t tuning_count;
  double *tunings;          /* [tuning_count][IF], Hz: the distinct FREQOFF of the sources */
  uint32_t *source_tunings; /* [field_count] */
  double tuned_setup;       /* the one that they apply to, if it is positive */

  skw_set_info info;
  skw_station *stations;
  skw_field *fields;
  skw_field_notes *notes;
  skw_window *windows;
  skw_spectral_frame *spectral_frames;
  double *rest_frequencies;
  double *spectra; /* the frequencies and widths of all windows */
};

skw_status skw_uvfits_read_header(skw_set *set);
/* Once the axes are known. */
skw_status skw_uvfits_read_meaning(skw_set *set);

/* Follows the header, and comes back to it. */
skw_status skw_uvfits_read_tables(skw_set *set);
/* Once the windows are known. */
skw_status skw_uvfits_read_stations(skw_set *set);

/* A key of the current header, or "" if it is missing or malformed. */
void skw_uvfits_text(fitsfile *file, const char *key, char text[SKW_NAME_SIZE]);

/* Notes a field's frame, from the header's and from its equinox, or else says why it is refused. */
void skw_uvfits_place(const skw_set *set, double equinox, skw_field *field, skw_field_notes *notes);

#define UVFITS_CAUTION(text, ...) skw_caution(text, sizeof(text), __VA_ARGS__)

#endif
