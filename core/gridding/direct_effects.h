/* The measurement equation with any list of effects, as a direct sum in double precision: the truth
 * for every route. It evaluates each effect for each sample, and multiplies them itself. */
#ifndef SKW_GRIDDING_DIRECT_EFFECTS_H
#define SKW_GRIDDING_DIRECT_EFFECTS_H

#include "gridding/effect.h"

/* A brightness or a visibility, in the feeds' basis. An unpolarised source of flux I is I times the
 * unit matrix. */
typedef struct skw_coherency {
  _Complex double at[2][2];
} skw_coherency;

typedef struct skw_effect_sum {
  const skw_effects *effects;
  const skw_block *block; /* with stations and times, if the effects vary with them */
  size_t pointing;        /* of all its rows */
  skw_lattice directions; /* those on or beyond the horizon are left out */
} skw_effect_sum;

/* values[sample] += the sum over directions of J_first sky[direction] J_second^H times the fringe.
 */
skw_status skw_effect_sum_predict(const skw_effect_sum *sum, const skw_coherency *sky,
                                  skw_coherency *values);

/* Its adjoint: sky[direction] += the sum over samples of weight J_first^H values[sample] J_second
 * over the fringe. `weights` may be NULL, for ones. Samples whose weight is zero are skipped. */
skw_status skw_effect_sum_image(const skw_effect_sum *sum, const skw_coherency *values,
                                const float *weights, skw_coherency *sky);

#endif
