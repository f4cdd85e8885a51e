/* Arrays in, images out: a reusable plan for one set of samples and one image.
 *
 * Making the plan chooses the method and sorts the samples. After that it images and predicts as
 * often as wanted, each to the tolerance and each the adjoint of the other. Nothing is normalised:
 * divide an image by the sum of the weights to get Jy/beam.
 */
#ifndef SKYWEFT_PLAN_H
#define SKYWEFT_PLAN_H

#include "skyweft/context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct skw_plan skw_plan;

/* Of the caller's arrays: float and skw_complex, or double and pairs of doubles. The work is done
 * in double precision for doubles, and for any arrays if the tolerance is below 1e-6. */
typedef enum skw_precision { SKW_PRECISION_SINGLE, SKW_PRECISION_DOUBLE } skw_precision;

/* Only the mask is needed after skw_plan_create. */
typedef struct skw_plan_options {
  size_t struct_size;
  const skw_geometry *geometry;
  double tolerance; /* 1e-2 to 1e-13; zero for 1e-4 */
  size_t rows, channels;
  const double *uvw;         /* [rows][3], metres */
  const double *frequencies; /* [channels], Hz, in any order */
  /* NULL, or [rows][channels], unchanged for as long as the plan lasts. A sample with zero is not
   * imaged, and is predicted as zero. A row without other samples may have any uvw, even NaN. */
  const uint8_t *mask;
  int divide_by_n; /* each pixel of a model or an image, as some measurement equations do */
  /* A skw_precision to plan for at once. The first call that needs the other plans for that too. */
  size_t precision; /* as wide as this, so as not to lie in an older caller's padding */
  /* Pixels beyond the horizon take part too, with n = -sqrt(l^2 + m^2 - 1), as they do in ducc. An
   * image that has any is worked in double precision. Not with divide_by_n. */
  int past_horizon;
} skw_plan_options;

SKW_EXPORT skw_status skw_plan_create(skw_context *context, const skw_plan_options *options,
                                      skw_plan **plan);
SKW_EXPORT void skw_plan_destroy(skw_plan *plan);

/* `values` and `weights` are [rows][channels], and either may be NULL for ones: without values,
 * the image is the PSF. A value whose weight is zero is ignored, even if it is NaN. */
SKW_EXPORT skw_status skw_plan_image(skw_plan *plan, const skw_complex *values,
                                     const float *weights, float *image);

/* `model` is in Jy a pixel. */
SKW_EXPORT skw_status skw_plan_predict(skw_plan *plan, const float *model, skw_complex *values);

/* The same two, with all three arrays in the given precision. The prediction is multiplied by the
 * weights, unless they are NULL, so that each is the adjoint of the other for the same weights. */
SKW_EXPORT skw_status skw_plan_image_as(skw_plan *plan, skw_precision precision, const void *values,
                                        const void *weights, void *image);
SKW_EXPORT skw_status skw_plan_predict_as(skw_plan *plan, skw_precision precision,
                                          const void *model, const void *weights, void *values);

#ifdef __cplusplus
}
#endif
#endif
