/* Cases for prediction from components. */
#include "check/case.h"

enum { POINTS, GAUSSIANS, LONG_BASELINES, NO_COMPONENTS, FEATURES };
enum { ROWS = 67, CHANNELS = 19, COMPONENTS = 37 };

static skw_component *draw_components(skw_case *c, bool gaussians, double longest) {
  skw_component *components = skw_case_array(c, COMPONENTS, sizeof *components);
  for (size_t i = 0; i < COMPONENTS; i++) {
    components[i].l = skw_random_uniform(&c->random, -0.3, 0.3);
    components[i].m = skw_random_uniform(&c->random, -0.3, 0.3);
    if (!gaussians || i % 3 == 0)
      continue;
    const double a = skw_random_uniform(&c->random, 0, 2) / longest;
    const double b = skw_random_uniform(&c->random, 0, 2) / longest;
    components[i].uu = a * a;
    components[i].uv = skw_random_uniform(&c->random, -1.9, 1.9) * a * b;
    components[i].vv = b * b;
  }
  return components;
}

static skw_status from_components(skw_case *c, int variant) {
  /* Single precision cannot hold the phase of a million wavelengths. */
  const double longest = variant == LONG_BASELINES ? 1e6 : 2e3;
  double *uvw = skw_case_array(c, ROWS, 3 * sizeof *uvw);
  double *wavenumbers = skw_case_array(c, CHANNELS, sizeof *wavenumbers);
  for (size_t i = 0; i < 3UL * ROWS; i++)
    uvw[i] = skw_random_uniform(&c->random, -longest, longest);
  for (size_t i = 0; i < CHANNELS; i++)
    wavenumbers[i] =
        variant == POINTS ? 0.7 + 0.01 * (double)i : skw_random_uniform(&c->random, 0.7, 1);
  const skw_block block = {ROWS, CHANNELS, uvw, wavenumbers, NULL, NULL};
  const size_t samples = block.rows * block.channels;
  skw_component_request request = {
      .struct_size = sizeof request,
      .required = variant == FEATURES ? SKW_UNKNOWN_FEATURE : 0,
      .tolerance = variant == POINTS ? 1e-6 : 1e-5,
      .block = &block,
      .component_count = variant == NO_COMPONENTS ? 0 : COMPONENTS,
      .components = draw_components(c, variant == GAUSSIANS, longest),
      .values = skw_case_buffer(c, NULL, samples * sizeof(skw_complex)),
  };
  request.fluxes = skw_case_noise(c, COMPONENTS * block.channels, -0.5, 2);
  SKW_TRY(c->status);
  const skw_status status = c->backend->predict->from_components(c->device, &request);
  if (variant == FEATURES)
    return skw_case_refused(status, "from_components");
  SKW_TRY(status);
  skw_complex *truth = skw_case_array(c, samples, sizeof *truth);
  skw_direct_components(&request, truth);
  return skw_case_compare(c, "components", request.values, truth, 2 * samples, request.tolerance);
}

const skw_case_entry skw_predict_cases[] = {
    {"predict/points", from_components, POINTS},
    {"predict/Gaussians, uneven channels", from_components, GAUSSIANS},
    {"predict/long baselines", from_components, LONG_BASELINES},
    {"predict/no components", from_components, NO_COMPONENTS},
    {"predict/unknown features", from_components, FEATURES},
    {0},
};
