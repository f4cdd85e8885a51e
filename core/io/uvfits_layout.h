/* An open UVFITS file: what its header and tables say, for the code that reads its groups. */
#ifndef SKW_IO_UVFITS_LAYOUT_H
#define SKW_IO_UVFITS_LAYOUT_H

#include <pthread.h>

#include "io/fits_file.h"
#include "io/uvfits.h"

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
  skw_field centre;

  size_t setup_count;
  int *setup_numbers, *source_numbers; /* as the groups give them; the second may be NULL */
  int only_source;                     /* what every group must give if there is no source table */

  skw_set_info info;
  skw_station *stations;
  skw_field *fields;
  skw_window *windows;
  double *spectra; /* the frequencies and widths of all windows */
};

skw_status skw_uvfits_read_header(skw_set *set);

/* Follows the header, and comes back to it. */
skw_status skw_uvfits_read_tables(skw_set *set);

/* A key of the current header, or "" if it is missing or malformed. */
void skw_uvfits_text(fitsfile *file, const char *key, char text[SKW_NAME_SIZE]);

/* Notes as the field's problem that its direction is in this frame. */
void skw_uvfits_refuse_frame(skw_field *field, const char *frame);
/* The same, unless the equinox, in years, is 2000 or not stated. */
void skw_uvfits_check_equinox(skw_field *field, double equinox);

#endif
