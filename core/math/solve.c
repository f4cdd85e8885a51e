#include "math/solve.h"

#include <math.h>

/* Gauss-Jordan elimination with partial pivoting. */
bool skw_solve(size_t order, const double *matrix, double *vector) {
  double table[SKW_SOLVE_MOST][SKW_SOLVE_MOST + 1], *rows[SKW_SOLVE_MOST], largest = 0;
  for (size_t i = 0; i < order; i++) {
    rows[i] = table[i];
    for (size_t j = 0; j < order; j++)
      rows[i][j] = matrix[i * order + j];
    rows[i][order] = vector[i];
    largest = fmax(largest, fabs(rows[i][i]));
  }
  for (size_t k = 0; k < order; k++) {
    for (size_t i = k + 1; i < order; i++)
      if (fabs(rows[i][k]) > fabs(rows[k][k])) {
        double *better = rows[i];
        rows[i] = rows[k];
        rows[k] = better;
      }
    if (!(fabs(rows[k][k]) > 1e-12 * largest))
      return false;
    for (size_t i = 0; i < order; i++) {
      const double factor = i == k ? 0 : rows[i][k] / rows[k][k];
      for (size_t j = k; j <= order; j++)
        rows[i][j] -= factor * rows[k][j];
    }
  }
  for (size_t i = 0; i < order; i++)
    vector[i] = rows[i][order] / rows[i][i];
  return true;
}
