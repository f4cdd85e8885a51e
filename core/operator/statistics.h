/* What loading a plane finds out about its samples. */
#ifndef SKW_OPERATOR_STATISTICS_H
#define SKW_OPERATOR_STATISTICS_H

#include "vis/counts.h"

enum { SKW_COVERAGE_SIDE = 256 };

/* With w a sample's own weight and W its imaging weight. */
typedef struct skw_plane_statistics {
  double weight_sum;        /* sum W: WSCIMGWG and WSCNORMF. If 0, the plane's images are zero */
  double data_weight_sum;   /* sum w: WSCVWSUM */
  double effective_samples; /* sum W / max W: WSCENVIS */
  double longest_baseline;  /* wavelengths; its inverse is the theoretical beam */
  double mean_frequency;    /* Hz, by W: where a sloping spectrum has the flux of the image */
  skw_sample_counts counts; /* `used` is WSCNVIS */
} skw_plane_statistics;

/* Imaging weight over the uv plane, from a subset of the samples. */
typedef struct skw_coverage {
  double extent;                                      /* wavelengths from the middle to an edge */
  float weight[SKW_COVERAGE_SIDE][SKW_COVERAGE_SIDE]; /* [v][u], both ascending */
} skw_coverage;

#endif
