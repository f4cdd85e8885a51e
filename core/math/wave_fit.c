#include "math/wave_fit.h"

#include <math.h>
#include <stddef.h>

double skw_chebyshev_point(int k, int count) {
  return cos(M_PI * (k + 0.5) / count);
}

void skw_wave_fit_start(skw_wave_fit *fit, double band, int frequency_count) {
  fit->frequency_count = frequency_count;
  /* The weights are real, so the negative half of the band follows from the positive. */
  for (int f = 0; f < frequency_count; f++)
    fit->frequencies[f] = band * skw_chebyshev_point(f, 2 * frequency_count);
}

static void fill_wave(const skw_wave_fit *fit, double t, const double *gains, double *wave) {
  for (int f = 0; f < fit->frequency_count; f++) {
    const double gain = gains ? gains[f] : 1, phase = fit->frequencies[f] * t;
    wave[f] = gain * cos(phase);
    wave[fit->frequency_count + f] = gain * sin(phase);
  }
}

static double dot(const double *a, const double *b, int length) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < length; i++)
    sum += a[i] * b[i];
  return sum;
}

/* Modified Gram-Schmidt: takes the first `count` columns of q out of `wave`. */
static void project_out(const skw_wave_fit *fit, int count, double *wave, double *amounts) {
  const int length = 2 * fit->frequency_count;
  for (int j = 0; j < count; j++) {
    const double amount = dot(fit->q[j], wave, length);
    for (int i = 0; i < length; i++)
      wave[i] -= amount * fit->q[j][i];
    amounts[j] = amount;
  }
}

void skw_wave_fit_factorise(skw_wave_fit *fit, const double *nodes, int node_count,
                            const double *gains) {
  const int length = 2 * fit->frequency_count;
  fit->node_count = node_count;
  for (int j = 0; j < node_count; j++) {
    fill_wave(fit, nodes[j], gains, fit->q[j]);
    project_out(fit, j, fit->q[j], fit->r[j]);
    fit->r[j][j] = sqrt(dot(fit->q[j], fit->q[j], length));
    for (int i = 0; i < length; i++)
      fit->q[j][i] /= fit->r[j][j];
  }
}

void skw_wave_fit_solve(const skw_wave_fit *fit, double t, double *weights) {
  double wave[2 * SKW_FIT_MAX_FREQUENCIES] = {0};
  fill_wave(fit, t, NULL, wave);
  project_out(fit, fit->node_count, wave, weights);
  for (int j = fit->node_count - 1; j >= 0; j--) {
    weights[j] /= fit->r[j][j];
    for (int i = 0; i < j; i++)
      weights[i] -= fit->r[j][i] * weights[j];
  }
}

void skw_chebyshev_accumulate(double *series, int terms, int width, int k, const double *values) {
  const double x = skw_chebyshev_point(k, terms);
  double previous = x, current = 1;
  for (int n = 0; n < terms; n++, series += width) {
    const double factor = (n == 0 ? 1.0 : 2.0) / terms * current, next = 2 * x * current - previous;
    for (int i = 0; i < width; i++)
      series[i] += factor * values[i];
    previous = current;
    current = next;
  }
}
