/* The stations' gains in a simulation. */
#ifndef SKW_SIMULATE_GAIN_ERRORS_H
#define SKW_SIMULATE_GAIN_ERRORS_H

#include "simulate/simulate.h"
#include "skyweft/reader.h"

static inline bool skw_has_gain_errors(const skw_simulation *simulation) {
  return simulation->phase_errors > 0 || simulation->amplitude_errors > 0;
}

/* The gains of a time step, [stations][2 feeds]. Each feed's mean amplitude is 1. */
void skw_gain_errors_draw(const skw_simulation *simulation, uint32_t step, size_t stations,
                          skw_complex *gains);

/* Multiplies each correlation of `count` rows by g(first station) conj(g(second station)). */
void skw_gain_errors_apply(const skw_complex *gains, const skw_window *window, size_t count,
                           const skw_rows *rows, int threads);

#endif
