/* Small MeasurementSets whose every number is known, and the true images of them. */
#ifndef SKW_TESTS_MADE_SET_H
#define SKW_TESTS_MADE_SET_H

#include "operator/operator.h"
#include "support/support.h"

enum { MADE_WINDOWS = 3, MADE_FIELDS = 2, MADE_SOURCES = 3 };

/* At a pixel of made_geometry about field 0. Its flux is stokes (1 + slope (f / 1.4 GHz - 1)). */
typedef struct made_source {
  uint32_t x, y;
  double stokes[4], slope;
} made_source;

typedef struct made_shape {
  uint32_t stations, times, windows, channels; /* 0: 8, 6, 2 and 6 */
  double first_frequency, channel_step;        /* 0: 1.3 GHz and 10 MHz; it may be negative */
  double window_step;                          /* 0: each window follows the last */
  uint32_t correlation_count;                  /* 0: XX, XY, YX and YY */
  skw_correlation correlations[SKW_MAX_CORRELATIONS];
  bool two_fields;        /* the second half of the time steps is phased to field 1 */
  double centre_offset;   /* radians, added to the right ascension of the fields */
  bool autocorrelations;  /* as well as the baselines */
  double flagged;         /* the share of numbers that are flagged, and hold NaN */
  const made_source *sky; /* [MADE_SOURCES]; NULL for made_sky */
} made_shape;

/* Every window has the same rows. Change what you like before made_set_write. */
typedef struct made_set {
  made_shape shape;
  size_t rows;
  skw_field fields[MADE_FIELDS];
  skw_window windows[MADE_WINDOWS];
  double *baselines; /* [rows][3], metres, equatorial */
  double *times;
  int32_t *stations;
  struct made_cells {
    double *uvw;
    skw_complex *data;
    float *weights;
    uint8_t *flags, *row_flags;
  } cells[MADE_WINDOWS];
} made_set;

extern const skw_geometry made_geometry;
extern const made_source made_sky[MADE_SOURCES];
extern const double made_ra, made_dec;

made_set *made_set_create(made_shape shape);
/* Into the scratch folder. Returns the path. */
const char *made_set_write(const made_set *set, const char *name);
/* The cells of one window, in a column of a written set. */
skw_complex *made_set_column(const char *path, const char *column, uint32_t window);

typedef struct true_sample {
  double uvw[3]; /* wavelengths */
  double re, im, frequency;
  double own_weight, weight;
} true_sample;

typedef struct true_samples {
  size_t count;
  true_sample *items;
} true_samples;

/* Zeroed, it takes all of Stokes I, towards field 0. */
typedef struct true_choice {
  skw_correlation polarization;
  double lowest, highest; /* Hz */
  skw_range time_steps;
  double shortest, longest; /* metres */
  double ra_offset, dec_offset;
} true_choice;

/* Adds the usable samples, with values that come from the sky and not from the cells. */
void true_samples_add(true_samples *samples, const made_set *set, true_choice choice);

/* Sets the imaging weights, with the density of `dense`, by the plainest reading of the rules. */
void true_samples_weigh(true_samples *samples, const true_samples *dense,
                        const skw_weighting *weighting);

/* The relative error of a dirty image or a PSF, over its corners and some other pixels. */
double true_image_error(const true_samples *samples, const skw_geometry *geometry,
                        const float *image, bool psf);

#endif
