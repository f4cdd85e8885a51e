/* A model of beams that any test can work out: each station's gain slopes with declination. */
#include <stdlib.h>

#include "skyweft/beam.h"

struct skw_beam {
  double slope;
};

static skw_status open_beam(const skw_services *services, const skw_beam_input *input,
                            skw_beam **beam, skw_beam_traits *traits) {
  if (!input->coefficients)
    return services->fail(SKW_ERROR_ARGUMENT, "the slope is missing");
  if (!(*beam = malloc(sizeof **beam)))
    return services->fail(SKW_ERROR_MEMORY, "out of memory");
  (*beam)->slope = strtod(input->coefficients, NULL);
  traits->aperture = 10;
  traits->stations_differ = 1;
  (void)snprintf(traits->summary, sizeof traits->summary, "a slope");
  return SKW_OK;
}

static void close_beam(skw_beam *beam) {
  free(beam);
}

static void evaluate(const skw_beam *beam, const skw_beam_query *query, skw_complex *jones) {
  for (size_t i = 0; i < query->count; i++, jones += 4) {
    const float gain = (float)(beam->slope * query->directions[3 * i + 2]);
    jones[0] = (skw_complex){gain, 0.1F * (float)query->station};
    jones[1] = (skw_complex){0.2F, 0};
    jones[2] = (skw_complex){0, 0};
    jones[3] = (skw_complex){gain, 0};
  }
}

SKW_EXPORT const skw_beam_model skyweft_beam = {SKW_BEAM_ABI, sizeof(skw_beam_model), open_beam,
                                                close_beam, evaluate};
