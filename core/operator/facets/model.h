/* The lit pixels of a model, facet by facet. */
#ifndef SKW_OPERATOR_FACETS_MODEL_H
#define SKW_OPERATOR_FACETS_MODEL_H

#include "effects/facets/map.h"

typedef struct skw_lit_pixel {
  uint32_t x, y; /* in the facet's patch */
  float flux;
} skw_lit_pixel;

/* Zeroed, it is an empty sky. */
typedef struct skw_facet_model {
  size_t *starts; /* [facets + 1] */
  skw_lit_pixel *pixels;
} skw_facet_model;

/* In place of what it held. NULL is an empty image. `roots` is NULL, or what each facet's fluxes
 * are divided by; where that is zero, they are dropped. */
skw_status skw_facet_model_take(const skw_facet_map *map, const float *image, const float *roots,
                                skw_facet_model *model);
skw_status skw_facet_model_copy(const skw_facet_map *map, const skw_facet_model *from,
                                skw_facet_model *to);
void skw_facet_model_clear(skw_facet_model *model);

bool skw_facet_models_agree(const skw_facet_model *one, const skw_facet_model *other, size_t facet);

/* Adds one facet's fluxes, times a factor, to the pixels of its patch. */
void skw_facet_model_draw(const skw_facet_map *map, const skw_facet_model *model, size_t facet,
                          float factor, float *patch);

#endif
