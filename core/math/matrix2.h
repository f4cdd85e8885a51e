/* Complex matrices of two rows and two columns. */
#ifndef SKW_MATH_MATRIX2_H
#define SKW_MATH_MATRIX2_H

#include "skyweft/types.h"

typedef struct skw_matrix2 {
  skw_complex at[4]; /* row by row */
} skw_matrix2;

static inline skw_matrix2 skw_matrix2_from(const skw_complex at[4]) {
  return (skw_matrix2){{at[0], at[1], at[2], at[3]}};
}

static inline skw_matrix2 skw_matrix2_scalar(float value) {
  return (skw_matrix2){{{value, 0}, {0, 0}, {0, 0}, {value, 0}}};
}

static inline skw_matrix2 skw_matrix2_adjoint(skw_matrix2 m) {
  return (skw_matrix2){{{m.at[0].re, -m.at[0].im},
                        {m.at[2].re, -m.at[2].im},
                        {m.at[1].re, -m.at[1].im},
                        {m.at[3].re, -m.at[3].im}}};
}

static inline skw_matrix2 skw_matrix2_multiply(skw_matrix2 a, skw_matrix2 b) {
  skw_matrix2 product = {0};
  for (size_t e = 0; e < 4; e++)
    for (size_t k = 0; k < 2; k++) {
      const skw_complex x = a.at[e / 2 * 2 + k], y = b.at[2 * k + e % 2];
      product.at[e].re += x.re * y.re - x.im * y.im;
      product.at[e].im += x.re * y.im + x.im * y.re;
    }
  return product;
}

/* The sum of the squares. */
static inline float skw_matrix2_norm(skw_matrix2 m) {
  float sum = 0;
  for (size_t e = 0; e < 4; e++)
    sum += m.at[e].re * m.at[e].re + m.at[e].im * m.at[e].im;
  return sum;
}

/* Zeros if it has none, to within rounding. */
static inline skw_matrix2 skw_matrix2_inverse(skw_matrix2 m) {
  const skw_matrix2 cofactors = {
      {m.at[3], {-m.at[1].re, -m.at[1].im}, {-m.at[2].re, -m.at[2].im}, m.at[0]}};
  const skw_complex det = skw_matrix2_multiply(m, cofactors).at[0];
  const double square = (double)det.re * det.re + (double)det.im * det.im,
               least = 1e-6 * skw_matrix2_norm(m);
  if (!(square > least * least))
    return skw_matrix2_scalar(0);
  const skw_complex over = {(float)(det.re / square), (float)(-det.im / square)};
  return skw_matrix2_multiply(cofactors, (skw_matrix2){{over, {0, 0}, {0, 0}, over}});
}

#endif
