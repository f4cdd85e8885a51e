/* The beams of a set of pointings, over a band, as a short sum of maps:
 *
 *     B(pointing, frequency, pixel) = sum over k of c_k(pointing, frequency) E_k(pixel)
 *
 * Terms are added until the root mean square error over pointings and frequencies is within the
 * tolerance at the worst pixel.
 */
#ifndef SKW_EFFECTS_BEAMS_EXPANSION_H
#define SKW_EFFECTS_BEAMS_EXPANSION_H

#include "effects/beams/plane_beam.h"

typedef struct skw_expansion_request {
  const skw_plane_beam *plane;
  const skw_geometry *geometry; /* of the maps */
  const skw_rotation *frame;    /* as in skw_beam_grid; it must outlive the expansion */
  size_t member_count;
  const size_t *members; /* the pointings; they must outlive the expansion */
  double tolerance;
  bool relative; /* errors are measured against the plane's response, and not the beam's peak */
} skw_expansion_request;

/* Zeroed, it is empty. */
typedef struct skw_beam_expansion {
  size_t rank;
  size_t member_count;
  const size_t *members;
  skw_beam_knots knots;
  skw_beam_grid grid;
  float *maps;          /* [rank][grid size] */
  double *coefficients; /* [rank][member_count][knots.count] */
  double *tails;        /* [rank]: the error if this term and all after it were left out */
} skw_beam_expansion;

/* Clear it even after a failure. */
skw_status skw_beam_expansion_fit(skw_context *context, const skw_expansion_request *request,
                                  skw_beam_expansion *expansion);
void skw_beam_expansion_clear(skw_beam_expansion *expansion);

/* Fills c_k for the channels of a block of one of the members. Terms lie `pitch` apart. */
void skw_beam_expansion_at(const skw_beam_expansion *expansion, size_t pointing,
                           const skw_block *block, size_t pitch, float *coefficients);

#endif
