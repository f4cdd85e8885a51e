/* The beams of one output channel, and their response. */
#ifndef SKW_EFFECTS_BEAMS_PLANE_BEAM_H
#define SKW_EFFECTS_BEAMS_PLANE_BEAM_H

#include "effects/beams/beams.h"

/* Without beams, it is zeroed. */
typedef struct skw_plane_beam {
  const skw_beams *beams;
  skw_context *context;
  skw_beam_knots knots;
  float *response;    /* a map; NULL until it has been found */
  double peak_square; /* what <B^2> was divided by */
} skw_plane_beam;

/* `beams` may be NULL. */
void skw_plane_beam_init(skw_context *context, skw_plane_beam *plane, const skw_beams *beams,
                         const skw_output_channel *channel);
void skw_plane_beam_clear(skw_plane_beam *plane);

/* Finds the response, which is zero without any weight. It rescales the imaging weights, which are
 * [pointing_count][knots.count], or else the sums of a mean by baseline. */
skw_status skw_plane_beam_respond(skw_plane_beam *plane, double *weights);

/* Interpolates the response at `count` pixels of a row. */
void skw_plane_beam_row(const skw_plane_beam *plane, size_t x, size_t y, size_t count,
                        skw_map_use use);

#endif
