/* Prediction and imaging through the beams. Each pointing set works on its own patch of the image,
 * in coarse pixels, and is interpolated into the whole. */
#ifndef SKW_OPERATOR_BEAM_PASSES_H
#define SKW_OPERATOR_BEAM_PASSES_H

#include "operator/beam_plan.h"
#include "operator/beam_scratch.h"

/* The sum of the patches, and at most two of a patch's own. */
enum { SKW_BEAM_WORK_IMAGES = 3 };

/* A model is the host's pixels of the whole image. It is divided by the response, if the plane has
 * one, and so is what is added to an image. */

/* values = A B model */
skw_status skw_beam_predict(skw_beam_plan *plan, skw_beam_scratch *scratch, const float *model,
                            skw_complex *values);

typedef struct skw_beam_pass {
  skw_beam_scratch *scratch;
  const skw_complex *values; /* NULL for zeros */
  const float *weights;
  const float *model; /* NULL for none */
  skw_beam_care care;
  double scale;
  float *image;
} skw_beam_pass;

/* image += scale B Re A^H (values - weights A B model) */
skw_status skw_beam_image(skw_beam_plan *plan, const skw_beam_pass *pass);

/* Adds the image of a source in the middle of the patch, without the beams, to the middle of the
 * whole. It ignores the values, the model and the care. */
skw_status skw_beam_psf(skw_beam_plan *plan, const skw_beam_pass *pass);

#endif
