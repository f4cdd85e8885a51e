/* The direct sum of points along rows whose fluxes change with the channel, compiled for each
 * instruction set. */
#ifndef SKW_OPERATOR_POINT_ROWS_H
#define SKW_OPERATOR_POINT_ROWS_H

#include "skyweft/simd.h"

enum { SKW_POINT_PADDING = 16 };

typedef struct skw_point_rows {
  size_t count;             /* of the points: a multiple of SKW_POINT_PADDING */
  const double *directions; /* [3][count]: l, m and n - 1 */
  const float *fluxes;      /* [block.channels][count] */
  skw_block block;
  double tolerance;
  float *scratch; /* [2][count] */
  skw_complex *values;
} skw_point_rows;

typedef void skw_point_function(const skw_point_rows *job);
SKW_DECLARE_VARIANTS(skw_point_function, skw_sum_points);

#endif
