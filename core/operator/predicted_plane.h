/* One output channel's predictions for the slabs that wait, in all its polarisations and terms. */
#ifndef SKW_OPERATOR_PREDICTED_PLANE_H
#define SKW_OPERATOR_PREDICTED_PLANE_H

#include "operator/facets/samples.h"
#include "operator/prediction.h"

typedef struct skw_predicted_plane {
  skw_model_index index;
  const skw_output_channel *channel;
  size_t polarizations, terms;
  skw_plane_beam beam;
  skw_node_set set;
  skw_complex *values; /* [polarizations][terms][set.count] */
  size_t next_part, next_node;
  skw_facet_samples facet_samples; /* with facets, in place of the nodes */
  const skw_facet_part *next_samples;
} skw_predicted_plane;

/* Adds the plane's columns of a slab, if it has any, and to `bytes` what they will hold. */
skw_status skw_predicted_plane_add(skw_predicted_plane *plane, skw_context *context,
                                   skw_compressor *compressor,
                                   const skw_operator_settings *settings, const skw_slab *slab,
                                   size_t *bytes);

/* Fills the values. Planes may do this side by side, each with a context of its own. */
skw_status skw_predicted_plane_transform(skw_predicted_plane *plane, skw_context *context,
                                         const skw_operator_settings *settings,
                                         const skw_model_source *source);

/* Gives the next slab its samples, from all the planes. */
skw_status skw_predicted_planes_expand(skw_predicted_plane *planes, size_t count, int threads,
                                       skw_slab *slab);

/* Makes it ready for more slabs. */
void skw_predicted_plane_empty(skw_predicted_plane *plane);

#endif
