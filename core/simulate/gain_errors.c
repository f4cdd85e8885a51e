#include "simulate/gain_errors.h"

#include "math/random.h"

static skw_complex product(skw_complex a, skw_complex b) {
  return (skw_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

void skw_gain_errors_draw(const skw_simulation *simulation, uint32_t step, size_t stations,
                          skw_complex *gains) {
  const double middle = (step + 0.5) * simulation->step, length = simulation->gain_interval;
  const uint64_t interval = length > 0 ? (uint64_t)(middle / length) : step;
  /* The complement keeps these apart from the noise and the sky. */
  const uint64_t seed = skw_random_bits(&(skw_random){~simulation->seed});
  skw_random random = {skw_random_bits(&(skw_random){seed + interval})};
  double sums[2] = {0};
  for (size_t i = 0; i < 2 * stations; i++) {
    const double amplitude = exp(simulation->amplitude_errors * skw_random_normal(&random));
    const double phase = simulation->phase_errors * skw_random_normal(&random);
    gains[i] = (skw_complex){(float)(amplitude * cos(phase)), (float)(amplitude * sin(phase))};
    sums[i % 2] += amplitude;
  }
  for (size_t i = 0; i < 2 * stations; i++)
    gains[i] = product(gains[i], (skw_complex){(float)((double)stations / sums[i % 2]), 0});
}

void skw_gain_errors_apply(const skw_complex *gains, const skw_window *window, size_t count,
                           const skw_rows *rows, int threads) {
  const size_t correlations = window->correlation_count;
#pragma omp parallel for num_threads(threads)
  for (size_t row = 0; row < count; row++)
    for (size_t c = 0; c < correlations; c++) {
      const size_t feeds = (window->correlations[c] - SKW_CORR_RR) % 4;
      const skw_complex first = gains[2 * (size_t)rows->stations[2 * row] + feeds / 2];
      const skw_complex second = gains[2 * (size_t)rows->stations[2 * row + 1] + feeds % 2];
      const skw_complex both = product(first, (skw_complex){second.re, -second.im});
      skw_complex *value = rows->data + row * skw_window_cell(window) + c;
      for (size_t channel = 0; channel < window->channels; channel++, value += correlations)
        *value = product(*value, both);
    }
}
