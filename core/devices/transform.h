/* The measurement equation A for one set of samples and one image, on the context's devices.
 *
 * It shares the samples among the devices, and cuts them into batches where a device is too small.
 * With one device that holds everything, it only forwards each call. Images are buffers of the
 * primary device (devices/processor.h).
 */
#ifndef SKW_DEVICES_TRANSFORM_H
#define SKW_DEVICES_TRANSFORM_H

#include "devices/processor.h"

/* The least tolerance of single precision, and of double. */
#define SKW_SINGLE_TOLERANCE 1e-6
#define SKW_DOUBLE_TOLERANCE 1e-13

typedef struct skw_transform skw_transform;

/* One array with an element for each sample. It belongs to its transform. */
typedef struct skw_attachment skw_attachment;

typedef enum skw_gridding_method {
  SKW_GRIDDING_W,
  SKW_GRIDDING_IDG,
  SKW_GRIDDING_DIRECT, /* the sum itself, on the host */
  SKW_GRIDDING_DOUBLE  /* the w-gridder in double precision, whole on one device that has it */
} skw_gridding_method;

/* Zeroed, it is the w-gridder, which takes no screens. They must outlive the transform. */
typedef struct skw_gridding {
  skw_gridding_method method;
  const skw_screens *screens;
  bool coarsens;     /* SKW_GRIDDING_W may work on larger pixels, and interpolate */
  bool past_horizon; /* as in skyweft/plan.h; for SKW_GRIDDING_DOUBLE */
  bool centred;      /* the values are phased to the image's centre: see skw_transform_can_centre */
  /* NULL, or a transform that differs only by a tighter tolerance, and may lend its sorted samples.
   * It is needed only during skw_transform_create. */
  const skw_transform *like;
} skw_gridding;

/* Whether every device that grids takes `centred`. They must be open. */
bool skw_transform_can_centre(skw_context *context, skw_gridding gridding);

/* The geometry is copied. What `coordinates` points to, and `mask` (NULL, or as in
 * skw_gridder_request), must last as long as the transform if skw_transform_needs_inputs. */
skw_status skw_transform_create(skw_context *context, const skw_geometry *geometry,
                                double tolerance, const skw_coordinates *coordinates,
                                const float *mask, skw_gridding gridding,
                                skw_transform **transform);
/* Detaches everything. NULL is fine. */
void skw_transform_destroy(skw_transform *transform);

/* False on the CPU alone, where nothing will be planned again. */
bool skw_transform_needs_inputs(const skw_transform *transform);

/* The CPU reads the array in place; another device gets it once, at its first use. So it must stay
 * valid until it is detached, and after changing it call skw_transform_refresh. */
skw_status skw_transform_attach_values(skw_transform *transform, const skw_complex *values,
                                       skw_attachment **attachment);
skw_status skw_transform_attach_weights(skw_transform *transform, const float *weights,
                                        skw_attachment **attachment);
void skw_transform_refresh(skw_transform *transform, skw_attachment *attachment);
/* A NULL attachment is fine. */
void skw_transform_detach(skw_transform *transform, skw_attachment *attachment);

/* As skw_gridder_pass, with the same meaning for NULL. Remember to set `scale`. */
typedef struct skw_pass {
  const skw_attachment *values, *weights;
  const skw_buffer *model;
  skw_buffer *image;
  double scale;
  bool accumulate;
  bool without_screens;
} skw_pass;

/* image = scale Re A^H (weights * values) */
skw_status skw_transform_image(skw_transform *transform, const skw_pass *pass);
/* image = scale Re A^H (values - weights * A model), with the values already weighted */
skw_status skw_transform_residual(skw_transform *transform, const skw_pass *pass);
/* values = A model, into host memory */
skw_status skw_transform_predict(skw_transform *transform, const skw_buffer *model,
                                 skw_complex *values);

/* An image and a prediction with all their arrays on the host: of doubles for SKW_GRIDDING_DOUBLE,
 * and otherwise of floats. */
skw_status skw_transform_image_arrays(skw_transform *transform, const void *values,
                                      const void *weights, void *image);
skw_status skw_transform_predict_arrays(skw_transform *transform, const void *model, void *values);

/* True while the primary device does all of it, in one piece. The values may then be one of that
 * device's buffers. These two fail with SKW_ERROR_MEMORY if it has ceased to be true. */
bool skw_transform_is_resident(skw_transform *transform);
skw_status skw_transform_image_resident(skw_transform *transform, const skw_pass *pass,
                                        skw_buffer *values);
skw_status skw_transform_predict_resident(skw_transform *transform, const skw_buffer *model,
                                          skw_buffer *values);

/* The direct sum of components, into host memory. `request->values` is ignored. */
skw_status skw_predict_components(skw_context *context, const skw_component_request *request,
                                  skw_complex *values);

#endif
