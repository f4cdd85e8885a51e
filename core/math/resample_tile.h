/* One thread's piece of a resampling, compiled for each instruction set. */
#ifndef SKW_MATH_RESAMPLE_TILE_H
#define SKW_MATH_RESAMPLE_TILE_H

#include "math/resample.h"
#include "skyweft/simd.h"

enum { SKW_RESAMPLE_ROWS = 8 }; /* that are worked on together */

/* Consecutive runs along one axis, and the inputs that they need. */
typedef struct skw_resample_side {
  size_t first_run, end_run, first_input, inputs;
} skw_resample_side;

/* The first side makes at most SKW_RESAMPLE_SPAN outputs. */
static inline size_t skw_resample_scratch(size_t columns_in, size_t rows_in) {
  return (rows_in + SKW_RESAMPLE_ROWS) * (SKW_RESAMPLE_SPAN + 2) + SKW_RESAMPLE_ROWS * columns_in;
}

typedef void skw_resample_function(const skw_resampling *job, const skw_resample_side sides[2],
                                   float *scratch);
SKW_DECLARE_VARIANTS(skw_resample_function, skw_resample_tile);

#endif
