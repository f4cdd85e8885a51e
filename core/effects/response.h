/* The factor between the sky and one plane's images, which is a mean of the effects over its
 * samples by imaging weight. The weight of each different J is summed as the samples go by, and the
 * effects are evaluated once, at the end. Each route has a factor of its own:
 *
 *     beams     the map of skw_plane_beam, which the images keep and the -pb files are divided by
 *     screens   <|G|^2>, which is divided out of every image
 */
#ifndef SKW_EFFECTS_RESPONSE_H
#define SKW_EFFECTS_RESPONSE_H

#include "devices/processor.h"
#include "effects/beams/plane_beam.h"
#include "effects/routes.h"
#include "effects/screens/mean_gain.h"

/* Zeroed, it is empty. Without effects, its functions do nothing. */
typedef struct skw_response {
  skw_context *context;
  skw_plane_beam *beam;
  const skw_effect_screens *screens; /* NULL if they change no amplitude */
  size_t beam_weights, count;
  double *weights; /* [count]: of each pointing and knot of the beams, and then of each screen */
  skw_mean_gain *gain; /* found when the first image needs it */
} skw_response;

/* Also makes `beam` ready, which outlives the response. Clear both even after a failure. */
skw_status skw_response_init(skw_context *context, skw_response *response, const skw_routes *routes,
                             const skw_output_channel *channel, skw_plane_beam *beam);
void skw_response_clear(skw_response *response);

/* `view` holds the plane's columns of the slab, with their imaging weights. */
skw_status skw_response_add(skw_response *response, const skw_slab *slab,
                            const skw_slab_view *view);

/* Adds the weights of the ranks that have other rows of the plane, and gives the beam its map. */
skw_status skw_response_finish(skw_response *response, skw_ranks *sharers);

/* Takes the screens' factor out of an image. */
skw_status skw_response_divide(skw_response *response, const skw_processor *primary,
                               skw_buffer *image);

#endif
