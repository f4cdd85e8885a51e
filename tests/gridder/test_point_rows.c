/* The sum of points through the beams, at each tolerance and with each instruction set. */
#include <math.h>

#include "gridding/direct.h"
#include "math/random.h"
#include "operator/point_rows.h"
#include "runtime/context.h"
#include "support/support.h"

enum { POINTS = 2 * SKW_POINT_PADDING, ROWS = 5, CHANNELS = 40, SAMPLES = ROWS * CHANNELS };

Test(point_rows, hold_the_tolerance_over_thousands_of_turns) {
  skw_random random = {5};
  double directions[3][POINTS], uvw[ROWS][3], wavenumbers[CHANNELS];
  float fluxes[CHANNELS][POINTS], scratch[2 * POINTS];
  skw_complex truth[SAMPLES], found[SAMPLES];
  for (int i = 0; i < 3 * POINTS; i++)
    directions[i % 3][i / 3] = skw_random_uniform(&random, -0.2, 0.2);
  for (int i = 0; i < 3 * ROWS; i++)
    uvw[i / 3][i % 3] = skw_random_uniform(&random, -1, 1) * pow(6, 1 + i % ROWS);
  for (int c = 0; c < CHANNELS; c++) {
    wavenumbers[c] = 3 + 0.05 * c + skw_random_uniform(&random, 0, 0.04);
    for (int i = 0; i < POINTS; i++)
      fluxes[c][i] = (float)skw_random_uniform(&random, -1, 2);
  }
  for (int s = 0; s < SAMPLES; s++) {
    const double *row = uvw[s / CHANNELS];
    double re = 0, im = 0;
    for (int i = 0; i < POINTS; i++) {
      const double path =
          row[0] * directions[0][i] + row[1] * directions[1][i] + row[2] * directions[2][i];
      re += fluxes[s % CHANNELS][i] * cos(2 * M_PI * path * wavenumbers[s % CHANNELS]);
      im += fluxes[s % CHANNELS][i] * sin(2 * M_PI * path * wavenumbers[s % CHANNELS]);
    }
    truth[s] = (skw_complex){(float)re, (float)im};
  }
  const skw_block block = {ROWS, CHANNELS, uvw[0], wavenumbers, NULL, NULL};
  const double tolerances[] = {3e-2, 1e-2, 1e-4, 1e-6};
  for (int isa = SKW_ISA_PORTABLE; isa <= (int)skw_context_services(test_context())->isa; isa++)
    for (size_t t = 0; t < sizeof tolerances / sizeof *tolerances; t++) {
      skw_point_function *sum = SKW_PICK_VARIANT(isa, skw_sum_points);
      sum(&(skw_point_rows){POINTS, (double *)directions, (float *)fluxes, block, tolerances[t],
                            scratch, found});
      cr_assert_lt(skw_relative_error(&found->re, &truth->re, 2UL * SAMPLES), tolerances[t] / 2,
                   "variant %d at %g", isa, tolerances[t]);
    }
}
