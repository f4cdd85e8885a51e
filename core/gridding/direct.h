/* The measurement equation as a direct sum in double precision: the truth for every check. It
 * shares no code with what it checks, so that a mistake cannot be in both. */
#ifndef SKW_GRIDDING_DIRECT_H
#define SKW_GRIDDING_DIRECT_H

#include "skyweft/backend.h"

/* One pixel of Re A^H (weights * values). Either array may be NULL, for ones. Samples whose weight
 * is zero are skipped. */
double skw_direct_pixel(const skw_geometry *geometry, const skw_coordinates *coordinates,
                        const skw_complex *values, const float *weights, uint32_t x, uint32_t y);

/* values = A model. The cost goes with the number of pixels that are not zero. */
void skw_direct_predict(int threads, const skw_geometry *geometry,
                        const skw_coordinates *coordinates, const float *model,
                        skw_complex *values);

/* What from_components should give. Ignores the request's tolerance and buffer. */
void skw_direct_components(const skw_component_request *request, skw_complex *values);

/* |found - truth| / |truth| in the L2 norm; pass complex arrays as twice as many floats. It is
 * infinite if anything is not finite, so that `error < limit` never passes by accident. */
double skw_relative_error(const float *found, const float *truth, size_t count);

#endif
