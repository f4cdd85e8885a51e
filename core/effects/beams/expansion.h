/* The beams of a set of pointings, over a band, as a short sum of maps:
 *
 *     B(pointing, frequency, pixel) = sum over k of c_k(pointing, frequency) E_k(pixel)
 *
 * Terms are added until the root mean square error over pointings and frequencies is within the
 * tolerance at the worst pixel.
 */
#ifndef SKW_EFFECTS_BEAMS_EXPANSION_H
#define SKW_EFFECTS_BEAMS_EXPANSION_H

#include "effects/beams/beams.h"

/* Zeroed, it is empty. */
typedef struct skw_beam_expansion {
  size_t rank;
  size_t member_count;
  size_t *members; /* the pointing set's pointings */
  skw_beam_knots knots;
  float *maps;          /* [rank][grid size] */
  double *coefficients; /* [rank][member_count][knots.count] */
} skw_beam_expansion;

/* Clear it even after a failure. */
skw_status skw_beam_expansion_fit(skw_context *context, const skw_beams *beams, size_t pointing_set,
                                  const skw_beam_knots *knots, skw_beam_expansion *expansion);
void skw_beam_expansion_clear(skw_beam_expansion *expansion);

/* Fills c_k, as [rank][block->channels], for a pointing of the pointing set. */
void skw_beam_expansion_at(const skw_beam_expansion *expansion, size_t pointing,
                           const skw_block *block, float *coefficients);

#endif
