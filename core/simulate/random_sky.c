#include <stdio.h>

#include "math/random.h"
#include "math/units.h"
#include "runtime/error.h"
#include "simulate/simulate.h"

skw_status skw_sky_add_random(skw_sky *sky, const skw_simulation *simulation, size_t points,
                              size_t gaussians, uint32_t size, double scale) {
  const double reach = 0.42 * size * scale;
  if (!(reach > 0 && reach < M_SQRT1_2))
    return skw_fail(SKW_ERROR_ARGUMENT, "a random sky needs a field of less than 96 degrees");
  skw_random random = {simulation->seed};
  for (size_t i = 0; i < points + gaussians; i++) {
    skw_source source = {.term_count = 1, .logarithmic = 1};
    (void)snprintf(source.name, sizeof source.name, "s%zu", sky->count);
    const double l = skw_random_uniform(&random, -reach, reach);
    const double m = skw_random_uniform(&random, -reach, reach);
    skw_source_place(&source, simulation->ra, simulation->dec, l, m);
    /* From 10 mJy to 3 Jy, with few of the brightest. */
    const double rarity = skw_random_uniform(&random, 0, 1);
    source.stokes[0] = pow(10, rarity * rarity + skw_random_uniform(&random, -2, -0.5));
    source.terms[0] = -0.7 + 0.3 * skw_random_normal(&random);
    source.reference_frequency = (simulation->band[0] + simulation->band[1]) / 2;
    if (i >= points) {
      source.stokes[0] *= 10;
      source.major = source.minor = SKW_FWHM_PER_SIGMA * scale * skw_random_uniform(&random, 3, 25);
    }
    SKW_TRY(skw_sky_add(sky, &source));
  }
  return SKW_OK;
}
