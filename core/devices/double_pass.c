/* A transform in double precision, on the first device that offers that. */
#include "devices/share.h"

static skw_status plan_on(skw_transform *transform, const skw_processor *processor) {
  const skw_gridder_request request = {
      .struct_size = sizeof request,
      .required =
          SKW_FEATURE_DOUBLE | (transform->gridding.past_horizon ? SKW_FEATURE_PAST_HORIZON : 0),
      .geometry = &transform->geometry,
      .tolerance = transform->tolerance,
      .coordinates = &transform->coordinates,
      .mask = transform->mask};
  skw_gridder *gridder = NULL;
  SKW_TRY(processor->backend.gridder->create(processor->device, &request, &gridder));
  transform->double_processor = processor;
  transform->double_gridder = gridder;
  return SKW_OK;
}

skw_status skw_transform_plan_double(skw_transform *transform) {
  skw_pool *pool = skw_context_pool(transform->context);
  for (skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
    if (!skw_worker_grids(worker) || worker->lacks_double || skw_is_cpu(&worker->processor))
      continue;
    const skw_status status = plan_on(transform, &worker->processor);
    if (status != SKW_ERROR_UNSUPPORTED && status != SKW_ERROR_MEMORY)
      return status;
    worker->lacks_double = status == SKW_ERROR_UNSUPPORTED;
    skw_log(transform->context, SKW_LOG_INFO,
            "Gridding in double precision runs on the cpu backend, since %s %s",
            worker->processor.label, worker->lacks_double ? "lacks it" : "has too little memory");
  }
  const size_t before = pool->count;
  skw_worker *cpu = NULL;
  SKW_TRY(skw_pool_add_cpu(transform->context, pool, &cpu));
  cpu->idle |= pool->count > before;
  return plan_on(transform, &cpu->processor);
}

enum { VALUES, IMAGE, WEIGHTS, MODEL, ARRAYS };

static size_t length_of(const skw_transform *transform, int array) {
  if (array == IMAGE || array == MODEL)
    return (size_t)transform->geometry.width * transform->geometry.height;
  return array == VALUES ? 2 * transform->samples : transform->samples;
}

static skw_status run_mirrored(const skw_transform *transform, const skw_double_task *task,
                               skw_mirror *mirrors) {
  const skw_processor *processor = transform->double_processor;
  const double *const arrays[ARRAYS] = {task->values, task->image, task->weights, task->model};
  const int result = task->operation == SKW_PREDICT ? VALUES : IMAGE;
  for (int a = 0; a < ARRAYS; a++) {
    const size_t bytes = length_of(transform, a) * sizeof(double);
    if (a == result && !task->accumulate)
      SKW_TRY(skw_mirror_output(processor, (double *)arrays[a], bytes, &mirrors[a]));
    else if (arrays[a])
      SKW_TRY(skw_mirror_input(processor, arrays[a], bytes, &mirrors[a]));
  }
  const skw_gridder_pass pass = {.struct_size = sizeof pass,
                                 .required = SKW_FEATURE_DOUBLE,
                                 .values = mirrors[VALUES].buffer,
                                 .weights = mirrors[WEIGHTS].buffer,
                                 .model = mirrors[MODEL].buffer,
                                 .image = mirrors[IMAGE].buffer,
                                 .scale = task->scale,
                                 .accumulate = task->accumulate};
  const skw_backend *backend = &processor->backend;
  SKW_TRY((task->operation == SKW_PREDICT ? backend->predict->from_image
           : task->operation == SKW_IMAGE
               ? backend->gridder->image
               : backend->gridder->residual)(transform->double_gridder, &pass));
  return skw_mirror_fetch(&mirrors[result]);
}

skw_status skw_transform_run_double(const skw_transform *transform, const skw_double_task *task) {
  skw_mirror mirrors[ARRAYS] = {{0}};
  const skw_status status = run_mirrored(transform, task, mirrors);
  for (int a = 0; a < ARRAYS; a++)
    skw_mirror_close(&mirrors[a]);
  return status;
}

/* Without `from`, it gives zeros. */
static skw_status widen(const skw_transform *transform, int array, const float *from,
                        double **arrays) {
  const size_t length = length_of(transform, array);
  double *to = arrays[array] = skw_allocate(length, sizeof *to);
  if (!to)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(skw_context_threads(transform->context))
  for (size_t i = 0; i < length; i++)
    to[i] = from ? from[i] : 0;
  return SKW_OK;
}

static void narrow(const skw_transform *transform, int array, double *const *arrays, float *to) {
  const size_t length = length_of(transform, array);
#pragma omp parallel for num_threads(skw_context_threads(transform->context))
  for (size_t i = 0; i < length; i++)
    to[i] = (float)arrays[array][i];
}

static skw_status run_widened(const skw_transform *transform, const skw_task *task, float *pixels,
                              double **arrays) {
  const skw_processor *primary = skw_context_pool(transform->context)->primary;
  const skw_pass *pass = &task->pass;
  const size_t bytes = length_of(transform, IMAGE) * sizeof *pixels;
  const bool predicts = task->operation == SKW_PREDICT;
  if (task->operation != SKW_IMAGE) {
    SKW_TRY(skw_buffer_download(primary, pixels, pass->model, bytes));
    SKW_TRY(widen(transform, MODEL, pixels, arrays));
  }
  if (pass->accumulate)
    SKW_TRY(skw_buffer_download(primary, pixels, pass->image, bytes));
  if (!predicts)
    SKW_TRY(widen(transform, IMAGE, pass->accumulate ? pixels : NULL, arrays));
  if (predicts || pass->values)
    SKW_TRY(widen(transform, VALUES, predicts ? NULL : pass->values->host, arrays));
  if (pass->weights)
    SKW_TRY(widen(transform, WEIGHTS, pass->weights->host, arrays));
  SKW_TRY(skw_transform_run_double(
      transform, &(skw_double_task){task->operation, arrays[VALUES], arrays[IMAGE], arrays[WEIGHTS],
                                    arrays[MODEL], pass->scale, pass->accumulate}));
  narrow(transform, predicts ? VALUES : IMAGE, arrays,
         predicts ? (float *)task->predicted : pixels);
  return predicts ? SKW_OK : skw_buffer_upload(primary, pass->image, pixels, bytes);
}

skw_status skw_transform_run_widened(const skw_transform *transform, const skw_task *task) {
  double *arrays[ARRAYS] = {0};
  float *pixels = skw_allocate(length_of(transform, IMAGE), sizeof *pixels);
  const skw_status status =
      pixels ? run_widened(transform, task, pixels, arrays) : SKW_ERROR_MEMORY;
  for (int a = 0; a < ARRAYS; a++)
    skw_release(arrays[a]);
  skw_release(pixels);
  return status;
}
