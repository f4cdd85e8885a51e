/* Antenna gains, as a format's module reads them from a calibration table or writes them.
 *
 * A table is a product of terms. The data of a baseline are gain[first] conj(gain[second]) times
 * the truth, with the signs of a MeasurementSet.
 */
#ifndef SKYWEFT_GAINS_H
#define SKYWEFT_GAINS_H

#include "skyweft/types.h"

/* What a term's value v contributes to the gain at the frequency f. */
typedef enum skw_gain_kind {
  SKW_GAIN_AMPLITUDE, /* v */
  SKW_GAIN_PHASE,     /* exp(i v), with v in [-pi, pi] */
  SKW_GAIN_DELAY,     /* exp(2 pi i v (f - pivot)), with v in seconds */
  SKW_GAIN_TEC        /* exp(-8.44797245e9 i v / f), with v in TEC units */
} skw_gain_kind;

/* One antenna's solutions in one band. It may have none. */
typedef struct skw_gain_series {
  size_t count;
  const double *times; /* ascending, MJD seconds; a lone zero stands for any time */
  const float *values; /* [time][direction][feed][channel]; NaN where flagged */
} skw_gain_series;

typedef struct skw_gain_band {
  uint32_t spectral_window; /* the table's own number, which only settles ties */
  size_t channels;
  const double *frequencies;     /* ascending, Hz */
  double low, high;              /* the edges of the band that was solved; 0 and infinity for any */
  double pivot;                  /* Hz, of a delay */
  const skw_gain_series *series; /* [antenna_count] */
} skw_gain_band;

typedef struct skw_gain_direction {
  const char *name;
  double ra, dec; /* J2000, radians; NaN if unknown */
} skw_gain_direction;

typedef struct skw_gain_term {
  skw_gain_kind kind;
  size_t feeds; /* 1 for both alike; 2: X and Y, or R and L; or 4: a matrix, row by row */
  size_t antenna_count, direction_count, band_count;
  const char *const *antennas;
  const skw_gain_direction *directions; /* NULL where the format has just the one */
  const skw_gain_band *bands;
} skw_gain_term;

typedef struct skw_gain_table skw_gain_table;
struct skw_gain_table {
  size_t struct_size;
  /* The core's: zeroed memory that lasts as long as the table. NULL comes with the last error. */
  void *(*allocate)(skw_gain_table *table, size_t count, size_t item_size);

  const char *description; /* such as "B Jones" */
  int interpolated;        /* linearly, by the format's custom; otherwise the nearest value holds */
  int averages_weights;    /* they scale by a band's mean power, rather than by each channel's */
  size_t term_count;
  const skw_gain_term *terms;
  const double *positions; /* for writing: [antenna][3] of the first term, ITRF, metres */
};

#endif
