/* Blending the facets' images. Each weighs as many of its own pixels as lie within a disc. */
#ifndef SKW_EFFECTS_FACETS_FEATHER_H
#define SKW_EFFECTS_FACETS_FEATHER_H

#include "effects/facets/map.h"

/* Adds the pixels of a facet's patch, times their weights, to the whole image. */
skw_status skw_feather_add(const skw_facet_map *map, int threads, size_t facet, const float *patch,
                           float *image);

/* Divides that sum by all the weights, and leaves zero where there is no facet. */
skw_status skw_feather_finish(const skw_facet_map *map, int threads, float *image);

#endif
