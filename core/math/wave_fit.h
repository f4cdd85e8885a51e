/* Least-squares weights with which a few fixed points stand in for any point between them. */
#ifndef SKW_MATH_WAVE_FIT_H
#define SKW_MATH_WAVE_FIT_H

enum { SKW_FIT_MAX_NODES = 32, SKW_FIT_MAX_FREQUENCIES = 64 };

/* Finds real a_j(t) such that gain(f) sum_j a_j(t) exp(i f node_j) is near exp(i f t) for every
 * |f| <= band. The fit is made at Chebyshev points of the band, which brings it near minimax. */
typedef struct skw_wave_fit {
  int node_count, frequency_count;
  double frequencies[SKW_FIT_MAX_FREQUENCIES];
  /* A QR factorisation: the problem is too ill-conditioned for normal equations. */
  double q[SKW_FIT_MAX_NODES][2 * SKW_FIT_MAX_FREQUENCIES];
  double r[SKW_FIT_MAX_NODES][SKW_FIT_MAX_NODES];
} skw_wave_fit;

/* The k-th of `count` Chebyshev points in (-1, 1), from the top down. */
double skw_chebyshev_point(int k, int count);

/* Sets the frequencies. Then pass the gain at each of them, or NULL for ones, to factorise. */
void skw_wave_fit_start(skw_wave_fit *fit, double band, int frequency_count);
void skw_wave_fit_factorise(skw_wave_fit *fit, const double *nodes, int node_count,
                            const double *gains);
void skw_wave_fit_solve(const skw_wave_fit *fit, double t, double *weights);

/* Adds a function's `width` values at Chebyshev point k of `terms` to its series, which is
 * [terms][width] and starts as zeros. */
void skw_chebyshev_accumulate(double *series, int terms, int width, int k, const double *values);

#endif
