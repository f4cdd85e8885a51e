/* A matrix as a short sum of products, taken one at a time by power iteration. */
#ifndef SKW_MATH_SINGULAR_PAIR_H
#define SKW_MATH_SINGULAR_PAIR_H

#include <stddef.h>

typedef struct skw_matrix {
  size_t rows, columns;
  int threads; /* that may work on it */
  float *values;
} skw_matrix;

/* The mean over the rows of each column times `weights`, or with NULL, times itself. */
void skw_column_means(const skw_matrix *left, const double *weights, float *means);

/* Starts from one column, comes close to the largest singular pair, and subtracts it. The
 * coefficients, one for each row, have a mean square of 1. */
void skw_take_singular_pair(const skw_matrix *left, size_t column, double *coefficients,
                            float *map);

#endif
