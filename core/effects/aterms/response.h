/* What gain amplitudes do to an image: they scale the sky by the mean of |G|^2 over the samples.
 * Dividing by that keeps fluxes true, and the major cycle stable. */
#ifndef SKW_EFFECTS_ATERMS_RESPONSE_H
#define SKW_EFFECTS_ATERMS_RESPONSE_H

#include "devices/processor.h"
#include "vis/slab.h"

/* Of one plane. Zeroed, it is empty. */
typedef struct skw_gain_response {
  const struct skw_aterms *aterms;
  double *weights; /* of each screen; NULL until something is added, and once `map` is made */
  double *map;
} skw_gain_response;

/* Adds a view's imaging weights. Does nothing if `aterms` is NULL, or holds only phases. */
skw_status skw_gain_response_add(int threads, skw_gain_response *response,
                                 const struct skw_aterms *aterms, const skw_slab_view *view);
/* Adds the weights of the ranks that have other rows of the plane. */
skw_status skw_gain_response_combine(skw_gain_response *response, const struct skw_aterms *aterms,
                                     skw_ranks *ranks);
/* Does nothing if nothing was added. Pixels with next to no response become zero. */
skw_status skw_gain_response_divide(skw_gain_response *response, const skw_processor *primary,
                                    skw_buffer *image);
void skw_gain_response_clear(skw_gain_response *response);

#endif
