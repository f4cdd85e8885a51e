/* From a source list to the model column. */
#ifndef SKW_OPERATOR_CATALOGUE_CATALOGUE_H
#define SKW_OPERATOR_CATALOGUE_CATALOGUE_H

#include "effects/pointings.h"
#include "gridding/effect.h"
#include "sky/sources.h"
#include "skyweft/job.h"
#include "vis/slab.h"

typedef enum skw_sum_method { SKW_SUM_CHEAPEST, SKW_SUM_DIRECT, SKW_SUM_GRIDDED } skw_sum_method;

typedef struct skw_catalogue_request {
  const skw_sky *sky; /* with a reference frequency for every source */
  const skw_effects
      *effects; /* all on the route of beams; or full matrices, for skw_catalogue_predict */
  const skw_pointings *pointings; /* may be empty, if no effect varies with them */
  double tolerance;
  skw_sum_method method;
  const skw_job_options *caller; /* if it has `model`, that stands in for the model column */
} skw_catalogue_request;

/* Terms are sources times samples, in all the polarisations. */
typedef struct skw_catalogue_tally {
  double terms, gridded_terms;
  double samples, nodes; /* what compression along frequency was given, and what it left */
  uint64_t predicted;    /* rows times channels */
} skw_catalogue_tally;

/* Fills the model column. The observation must have been opened with `own_frames`, and with Stokes
 * parameters as its polarisations. A source adds nothing to a field 90 degrees or more away. */
skw_status skw_catalogue_predict(skw_observation *observation, const skw_catalogue_request *request,
                                 skw_catalogue_tally *tally);

/* The same sum, for a caller that has slabs of its own, in any frame. It takes any polarisation
 * that is not a Stokes parameter for I. */
typedef struct skw_catalogue skw_catalogue;

/* Fails if a source list cannot be seen through these effects. */
skw_status skw_catalogue_check(const skw_effects *effects);
/* The request must outlive it. Close it even after a failure; NULL is fine. */
skw_status skw_catalogue_open(skw_context *context, const skw_catalogue_request *request,
                              skw_catalogue **opened);
void skw_catalogue_close(skw_catalogue *catalogue);
/* The values are laid out as the slab's would be, and last until the next call. */
skw_status skw_catalogue_samples(skw_catalogue *catalogue, const skw_slab *slab,
                                 const skw_complex **values);

#endif
