/* How a job's effects get into its images and predictions. What an effect varies with picks the
 * route:
 *
 *     beams     one scalar for all stations and times, so that it factors out of the gridder
 *     screens   any other change with direction, applied inside image-domain gridding
 */
#ifndef SKW_EFFECTS_ROUTES_H
#define SKW_EFFECTS_ROUTES_H

#include "effects/beams/beams.h"
#include "effects/screens/screens.h"

/* Each is NULL if no effect takes that route. */
typedef struct skw_routes {
  skw_beams *beams;
  skw_effect_screens *screens;
} skw_routes;

/* Keeps the effects' order within each route. Fails, naming it, for an effect that has none. */
skw_status skw_effects_sort(const skw_effects *all, skw_effects *beams, skw_effects *screens);

/* The pointings, and what the effects point to, must outlive the routes. Release them even after a
 * failure. */
skw_status skw_routes_create(const skw_observation *observation, const skw_geometry *geometry,
                             const skw_effects *all, const skw_beam_request *request,
                             skw_routes *routes);
void skw_routes_release(skw_routes *routes);

#endif
