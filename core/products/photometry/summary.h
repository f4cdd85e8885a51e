/* What the reports say of the photometry: that of the whole band, in the first polarisation. */
#ifndef SKW_PRODUCTS_PHOTOMETRY_SUMMARY_H
#define SKW_PRODUCTS_PHOTOMETRY_SUMMARY_H

#include "sky/sources.h"

enum { SKW_MOST_CURVES = 6, SKW_MOST_COMPARED = 400, SKW_BRIGHT_SIGMAS = 10, SKW_FOUND_SIGMAS = 5 };

/* How some measurements bear out the catalogue. */
typedef struct skw_agreement {
  size_t measured;
  size_t bright;         /* of those: the catalogue promises SKW_BRIGHT_SIGMAS */
  size_t detected;       /* of those: they have SKW_FOUND_SIGMAS */
  double ratio, scatter; /* of the bright ones' fluxes to the catalogue's; NaN without any */
} skw_agreement;

typedef struct skw_light_curve {
  skw_source source;
  double mean, chi_square, modulation;
  double *fluxes, *errors; /* [intervals]; NaN where there is none */
} skw_light_curve;

/* Zeroed without -photometry. */
typedef struct skw_photometry_summary {
  const char *catalogue;
  size_t listed, in_image;
  skw_agreement overall; /* of each source's mean over time */
  size_t intervals;
  double *dates;            /* [intervals], MJD */
  skw_agreement *each;      /* [intervals] */
  size_t compared;          /* an even spread of the bright sources, for a chart */
  double *promised, *found; /* [compared], Jy */
  size_t curve_count;
  skw_light_curve curves[SKW_MOST_CURVES]; /* the most variable first */
} skw_photometry_summary;

void skw_photometry_summary_release(skw_photometry_summary *summary);

#endif
