/* The simulator's vector loops. */
#ifndef SKW_SIMULATE_SYNTHESIS_H
#define SKW_SIMULATE_SYNTHESIS_H

#include "skyweft/backend.h"
#include "skyweft/simd.h"

enum { SKW_SUM_ROWS = 32, SKW_SUM_CHANNELS = 48 };

/* A few rows, and evenly spaced channels. */
typedef struct skw_sum_request {
  double uvw[3][SKW_SUM_ROWS];
  double wavenumber, step;
  size_t channels; /* up to SKW_SUM_CHANNELS */
  size_t component_count, flux_stride;
  const skw_component *components;
  const double *fluxes; /* [component][flux_stride], from the first channel */
} skw_sum_request;

typedef struct skw_sums {
  double re[SKW_SUM_ROWS], im[SKW_SUM_ROWS];
} skw_sums;

typedef struct skw_synthesis {
  /* The measurement equation in double precision, for each channel. */
  void (*sum)(const skw_sum_request *request, skw_sums *sums);
  /* Normal deviates in both parts. Fills `count` raised to a multiple of 16. */
  void (*noise)(uint64_t seed, size_t count, float *re, float *im);
} skw_synthesis;

SKW_DECLARE_VARIANTS(const skw_synthesis, skw_synthesis);

#endif
