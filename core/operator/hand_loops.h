/* Loops over one row's samples or nodes, for self-calibration. */
#ifndef SKW_OPERATOR_HAND_LOOPS_H
#define SKW_OPERATOR_HAND_LOOPS_H

#include "calibrate/sums.h"
#include "skyweft/simd.h"

/* With w a sample's own weight and W its imaging weight, over a row's samples that are imaged. */
typedef struct skw_hand_row {
  skw_row_place place; /* zeros if it has none */
  uint32_t pointing, used;
  float imaging, data; /* the sums of W, and of w */
  float largest;       /* W */
  float wavenumbers;   /* the sum of W times the wavenumber */
} skw_hand_row;

/* The mean of the two hands, half their difference (or NULL), and the weights of both. */
typedef struct skw_hand_values {
  skw_complex *mean, *difference;
  float *weights;
} skw_hand_values;

typedef struct skw_hand_loops {
  /* Fills the row's sums, and zeroes the own weights of samples that are not imaged, or whose
   * wavenumbers lie outside the range. */
  void (*sieve)(size_t count, const double *wavenumbers, const double range[2],
                const float *imaging, float *own, skw_hand_row *row);
  /* Where a weight is zero, the values and the model may be anything. */
  skw_baseline_sums (*correlate)(size_t count, skw_hand_values data, bool weighted_already,
                                 const skw_complex *model);
} skw_hand_loops;

SKW_DECLARE_VARIANTS(const skw_hand_loops, skw_hand_loops);

#endif
