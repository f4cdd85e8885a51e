#include "math/singular_pair.h"

#include <math.h>

/* Single precision will do: whatever a pair misses is still in the matrix for the next. */
enum { POWER_ITERATIONS = 3, SPAN = 1024 };

void skw_column_means(const skw_matrix *left, const double *weights, float *means) {
#pragma omp parallel for num_threads(left->threads)
  for (size_t first = 0; first < left->columns; first += SPAN) {
    const size_t count = left->columns - first < SPAN ? left->columns - first : SPAN;
    float sums[SPAN] = {0};
    for (size_t r = 0; r < left->rows; r++) {
      const float *row = left->values + r * left->columns + first;
      const float weight = weights ? (float)weights[r] : 0, own = weights ? 0 : 1;
#pragma omp simd
      for (size_t i = 0; i < count; i++)
        sums[i] += row[i] * (weight + own * row[i]);
    }
    for (size_t i = 0; i < count; i++)
      means[first + i] = sums[i] / (float)left->rows;
  }
}

static void row_products(const skw_matrix *left, const float *map, double *products) {
#pragma omp parallel for num_threads(left->threads)
  for (size_t r = 0; r < left->rows; r++) {
    const float *row = left->values + r * left->columns;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < left->columns; i++)
      sum += row[i] * map[i];
    products[r] = sum;
  }
}

/* To a mean square of 1. */
static void normalise(size_t count, double *values) {
  double squares = 0;
  for (size_t i = 0; i < count; i++)
    squares += values[i] * values[i];
  for (size_t i = 0; i < count; i++)
    values[i] *= sqrt((double)count / squares);
}

void skw_take_singular_pair(const skw_matrix *left, size_t column, double *coefficients,
                            float *map) {
  for (size_t r = 0; r < left->rows; r++)
    coefficients[r] = left->values[r * left->columns + column];
  for (int i = 0; i <= POWER_ITERATIONS; i++) {
    if (i > 0)
      row_products(left, map, coefficients);
    normalise(left->rows, coefficients);
    skw_column_means(left, coefficients, map);
  }
#pragma omp parallel for num_threads(left->threads)
  for (size_t r = 0; r < left->rows; r++) {
    float *row = left->values + r * left->columns;
#pragma omp simd
    for (size_t i = 0; i < left->columns; i++)
      row[i] -= (float)coefficients[r] * map[i];
  }
}
