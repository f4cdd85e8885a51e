/* A model of so few pixels that their direct sum through the beams is cheaper than the terms. */
#ifndef SKW_OPERATOR_BEAM_SUMS_H
#define SKW_OPERATOR_BEAM_SUMS_H

#include "operator/beam_plan.h"

/* Gives part of a row of the sky in the plan's patch, as skw_resampling's `load` does. */
typedef const float *skw_sky_rows(const void *user, size_t x, size_t y, size_t count, float *spare);

/* Fills the values at the plan's nodes, and sets `done`, if that beats a pass for each term. */
skw_status skw_beam_sum(const skw_beam_plan *plan, const skw_beam_terms *terms, skw_sky_rows *sky,
                        const void *user, skw_complex *values, bool *done);

#endif
