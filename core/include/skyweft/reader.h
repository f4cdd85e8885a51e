/* The interface between the core and a file format.
 *
 * A format is a module, skyweft-reader-<name>.so, that exports one `const skw_format
 * skyweft_reader`. It presents a set as numbered rows: one baseline, at one time, in one window.
 * UVW and visibilities follow types.h, and have the signs that they have in a MeasurementSet.
 * A failing call returns services->fail(...); the core adds the file's name.
 */
#ifndef SKYWEFT_READER_H
#define SKYWEFT_READER_H

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "skyweft/gains.h"
#include "skyweft/services.h"
#include "skyweft/stations.h"
#include "skyweft/types.h"

#define SKW_READER_ABI 1
#define SKW_NAME_SIZE 72
#define SKW_MAX_CORRELATIONS 4

/* Numbered as in a MeasurementSet. */
typedef enum skw_correlation {
  SKW_CORR_I = 1,
  SKW_CORR_Q,
  SKW_CORR_U,
  SKW_CORR_V,
  SKW_CORR_RR,
  SKW_CORR_RL,
  SKW_CORR_LR,
  SKW_CORR_LL,
  SKW_CORR_XX,
  SKW_CORR_XY,
  SKW_CORR_YX,
  SKW_CORR_YY
} skw_correlation;

typedef struct skw_station {
  char name[SKW_NAME_SIZE];
  double position[3]; /* ITRF, metres; zeros if unknown */
  double diameter;    /* metres; zero if unknown */
} skw_station;

/* Directions are in radians, with right ascension in [0, 2 pi). They are J2000, unless
 * skw_field_notes names another frame. */
typedef struct skw_field {
  char name[SKW_NAME_SIZE];
  double ra, dec;                   /* the phase centre */
  double pointing_ra, pointing_dec; /* the centre of the primary beam */
  char problem[128];                /* why its rows cannot be read; empty if they can */
} skw_field;

/* Channels and correlations that go together: a data description of a MeasurementSet. */
typedef struct skw_window {
  uint32_t spectral_window; /* the file's number for these channels, which windows may share */
  uint32_t channels;
  const double *frequencies; /* centres, Hz, positive, in the file's order */
  const double *widths;      /* Hz, not negative */
  uint32_t correlation_count;
  skw_correlation correlations[SKW_MAX_CORRELATIONS];
} skw_window;

/* A column of visibilities. A format without columns has one, named DATA. */
typedef struct skw_column {
  char name[SKW_NAME_SIZE];
  int incomplete; /* a run began to write it, and did not finish */
} skw_column;

/* The frame in which a window's frequencies hold. */
typedef enum skw_spectral_frame {
  SKW_SPECTRAL_UNKNOWN,
  SKW_SPECTRAL_TOPOCENTRIC,
  SKW_SPECTRAL_GEOCENTRIC,
  SKW_SPECTRAL_BARYCENTRIC,
  SKW_SPECTRAL_HELIOCENTRIC,
  SKW_SPECTRAL_LSRK,
  SKW_SPECTRAL_LSRD,
  SKW_SPECTRAL_GALACTOCENTRIC,
  SKW_SPECTRAL_LOCAL_GROUP,
  SKW_SPECTRAL_CMB,
  SKW_SPECTRAL_SOURCE
} skw_spectral_frame;

/* The frame in which a file gives a direction, and the UVW that go with it. */
typedef enum skw_direction_frame {
  SKW_DIRECTION_J2000,     /* or ICRS, which is within 0.03 arcseconds of it */
  SKW_DIRECTION_B1950,     /* FK4, at epoch B1950 */
  SKW_DIRECTION_B1950_VLA, /* FK4, at epoch B1979.9 */
  SKW_DIRECTION_GALACTIC
} skw_direction_frame;

/* What a field's numbers mean. Zeroed, it says that there is nothing to add to skw_field. */
typedef struct skw_field_notes {
  /* Of the two directions of skw_field, and of its rows' UVW. The core turns all to J2000. */
  skw_direction_frame centre_frame, pointing_frame, uvw_frame;
  char caution[256]; /* a warning that is given if the field is selected */
  double equinox;    /* if not zero, SKW_DIRECTION_J2000 stands for FK5 at this Julian year */
  double epoch;      /* if not zero, the Besselian year that stands for SKW_DIRECTION_B1950's */
} skw_field_notes;

typedef struct skw_set_info {
  size_t struct_size;
  char telescope[SKW_NAME_SIZE], observer[SKW_NAME_SIZE];
  uint64_t rows;
  double integration; /* seconds, of a typical row; zero if unknown */
  size_t station_count, field_count, window_count, column_count;
  const skw_station *stations;
  const skw_field *fields;
  const skw_window *windows;
  const skw_column *columns;

  /* The rest is zero or NULL where the file does not say. */
  const skw_field_notes *field_notes;        /* [field_count] */
  const skw_spectral_frame *spectral_frames; /* [window_count] */
  const double *rest_frequencies;            /* [field_count][window_count], Hz; zero if unknown */
  char unit[SKW_NAME_SIZE]; /* of the visibilities, as the file spells it; empty for Jy */
  int summed_hands;         /* calibrated to I = XX + YY, rather than to their mean */
  double feed_angle;        /* of the X feed on the sky: radians from north through east */
  /* A warning that is given if Q or U is formed or predicted, such as of feeds that differ. */
  char feed_caution[256];
  int mirrored_feeds; /* Y is at feed_angle - 90 degrees, as when X is east and Y north */
  char caution[1024]; /* a warning that is given whenever the set is used */
  const char *const *column_units; /* [column_count], in place of `unit` where columns differ */
  int conjugated;         /* a MeasurementSet that holds the conjugates of what `read` gives */
  int calibrated_weights; /* they seem to have been scaled for CORRECTED_DATA */
  int weights_apart;      /* flags and weights alone are read much sooner than with the data */
} skw_set_info;

typedef struct skw_row_key {
  double time; /* MJD seconds, UTC, the middle of the integration */
  int32_t field, window;
} skw_row_key;

/* Rows of one window and one field. Any part of a chunk is a chunk too. */
typedef struct skw_chunk {
  uint32_t window, field;
  size_t rows;
  const uint64_t *row_numbers; /* ascending */
} skw_chunk;

/* The caller's arrays for a chunk. Reading fills those that are not NULL, and costs only what is
 * asked for. A cell is [channels][correlation_count]. Values are raw: they may be NaN. */
typedef struct skw_rows {
  size_t struct_size;
  double *uvw;        /* [rows][3], metres */
  double *times;      /* [rows] */
  int32_t *stations;  /* [rows][2], as the file numbers them: maybe beyond station_count */
  uint8_t *row_flags; /* [rows], 1 for FLAG_ROW */
  uint8_t *flags;     /* a cell for each row, 0 or 1; without the row flags */
  float *weights;     /* a cell for each row; a weight for the whole row is repeated */
  skw_complex *data;  /* a cell for each row, from `data_column` */
  skw_complex *model; /* likewise from `model_column` */
  const char *data_column, *model_column;
} skw_rows;

/* The part of a column that a job writes. Ranges include their ends. */
typedef struct skw_column_extent {
  size_t struct_size;
  const uint8_t *fields;       /* [field_count], non-zero for those that are written */
  const uint8_t *channels;     /* likewise for each channel of each window in turn */
  const uint8_t *correlations; /* [window_count]; bit i is set if the model reaches correlation i */
  double first_time, last_time;
  double min_length, max_length; /* of a baseline, metres */
} skw_column_extent;

/* A mask in a format's own kind of image. Angles are radians, in a J2000 SIN projection. */
typedef struct skw_mask_image {
  size_t struct_size;
  size_t width, height; /* the caller's: another size is an error */
  uint8_t *open;        /* [height][width], zeroed; 1 goes where any plane is not zero */
  double reference[2], reference_pixel[2], step[2]; /* of RA and Dec; pixels count from 0 */
} skw_mask_image;

/* Each format defines these for itself. */
typedef struct skw_set skw_set;
typedef struct skw_new_set skw_new_set;

typedef struct skw_format {
  uint32_t abi; /* SKW_READER_ABI; first, so that any version can read it */
  size_t struct_size;
  const char *name;
  const char *description;

  /* `info` belongs to the set. Only the calls that write a column change it. */
  skw_status (*open)(const skw_services *services, const char *path, skw_set **set,
                     const skw_set_info **info);
  void (*close)(skw_set *set);
  skw_status (*keys)(skw_set *set, uint64_t first_row, size_t rows, skw_row_key *keys);
  /* Any number of threads may be in `read` and `write_column` at once. */
  skw_status (*read)(skw_set *set, const skw_chunk *chunk, const skw_rows *rows);

  /* Optional, as a group. check_column changes nothing. begin_column creates the column if need
   * be, full of zeros, and marks it on disk as incomplete until end_column. */
  skw_status (*check_column)(skw_set *set, const char *column);
  skw_status (*begin_column)(skw_set *set, const char *column);
  skw_status (*write_column)(skw_set *set, const skw_chunk *chunk, const skw_complex *cells);
  skw_status (*end_column)(skw_set *set);

  /* Optional, as a group: a new set of info->rows rows, with a DATA column. `info` outlives it.
   * `append` takes every array but the model, and ignores row_numbers. Each window must get the
   * same rows in the same order. The set appears under its name only when `finish` keeps it;
   * `finish` always releases it. */
  skw_status (*create)(const skw_services *services, const char *path, const skw_set_info *info,
                       skw_new_set **set);
  skw_status (*append)(skw_new_set *set, const skw_chunk *chunk, const skw_rows *rows);
  skw_status (*finish)(skw_new_set *set, int keep);

  /* In the group of begin_column. As end_column, but the mark stays: another process is next. */
  skw_status (*pause_column)(skw_set *set);

  /* The rest are optional, each by itself. */

  /* Before begin_column, which then marks only this part, as end_column clears only this part.
   * NULL, which only a format with read_gains is given, stands for the whole column again. */
  skw_status (*limit_column)(skw_set *set, const skw_column_extent *extent);
  /* Fails if another program has changed, since `open`, a column that has been read. */
  skw_status (*check_unchanged)(skw_set *set);
  /* Warns if the stations pointed elsewhere than the marked fields, [field_count], say. */
  skw_status (*check_pointing)(skw_set *set, const uint8_t *fields);
  /* Reads the kind of calibration table that the module's library opens. `part` is NULL, or what
   * the user wrote after the path and a colon. */
  skw_status (*read_gains)(const skw_services *services, const char *path, const char *part,
                           skw_gain_table *table);
  /* The contents of such a file, in the table's memory. Each term has one band, and all its
   * antennas have the same times. */
  skw_status (*encode_gains)(const skw_services *services, skw_gain_table *table,
                             const void **bytes, size_t *size);
  /* The layouts belong to the set. `column` is the one whose corrections are of interest. */
  skw_status (*read_stations)(skw_set *set, const char *column,
                              const skw_station_layouts **layouts);
  skw_status (*read_mask)(const skw_services *services, const char *path, skw_mask_image *mask);
} skw_format;

static inline size_t skw_window_cell(const skw_window *window) {
  return (size_t)window->channels * window->correlation_count;
}

/* Into [0, 2 pi). */
static inline double skw_wrap_ra(double ra) {
  const double turn = 6.283185307179586, wrapped = ra - turn * floor(ra / turn);
  return wrapped >= turn || wrapped < 0 ? 0 : wrapped;
}

/* From the position angles of the two feeds. A Y that is given X's angle, as many writers do, is
 * taken to be 90 degrees further on. Returns zero, and sets nothing, if they are askew. */
static inline int skw_set_feeds(skw_set_info *info, double x_angle, double y_angle) {
  const double slack = 1e-3, between = y_angle - x_angle;
  if (!(fabs(cos(between)) < slack || fabs(between) < slack))
    return 0;
  info->feed_angle = x_angle;
  info->mirrored_feeds = sin(between) < -0.5;
  return 1;
}

/* Adds a clause to a caution that has room for `size` bytes. */
SKW_PRINTF(3, 4)
/* NOLINTNEXTLINE(cert-dcl50-cpp): C has no other way */
static inline void skw_caution(char *caution, size_t size, const char *format, ...) {
  size_t length = strlen(caution);
  if (length > 0 && length + 2 < size)
    length += (size_t)snprintf(caution + length, size - length, "; ");
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(caution + length, size - length, format, arguments);
  va_end(arguments);
}

/* From the numbering of FITS, which UVFITS and UVH5 share. Zero if there is no such number. */
static inline skw_correlation skw_correlation_from_fits(long number) {
  static const skw_correlation negative[] = {SKW_CORR_RR, SKW_CORR_LL, SKW_CORR_RL, SKW_CORR_LR,
                                             SKW_CORR_XX, SKW_CORR_YY, SKW_CORR_XY, SKW_CORR_YX};
  if (number >= -8 && number <= -1)
    return negative[-number - 1];
  return (skw_correlation)(number >= 1 && number <= 4 ? number : 0);
}

#endif
