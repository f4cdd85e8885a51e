/* Opens the pool, gives each device its part, and says so. */
#include "devices/pool.h"

#include <stdio.h>
#include <string.h>

/* Residual, model, PSF, masks, and the padded transforms of a convolution. */
enum { IMAGES_HELD = 16 };

bool skw_is_cpu(const skw_processor *processor) {
  return strcmp(processor->label, "cpu") == 0;
}

bool skw_grids_on_host(const skw_processor *primary) {
  return skw_is_cpu(primary) && skw_context_pool(primary->context)->count == 1;
}

void skw_expect_images(skw_context *context, uint32_t width, uint32_t height) {
  skw_context_pool(context)->image_bytes = (size_t)width * height * sizeof(float);
}

void skw_expect_work(skw_context *context, double samples, double pixels) {
  /* Of a server's core at the default tolerance, for compressed samples and with the minor cycles.
   */
  static const double sample_seconds = 5e-9, pixel_seconds = 40e-9;
  skw_context_pool(context)->cpu_seconds =
      (samples * sample_seconds + pixels * pixel_seconds) / skw_context_threads(context);
}

uint64_t skw_pool_reserve(const skw_pool *pool) {
  return (uint64_t)IMAGES_HELD * pool->image_bytes;
}

void skw_pool_close(skw_pool *pool) {
  while (pool->count > 0)
    skw_processor_close(&pool->workers[--pool->count].processor);
  pool->primary = NULL;
}

skw_status skw_pool_add_cpu(skw_context *context, skw_pool *pool, skw_worker **cpu) {
  for (*cpu = pool->workers; *cpu < pool->workers + pool->count; ++*cpu)
    if (skw_is_cpu(&(*cpu)->processor))
      return SKW_OK;
  skw_backend backend;
  SKW_TRY(skw_backend_load("cpu", &backend));
  **cpu = (skw_worker){0};
  skw_processor_describe(context, "cpu", &backend, 0, &(*cpu)->processor);
  SKW_TRY(skw_processor_open(&(*cpu)->processor));
  pool->count++;
  return SKW_OK;
}

static void summarise(skw_pool *pool) {
  pool->summary[0] = 0;
  for (size_t i = 0, used = 0; i < pool->count && used < sizeof pool->summary; i++)
    if (!pool->workers[i].lost && !pool->workers[i].idle)
      used += (size_t)snprintf(pool->summary + used, sizeof pool->summary - used, "%s%s",
                               used ? ", " : "", pool->workers[i].processor.label);
}

const char *skw_device_summary(const skw_context *context) {
  return skw_context_pool(context)->summary;
}

skw_status skw_worker_failed(skw_worker *worker, skw_status status) {
  const skw_processor *processor = &worker->processor;
  if (status == SKW_ERROR_CANCELLED || skw_is_cpu(processor))
    return status;
  if (!worker->expendable || status == SKW_ERROR_ARGUMENT)
    return skw_fail(status, "%s: %s", processor->label, skw_last_error());
  skw_log(processor->context, SKW_LOG_WARNING, "%s failed, and the work goes on without it: %s",
          processor->label, skw_last_error());
  worker->lost = true;
  summarise(skw_context_pool(processor->context));
  return SKW_OK;
}

const char *skw_why_not_primary(const skw_pool *pool, const skw_worker *worker) {
  const skw_processor *processor = &worker->processor;
  if (skw_is_cpu(processor))
    return NULL;
  if (worker->expendable)
    return "may be lost in hybrid mode";
  if (!processor->backend.fft || !processor->backend.clean)
    return "lacks the fft or the clean group";
  if (processor->memory_limit && skw_pool_reserve(pool) > processor->memory_limit / 4 * 3)
    return "has too little memory for the images";
  return NULL;
}

static skw_status choose_primary(skw_context *context, skw_pool *pool) {
  const size_t chosen = pool->count;
  for (size_t i = 0; i < chosen && !pool->primary; i++)
    if (!skw_why_not_primary(pool, &pool->workers[i]))
      pool->primary = &pool->workers[i].processor;
  if (pool->primary)
    return SKW_OK;
  skw_log(context, SKW_LOG_INFO, "Cleaning and FFTs run on the cpu backend, since %s %s",
          pool->workers->processor.label, skw_why_not_primary(pool, pool->workers));
  skw_worker *cpu = NULL;
  SKW_TRY(skw_pool_add_cpu(context, pool, &cpu));
  cpu->idle = true;
  pool->primary = &cpu->processor;
  return SKW_OK;
}

static skw_status ensure_gridder(skw_context *context, skw_pool *pool) {
  for (size_t i = 0; i < pool->count; i++)
    if (skw_worker_grids(&pool->workers[i]))
      return SKW_OK;
  skw_worker *cpu = NULL;
  SKW_TRY(skw_pool_add_cpu(context, pool, &cpu));
  cpu->idle = false;
  if (cpu != pool->workers)
    skw_log(context, SKW_LOG_INFO,
            "Gridding and prediction run on the cpu backend, since %s lacks those groups",
            pool->workers->processor.label);
  return SKW_OK;
}

static void announce(skw_context *context, const skw_processor *processor) {
  char memory[48] = "", node[32] = "";
  if (processor->memory_limit)
    (void)snprintf(memory, sizeof memory, ", up to %.3g GB",
                   (double)processor->memory_limit * 0x1p-30);
  if (processor->numa_node >= 0)
    (void)snprintf(node, sizeof node, ", NUMA node %d", processor->numa_node);
  skw_log(context, SKW_LOG_INFO, "Using %s (%s%s%s)", processor->label, processor->info.name,
          memory, node);
}

static skw_status open_pool(skw_context *context, skw_pool *pool) {
  if (pool->count > 0) { /* a runner's, which was dealt a device */
    SKW_TRY(skw_processor_open(&pool->workers->processor));
    pool->primary = &pool->workers->processor;
    return SKW_OK;
  }
  SKW_TRY(skw_pool_choose(context, pool));
  for (skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
    announce(context, &worker->processor);
    const skw_status status = skw_worker_prove(worker);
    if (status != SKW_OK)
      SKW_TRY(skw_worker_failed(worker, status));
  }
  SKW_TRY(choose_primary(context, pool));
  SKW_TRY(ensure_gridder(context, pool));
  summarise(pool);
  return SKW_OK;
}

skw_status skw_primary(skw_context *context, const skw_processor **primary) {
  skw_pool *pool = skw_context_pool(context);
  skw_status status = SKW_OK;
  (void)pthread_mutex_lock(&pool->opening);
  if (!pool->primary && (status = skw_check_cancelled(context)) == SKW_OK) {
    skw_span_begin(context, "open devices");
    status = skw_end_stage(context, open_pool(context, pool));
  }
  if (status != SKW_OK)
    skw_pool_close(pool);
  *primary = pool->primary;
  (void)pthread_mutex_unlock(&pool->opening);
  return status;
}
