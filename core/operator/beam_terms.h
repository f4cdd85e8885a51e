/* Between a coarse image and the nodes, with one pass of any gridder for each term of the beams.
 * The terms' maps multiply the image, and their coefficients multiply the nodes. */
#ifndef SKW_OPERATOR_BEAM_TERMS_H
#define SKW_OPERATOR_BEAM_TERMS_H

#include "operator/beam_plan.h"

/* Both take arrays of the host: pixels of the plan's geometry, and values at its nodes. */

/* values = A B pixels */
skw_status skw_terms_predict(skw_beam_plan *plan, const skw_beam_terms *terms, const float *pixels,
                             skw_complex *values);
/* pixels = scale B Re A^H values, or with no terms, the same without B. */
skw_status skw_terms_image(skw_beam_plan *plan, const skw_beam_terms *terms,
                           const skw_complex *values, double scale, float *pixels);

#endif
