/* The response to Stokes I of a beam that differs between stations or times: the mean over a
 * plane's samples, by imaging weight, of half the trace of J_first J_second^H.
 *
 * An epoch is one field of one input, over a few of the beam's slots. Each has the weight of every
 * baseline, and enough moments to place two frequencies and one time that stand for its samples.
 */
#ifndef SKW_EFFECTS_BEAMS_BASELINE_MEAN_H
#define SKW_EFFECTS_BEAMS_BASELINE_MEAN_H

#include "effects/beams/beams.h"

/* How many numbers a plane's sums are. They may be added to those of another rank. */
size_t skw_baseline_sums_size(const skw_beams *beams);

/* `view` has the imaging weights, the stations and the times. */
void skw_baseline_sums_add(const skw_beams *beams, const skw_slab *slab, const skw_slab_view *view,
                           double *sums);

/* Adds to a map on the beams' grid. */
skw_status skw_baseline_mean(int threads, const skw_beams *beams, const double *sums, float *map);

#endif
