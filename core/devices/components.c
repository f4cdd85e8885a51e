/* Prediction from components, on the fastest device, in batches that fit it. */
#include "devices/pool.h"

static skw_status predict_rows(const skw_processor *processor, skw_component_request request,
                               size_t first, size_t rows, skw_complex *values) {
  const skw_block block = skw_block_rows(*request.block, first, rows);
  skw_mirror mirror;
  SKW_TRY(skw_check_cancelled(processor->context));
  SKW_TRY(skw_mirror_output(processor, values + first * block.channels,
                            rows * block.channels * sizeof *values, &mirror));
  request.block = &block;
  request.values = mirror.buffer;
  skw_status status = processor->backend.predict->from_components(processor->device, &request);
  if (status == SKW_OK)
    status = skw_mirror_fetch(&mirror);
  skw_mirror_close(&mirror);
  return status;
}

static skw_status predict_on(const skw_processor *processor, const skw_component_request *request,
                             skw_complex *values) {
  const size_t rows = request->block->rows;
  for (size_t first = 0, batch = rows; first < rows;) {
    const size_t count = batch < rows - first ? batch : rows - first;
    const skw_status status = predict_rows(processor, *request, first, count, values);
    if (status == SKW_OK)
      first += count;
    else if (status == SKW_ERROR_MEMORY && processor->memory_limit && count > 1)
      batch = (count + 1) / 2;
    else
      return status;
  }
  return SKW_OK;
}

static skw_worker *fastest_worker(skw_pool *pool) {
  skw_worker *fastest = NULL;
  for (skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
    if (skw_worker_grids(worker) && (!fastest || worker->throughput > fastest->throughput))
      fastest = worker;
  return fastest;
}

skw_status skw_predict_components(skw_context *context, const skw_component_request *request,
                                  skw_complex *values) {
  const skw_processor *primary = NULL;
  SKW_TRY(skw_primary(context, &primary));
  for (skw_worker *worker = NULL; (worker = fastest_worker(skw_context_pool(context)));) {
    const skw_status status = predict_on(&worker->processor, request, values);
    if (status == SKW_OK)
      return SKW_OK;
    SKW_TRY(skw_worker_failed(worker, status));
  }
  return skw_fail(SKW_ERROR_UNSUPPORTED, "no device is left that can predict");
}
