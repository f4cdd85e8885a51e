/* A transform's passes for callers whose images are on the host. */
#include "devices/share.h"

static size_t image_bytes(const skw_transform *transform) {
  return sizeof(float) * transform->geometry.width * transform->geometry.height;
}

skw_status skw_transform_image_arrays(skw_transform *transform, const void *values,
                                      const void *weights, void *image) {
  if (transform->gridding.method == SKW_GRIDDING_DOUBLE)
    return skw_transform_run_double(
        transform, &(skw_double_task){SKW_IMAGE, (double *)values, image, weights, .scale = 1});
  const skw_processor *primary = skw_context_pool(transform->context)->primary;
  skw_attachment *attached_values = NULL, *attached_weights = NULL;
  skw_mirror mirror = {0};
  skw_status status = skw_mirror_output(primary, image, image_bytes(transform), &mirror);
  if (status == SKW_OK && values)
    status = skw_transform_attach_values(transform, values, &attached_values);
  if (status == SKW_OK && weights)
    status = skw_transform_attach_weights(transform, weights, &attached_weights);
  const skw_pass pass = {
      .values = attached_values, .weights = attached_weights, .image = mirror.buffer, .scale = 1};
  if (status == SKW_OK)
    status = skw_transform_image(transform, &pass);
  if (status == SKW_OK)
    status = skw_mirror_fetch(&mirror);
  skw_transform_detach(transform, attached_values);
  skw_transform_detach(transform, attached_weights);
  skw_mirror_close(&mirror);
  return status;
}

skw_status skw_transform_predict_arrays(skw_transform *transform, const void *model, void *values) {
  if (transform->gridding.method == SKW_GRIDDING_DOUBLE)
    return skw_transform_run_double(
        transform, &(skw_double_task){SKW_PREDICT, values, .model = model, .scale = 1});
  const skw_processor *primary = skw_context_pool(transform->context)->primary;
  skw_mirror mirror = {0};
  skw_status status = skw_mirror_input(primary, model, image_bytes(transform), &mirror);
  if (status == SKW_OK)
    status = skw_transform_predict(transform, mirror.buffer, values);
  skw_mirror_close(&mirror);
  return status;
}
