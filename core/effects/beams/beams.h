/* The route of effects that are one scalar J for all stations: a sample's beam B is then |J|^2.
 * Any other beam may come this way to be averaged, by itself: see baseline_mean.h.
 *
 * With <> the mean over a plane's samples by imaging weight, a plane's images show the sky times
 * its response R, which is
 *
 *     <B>                     where the beam is applied afterwards,
 *     sqrt(<B^2> / its peak)  where it is gridded, which leaves the noise the same everywhere.
 */
#ifndef SKW_EFFECTS_BEAMS_BEAMS_H
#define SKW_EFFECTS_BEAMS_BEAMS_H

#include "effects/beams/grid.h"
#include "effects/pointings.h"

typedef enum skw_beam_use {
  SKW_BEAMS_AVERAGED, /* only the response is found */
  SKW_BEAMS_GRIDDED,  /* applied in both directions; a model is the sky times the response */
  SKW_BEAMS_PREDICTED /* nothing is imaged; a model is the sky itself */
} skw_beam_use;

typedef struct skw_beam_request {
  const skw_pointings *pointings; /* at least one; they must outlive the beams */
  skw_beam_use use;
  double tolerance;
  double limit;          /* where the response is lower, gridded images are zero */
  size_t slots_an_epoch; /* of a beam that is averaged by baseline */
} skw_beam_request;

/* A rectangle of the image's pixels, from (x, y). */
typedef struct skw_patch {
  size_t x, y;
  skw_geometry geometry;
} skw_patch;

/* The whole image instead, if the middle of the rectangle is about the horizon or beyond. */
skw_patch skw_patch_of(const skw_geometry *g, skw_range x, skw_range y);

typedef struct skw_beams {
  skw_beam_request request;
  skw_effects effects;
  double aperture;  /* of their product */
  bool by_baseline; /* they are not one scalar */
  const skw_observation *observation;
  skw_beam_grid grid;
  double step, knot_fraction; /* the widest between a map's points, and between knots */
  double bandwidth;           /* of the power, in cycles for a unit of l or m */
  size_t pointing_count, pointing_set_count;
  size_t *pointing_sets; /* of each pointing: those so close that their beams have much in common */
  skw_patch *patches;    /* of each pointing set: what it sees. Unless gridded, that is all */
} skw_beams;

/* Destroy them even after a failure. */
skw_status skw_beams_create(const skw_observation *observation, const skw_geometry *geometry,
                            const skw_effects *effects, const skw_beam_request *request,
                            skw_beams **created);
void skw_beams_destroy(skw_beams *beams);

/* False for NULL. */
static inline bool skw_beams_are_gridded(const skw_beams *beams) {
  return beams && beams->request.use != SKW_BEAMS_AVERAGED;
}

size_t skw_beams_pointing(const skw_beams *beams, const skw_slab *slab);
/* Zero unless they are gridded. */
size_t skw_beams_pointing_set(const skw_beams *beams, const skw_slab *slab);

/* The path, in metres, whose phase changes with frequency as fast as a gridded beam can. */
double skw_beams_delay(const skw_beams *beams);

#endif
