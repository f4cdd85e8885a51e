/* How a job's effects get into its images and predictions. What an effect varies with picks the
 * route:
 *
 *     beams     one scalar for all stations and times, so that it factors out of the gridder;
 *               or any primary beam, if only its mean is wanted
 *     screens   any other change with direction, applied inside image-domain gridding
 *     facets    any effect at all, taken in one direction for each facet, if the job has facets
 */
#ifndef SKW_EFFECTS_ROUTES_H
#define SKW_EFFECTS_ROUTES_H

#include "effects/beams/beams.h"
#include "effects/facets/facets.h"
#include "effects/screens/screens.h"

/* Each is NULL if no effect takes that route. */
typedef struct skw_routes {
  skw_beams *beams;
  skw_effect_screens *screens;
  const skw_facets *facets; /* the job's own, which it adds once the others are made */
} skw_routes;

/* A plane's response is an array of floats: any map of the beams, and then for each facet its
 * factor on that map, and the root of its power. These are where the last two start. */
typedef struct skw_response_layout {
  size_t factors, roots, size;
} skw_response_layout;

static inline skw_response_layout skw_response_layout_of(const skw_routes *routes) {
  const size_t map = routes->beams ? skw_beam_grid_size(&routes->beams->grid) : 0;
  const size_t facets = routes->facets ? routes->facets->map.count : 0;
  return (skw_response_layout){map, map + facets, map + 2 * facets};
}

/* Keeps the effects' order within each route. Fails, naming it, for an effect that has none. */
skw_status skw_effects_sort(const skw_effects *all, skw_effects *beams, skw_effects *screens);

/* The pointings, and what the effects point to, must outlive the routes. Release them even after a
 * failure. */
skw_status skw_routes_create(const skw_observation *observation, const skw_geometry *geometry,
                             const skw_effects *all, const skw_beam_request *request,
                             skw_routes *routes);
void skw_routes_release(skw_routes *routes);

#endif
