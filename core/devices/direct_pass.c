/* A pass of a transform as a direct sum on the host. */
#include <string.h>

#include "devices/share.h"
#include "gridding/direct_screens.h"

typedef struct host_arrays {
  float *model, *image;
  skw_complex *residuals;
} host_arrays;

static skw_status run_on_host(const skw_transform *transform, const skw_task *task,
                              const host_arrays *host, size_t bytes) {
  const skw_processor *primary = skw_context_pool(transform->context)->primary;
  const skw_pass *pass = &task->pass;
  const skw_direct_sum sum = {skw_context_services(transform->context), &transform->geometry,
                              &transform->coordinates, transform->mask,
                              pass->without_screens ? NULL : transform->gridding.screens};
  const skw_complex *values = pass->values ? pass->values->host : NULL;
  const float *weights = pass->weights ? pass->weights->host : NULL;
  if (task->operation != SKW_IMAGE)
    SKW_TRY(skw_buffer_download(primary, host->model, pass->model, bytes));
  if (task->operation == SKW_PREDICT)
    return skw_direct_sum_predict(&sum, host->model, task->predicted);
  if (task->operation == SKW_RESIDUAL) {
    SKW_TRY(skw_direct_sum_predict(&sum, host->model, host->residuals));
    skw_subtract_predictions(transform, pass, 0, transform->samples, host->residuals);
    values = host->residuals;
    weights = NULL;
  }
  memset(host->image, 0, bytes);
  if (pass->accumulate)
    SKW_TRY(skw_buffer_download(primary, host->image, pass->image, bytes));
  SKW_TRY(skw_direct_sum_image(&sum, values, weights, pass->scale, host->image));
  return skw_buffer_upload(primary, pass->image, host->image, bytes);
}

skw_status skw_transform_run_direct(const skw_transform *transform, const skw_task *task) {
  const size_t bytes = sizeof(float) * transform->geometry.width * transform->geometry.height;
  const host_arrays host = {skw_allocate(bytes, 1), skw_allocate(bytes, 1),
                            skw_allocate(transform->samples, sizeof *host.residuals)};
  const skw_status status = host.model && host.image && host.residuals
                                ? run_on_host(transform, task, &host, bytes)
                                : SKW_ERROR_MEMORY;
  skw_release(host.model);
  skw_release(host.image);
  skw_release(host.residuals);
  return status;
}
