#include "effects/routes.h"

static bool is_beam(const skw_effect *effect) {
  return effect->shape == SKW_JONES_SCALAR && effect->bands.count == 0 &&
         !(effect->varies & (SKW_VARIES_STATION | SKW_VARIES_TIME));
}

/* What keeps an effect from every route, or NULL. */
static const char *obstacle(const skw_effect *effect) {
  if (effect->varies & SKW_VARIES_FACET)
    return "differs between facets";
  if (!(effect->varies & SKW_VARIES_DIRECTION))
    return "is the same in every direction";
  if (effect->shape == SKW_JONES_FULL)
    return "mixes the feeds";
  if (is_beam(effect))
    return NULL;
  if (effect->varies & SKW_VARIES_POINTING)
    return "needs screens and follows the pointing";
  if (effect->varies & SKW_VARIES_TIME && effect->slots.count == 0)
    return "needs screens and changes continuously with time";
  if (effect->varies & SKW_VARIES_FREQUENCY && effect->bands.count == 0)
    return "needs screens and changes continuously with frequency";
  return NULL;
}

skw_status skw_effects_sort(const skw_effects *all, skw_effects *beams, skw_effects *screens) {
  beams->count = screens->count = 0;
  for (const skw_effect *effect = all->items; effect < all->items + all->count; effect++) {
    if (obstacle(effect))
      return skw_fail(SKW_ERROR_ARGUMENT, "%s cannot be applied: no route takes an effect that %s",
                      effect->name, obstacle(effect));
    SKW_TRY(skw_effects_add(is_beam(effect) ? beams : screens, effect));
  }
  return SKW_OK;
}

/* A primary beam of any shape has a mean. */
static skw_status sort_for_mean(const skw_effects *all, skw_effects *beams, skw_effects *screens) {
  skw_effects others = {0};
  const skw_effect *stations = NULL;
  for (const skw_effect *effect = all->items; effect < all->items + all->count; effect++)
    if (!stations && effect->varies & SKW_VARIES_POINTING && effect->shape == SKW_JONES_FULL)
      stations = effect;
    else
      SKW_TRY(skw_effects_add(&others, effect));
  SKW_TRY(skw_effects_sort(&others, beams, screens));
  if (stations && beams->count)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s cannot be averaged with %s", stations->name,
                    beams->items->name);
  return stations ? skw_effects_add(beams, stations) : SKW_OK;
}

skw_status skw_routes_create(const skw_observation *observation, const skw_geometry *geometry,
                             const skw_effects *all, const skw_beam_request *request,
                             skw_routes *routes) {
  skw_effects beams, screens;
  *routes = (skw_routes){0};
  SKW_TRY((request->use == SKW_BEAMS_AVERAGED ? sort_for_mean : skw_effects_sort)(all, &beams,
                                                                                  &screens));
  if (beams.count)
    SKW_TRY(skw_beams_create(observation, geometry, &beams, request, &routes->beams));
  const skw_selection *selection = &observation->selection;
  return screens.count ? skw_effect_screens_create(&screens, geometry, selection->polarizations,
                                                   selection->polarization_count, &routes->screens)
                       : SKW_OK;
}

void skw_routes_release(skw_routes *routes) {
  skw_beams_destroy(routes->beams);
  skw_effect_screens_destroy(routes->screens);
  *routes = (skw_routes){0};
}
