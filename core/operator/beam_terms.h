/* Between the pixels of a plan's geometry and its nodes, with one pass of any gridder for each term
 * of the beams. The terms' maps multiply the image, and their coefficients multiply the nodes. */
#ifndef SKW_OPERATOR_BEAM_TERMS_H
#define SKW_OPERATOR_BEAM_TERMS_H

#include "operator/beam_plan.h"

/* All the arrays are the host's. */
typedef struct skw_term_pass {
  skw_beam_plan *plan;
  const skw_beam_terms *terms;
  float *pixels, *spare_pixels;
  skw_complex *values, *spare_values;
} skw_term_pass;

/* values = A B pixels */
skw_status skw_terms_predict(const skw_term_pass *pass);
/* pixels = scale B Re A^H values, or with no terms, the same without B. */
skw_status skw_terms_image(const skw_term_pass *pass, double scale);

#endif
