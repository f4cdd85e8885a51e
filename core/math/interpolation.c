#include "math/interpolation.h"

#include <math.h>
#include <stddef.h>

enum { FIRST_DECADE = 2, DECADES = 6, ANGLE_STEPS = 128 };

static const struct {
  int nodes;
  double bands[DECADES]; /* at tolerances of 1e-2, 1e-3 and so on */
} sizes[SKW_INTERPOLATION_SIZES] = {
#include "math/band_table.inc"
};

int skw_interpolation_nodes(int size) {
  return sizes[size].nodes;
}

/* log band is concave in log tolerance, so a straight line between decades is on the safe side.
 * So is its asymptote beyond them, where the error goes as the band to the power of the nodes. */
double skw_interpolation_band(int size, double tolerance) {
  const double place = fmax(0, -log10(tolerance) - FIRST_DECADE);
  if (place > DECADES - 1)
    return sizes[size].bands[DECADES - 1] * pow(10, (DECADES - 1 - place) / sizes[size].nodes);
  const int decade = (int)fmin(place, DECADES - 2);
  const double *bands = sizes[size].bands + decade;
  return bands[0] * pow(bands[1] / bands[0], place - decade);
}

/* Near the zeros of a prolate spheroidal function: Chebyshev points for a narrow band, and evenly
 * spaced ones for a band close to the Nyquist limit. */
static void place_nodes(int count, double band, double *nodes) {
  const double load = band * band / (count * count), evenness = fmin(0.99, load / (1 + load / 2));
  double share[ANGLE_STEPS + 1] = {0};
  for (int step = 0; step < ANGLE_STEPS; step++) {
    const double x = skw_chebyshev_point(step, ANGLE_STEPS);
    share[step + 1] = share[step] + sqrt(1 - evenness * x * x);
  }
  nodes[count / 2] = 0;
  for (int j = 0, step = 0; j < count / 2; j++) {
    const double wanted = share[ANGLE_STEPS] * (j + 0.5) / count;
    while (share[step + 1] < wanted)
      step++;
    const double part = (wanted - share[step]) / (share[step + 1] - share[step]);
    nodes[j] = -cos(M_PI * (step + part) / ANGLE_STEPS);
    nodes[count - 1 - j] = -nodes[j];
  }
}

void skw_interpolation_design(int size, double tolerance, skw_interpolation *interpolation) {
  const int count = sizes[size].nodes;
  const double band = skw_interpolation_band(size, tolerance);
  place_nodes(count, band, interpolation->nodes);
  skw_wave_fit_start(&interpolation->fit, band, 2 * count);
  skw_wave_fit_factorise(&interpolation->fit, interpolation->nodes, count, NULL);
}
