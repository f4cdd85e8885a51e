/* A job's facets, their effects, and the correlations that those need. */
#include "job/setup.h"
#include "math/coordinates.h"
#include "vis/input.h"

static bool is_all_stokes(const skw_selection *selection) {
  return selection->polarization_count == 4 && skw_is_stokes(selection->polarizations[3]);
}

static bool has_only_parallel_hands(const skw_selection *selection) {
  for (size_t p = 0; p < selection->polarization_count; p++)
    if (skw_is_stokes(selection->polarizations[p]) ||
        skw_is_cross_hand(selection->polarizations[p]))
      return false;
  return true;
}

static skw_status choose_hands(const skw_job_setup *setup, size_t *hands) {
  const skw_job_settings *settings = setup->settings;
  const skw_selection *selection = &setup->observation->selection;
  const skw_jones_shape shape = skw_effects_summary(&setup->facets.effects).shape;
  const bool lone_i =
      selection->polarization_count == 1 && selection->polarizations[0] == SKW_CORR_I;
  const bool parallel = lone_i || has_only_parallel_hands(selection);
  *hands = shape == SKW_JONES_SCALAR || settings->facets.scalar_visibilities ? 0
           : settings->facets.diagonal_visibilities || (parallel && shape == SKW_JONES_DIAGONAL)
               ? 2
               : 4;
  if (*hands == 0 || settings->predict)
    return SKW_OK;
  if (!parallel && !is_all_stokes(selection))
    return skw_fail(
        SKW_ERROR_ARGUMENT,
        "the facets' gains differ between the feeds, and so mix the polarisations: give "
        "-pol i, iquv, xx,yy or rr,ll");
  if (selection->polarization_count > 1 && skw_job_has_model(settings) &&
      !settings->join_polarizations)
    return skw_fail(
        SKW_ERROR_ARGUMENT,
        "the facets' gains differ between the feeds, and so mix the polarisations: give "
        "-join-polarizations");
  return SKW_OK;
}

static skw_status check_window(const skw_input *input, const skw_window *window, size_t hands) {
  for (size_t h = 0; h < hands; h++)
    if (!skw_window_has(window, skw_hand_of(window, h)))
      return skw_fail(SKW_ERROR_INPUT,
                      "%s: spectral window %u has no %s, which the facets' gains need: give %s",
                      input->reader->path, window->spectral_window,
                      skw_correlation_name(skw_hand_of(window, h)),
                      h < 2 ? "-scalar-visibilities" : "-diagonal-visibilities");
  return SKW_OK;
}

/* A model column takes the correlations that it has. */
static skw_status check_hands(const skw_job_setup *setup, size_t hands) {
  const skw_observation *observation = setup->observation;
  for (const skw_input *input = observation->inputs;
       input < observation->inputs + observation->input_count; input++)
    for (size_t w = 0; w < input->reader->info->window_count; w++) {
      const skw_window *window = &input->reader->info->windows[w];
      if (skw_input_reaches(input, w, observation->whole.channels) &&
          (!setup->settings->predict || skw_is_stokes(window->correlations[0])))
        SKW_TRY(check_window(input, window, hands));
    }
  return SKW_OK;
}

skw_status skw_setup_facets(skw_job_setup *setup, size_t *reserved) {
  const skw_facet_settings *own = &setup->settings->facets;
  skw_facets *facets = &setup->facets;
  if (!own->regions)
    return SKW_OK;
  const double usual_feather = ceil(0.01 * sqrt((double)skw_pixel_count(&setup->frame.geometry)));
  const double feather = setup->settings->predict ? 0
                         : own->feather >= 0      ? own->feather
                                                  : usual_feather;
  SKW_TRY(skw_facet_map_read(setup->context, own->regions, &setup->frame, (size_t)feather,
                             &facets->map));
  if (own->solutions[0]) {
    const skw_solution_request request = {own->solutions[0], own->solutions[1],
                                          own->any_directions};
    SKW_TRY(
        skw_facet_solutions_read(setup->observation, &facets->map, &request, &setup->solutions));
    SKW_TRY(skw_effects_add(&facets->effects, skw_facet_solutions_effect(setup->solutions)));
    *reserved += skw_facet_solutions_bytes(setup->solutions);
  }
  facets->pointings = &setup->pointings;
  facets->has_beam = own->applies_beam;
  if (own->applies_beam)
    SKW_TRY(skw_effects_add(&facets->effects, &setup->beam.effect));
  SKW_TRY(choose_hands(setup, &facets->hands));
  SKW_TRY(check_hands(setup, facets->hands));
  setup->routes.facets = facets;
  skw_log(setup->context, SKW_LOG_INFO, "Facets   %zu, with %s", facets->map.count,
          facets->effects.count == 0 ? "no gains"
          : facets->hands == 0       ? "scalar gains"
          : facets->hands == 2       ? "gains on the parallel hands"
                                     : "gains on all four correlations");
  return SKW_OK;
}
