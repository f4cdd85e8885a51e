/* Several devices on one transform: a thread for each, and a sum of their images. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "devices/share.h"
#include "runtime/placement.h"
#include "runtime/spans.h"

/* Dividing again costs a new plan on every device, so it must promise a clear gain. */
enum { MAX_REDIVISIONS = 2 };
static const double worthwhile_gain = 1.25, worthwhile_seconds = 0.05;
static const double least_speed = 0.02;

static skw_status measure_workers(skw_pool *pool) {
  size_t gridders = 0;
  for (size_t i = 0; i < pool->count; i++)
    gridders += skw_worker_grids(&pool->workers[i]);
  for (skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
    if (gridders == 1 || !skw_worker_grids(worker) || worker->throughput > 0)
      continue;
    const skw_status status = skw_worker_measure(worker);
    if (status != SKW_OK)
      SKW_TRY(skw_worker_failed(worker, status));
  }
  return SKW_OK;
}

/* Zero for a worker so slow that its transform of the whole image would only hold up the rest. */
static double speed_of(const skw_pool *pool, const skw_worker *worker) {
  for (const skw_worker *other = pool->workers; other < pool->workers + pool->count; other++)
    if (skw_worker_grids(other) && worker->throughput < least_speed * other->throughput)
      return 0;
  return skw_worker_grids(worker) ? fmax(worker->throughput, 1) : 0;
}

static void mention_bystanders(skw_pool *pool) {
  for (skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
    if (skw_worker_grids(worker) && speed_of(pool, worker) == 0 && !worker->outrun) {
      worker->outrun = true;
      skw_log(worker->processor.context, SKW_LOG_INFO,
              "%s gets no samples: it has under %g %% of the fastest device's speed",
              worker->processor.label, 100 * least_speed);
    }
}

/* Sharing a pass sends some six images through the host, and every card still transforms the whole
 * grid. So the card that holds the images works alone, unless the samples take longer than that. */
static bool is_best_alone(skw_transform *transform, skw_pool *pool, double total) {
  static const double bus_bytes_a_second = 1e10, images_moved = 6;
  skw_worker *first = pool->workers;
  if (&first->processor != pool->primary || skw_is_cpu(pool->primary) || speed_of(pool, first) == 0)
    return false;
  skw_share all = {transform, first, 0, transform->samples, 0, 0, NULL, 0};
  skw_share_fit(&all);
  const double saved = (double)transform->samples * (1 / speed_of(pool, first) - 1 / total);
  const double bytes =
      sizeof(float) * (double)transform->geometry.width * transform->geometry.height;
  return saved < images_moved * bytes / bus_bytes_a_second && skw_share_is_whole(&all);
}

skw_status skw_transform_divide(skw_transform *transform) {
  skw_pool *pool = skw_context_pool(transform->context);
  while (transform->share_count > 0)
    skw_share_evict(&transform->shares[--transform->share_count]);
  SKW_TRY(measure_workers(pool));
  mention_bystanders(pool);
  double total = 0, so_far = 0;
  for (size_t i = 0; i < pool->count; i++)
    total += speed_of(pool, &pool->workers[i]);
  if (total == 0)
    return skw_fail(SKW_ERROR_UNSUPPORTED, "no device is left that can grid");
  if (pool->count > 1 && is_best_alone(transform, pool, total))
    total = speed_of(pool, pool->workers);
  size_t first = 0;
  for (skw_worker *worker = pool->workers; so_far < total; worker++) {
    so_far += speed_of(pool, worker);
    const size_t end = skw_row_start(&transform->coordinates,
                                     (size_t)((double)transform->samples * (so_far / total)));
    if (end == first && (so_far < total || transform->share_count > 0))
      continue;
    skw_share *share = &transform->shares[transform->share_count++];
    *share = (skw_share){.transform = transform, .worker = worker, .first = first, .end = end};
    if (end - first < transform->samples)
      skw_log(transform->context, SKW_LOG_VERBOSE, "%s takes %zu of %zu samples",
              worker->processor.label, end - first, transform->samples);
    skw_share_fit(share);
    first = end;
  }
  return SKW_OK;
}

typedef struct member {
  skw_share *share;
  skw_task task;
  int parent_span;
  pthread_t thread;
  bool threaded;
  skw_status status;
  char message[1024]; /* the last error stays with its own thread */
} member;

static void work(member *self) {
  skw_share *share = self->share;
  const skw_processor *processor = &share->worker->processor;
  skw_binding binding;
  skw_placement_enter(skw_context_placement(processor->context), processor->numa_node, &binding);
  do {
    self->status = skw_share_settle(share);
    const double start = skw_now();
    if (self->status == SKW_OK)
      self->status = skw_share_run(share, &self->task);
    share->seconds = skw_now() - start;
  } while (self->status == SKW_ERROR_MEMORY && skw_share_make_room(share));
  skw_placement_leave(&binding);
  /* The first pass of its kind may have spent most of its time compiling kernels. */
  const unsigned kind = 1U << self->task.operation;
  if (!(share->worker->warm_operations & kind))
    share->seconds = 0;
  share->worker->warm_operations |= kind;
  (void)snprintf(self->message, sizeof self->message, "%s", skw_last_error());
}

static void *work_in_thread(void *argument) {
  member *self = argument;
  skw_span_adopt(self->share->transform->context, self->parent_span);
  work(self);
  return NULL;
}

/* The CPU's share stays on the calling thread, which has the OpenMP threads. */
static void run_members(member *members, size_t count) {
  for (member *each = members; each < members + count; each++)
    each->threaded = count > 1 && !skw_is_cpu(&each->share->worker->processor) &&
                     pthread_create(&each->thread, NULL, work_in_thread, each) == 0;
  for (member *each = members; each < members + count; each++)
    if (!each->threaded)
      work(each);
  for (member *each = members; each < members + count; each++)
    if (each->threaded)
      (void)pthread_join(each->thread, NULL);
}

static skw_status sum_images(const skw_transform *transform, const member *members,
                             const skw_pass *pass, float *spare) {
  const skw_processor *primary = skw_context_pool(transform->context)->primary;
  const size_t pixels = (size_t)transform->geometry.width * transform->geometry.height;
  float *sum = members[0].task.host_image;
  if (pass->accumulate)
    SKW_TRY(skw_buffer_download(primary, spare, pass->image, pixels * sizeof *spare));
  for (size_t i = 1; i < transform->share_count + pass->accumulate; i++) {
    const float *part = i < transform->share_count ? members[i].task.host_image : spare;
#pragma omp parallel for simd num_threads(skw_context_threads(transform->context))
    for (size_t pixel = 0; pixel < pixels; pixel++)
      sum[pixel] += part[pixel];
  }
  return skw_buffer_upload(primary, pass->image, sum, pixels * sizeof *sum);
}

/* Sets `again` if a device was lost, and the pass must be repeated without it. */
static skw_status attempt(skw_transform *transform, const skw_task *task, float *spare,
                          member *members, bool *again) {
  const size_t pixels = (size_t)transform->geometry.width * transform->geometry.height;
  for (size_t i = 0; i < transform->share_count; i++) {
    members[i] = (member){.share = &transform->shares[i],
                          .task = *task,
                          .parent_span = skw_span_current(transform->context)};
    members[i].task.host_model = task->operation == SKW_IMAGE ? NULL : spare;
    if (task->operation != SKW_PREDICT &&
        !(members[i].task.host_image = skw_allocate(pixels, sizeof(float))))
      return SKW_ERROR_MEMORY;
  }
  run_members(members, transform->share_count);
  for (size_t i = 0; i < transform->share_count; i++)
    if (members[i].status != SKW_OK) {
      SKW_TRY(skw_worker_failed(members[i].share->worker,
                                skw_fail(members[i].status, "%s", members[i].message)));
      *again = true;
    }
  if (*again || task->operation == SKW_PREDICT)
    return SKW_OK;
  return sum_images(transform, members, &task->pass, spare);
}

/* Takes the workers' throughput from a pass that was long enough to tell. */
static bool is_unbalanced(skw_transform *transform) {
  double slowest = 0, throughput = 0;
  for (size_t i = 0; i < transform->share_count; i++) {
    if (transform->shares[i].seconds == 0)
      return false;
    slowest = fmax(slowest, transform->shares[i].seconds);
  }
  if (transform->share_count < 2 || slowest < worthwhile_seconds)
    return false;
  for (skw_share *share = transform->shares; share < transform->shares + transform->share_count;
       share++) {
    share->worker->throughput = (double)(share->end - share->first) / share->seconds;
    throughput += share->worker->throughput;
    share->seconds = 0;
  }
  return slowest > worthwhile_gain * (double)transform->samples / throughput;
}

static bool must_divide_again(skw_transform *transform) {
  for (size_t i = 0; i < transform->share_count; i++)
    if (transform->shares[i].worker->lost)
      return true;
  return transform->share_count == 0 ||
         (is_unbalanced(transform) && transform->redivisions++ < MAX_REDIVISIONS);
}

skw_status skw_transform_run_shared(skw_transform *transform, const skw_task *task) {
  const skw_processor *primary = skw_context_pool(transform->context)->primary;
  const size_t bytes = sizeof(float) * transform->geometry.width * transform->geometry.height;
  float *spare = skw_allocate(bytes, 1); /* the model, and later the image that is added to */
  skw_status status = spare ? SKW_OK : SKW_ERROR_MEMORY;
  if (status == SKW_OK && task->operation != SKW_IMAGE)
    status = skw_buffer_download(primary, spare, task->pass.model, bytes);
  for (bool again = true; again && status == SKW_OK;) {
    member members[SKW_MAX_WORKERS] = {{0}};
    again = false;
    if (must_divide_again(transform))
      status = skw_transform_divide(transform);
    if (status == SKW_OK)
      status = attempt(transform, task, spare, members, &again);
    for (size_t i = 0; i < transform->share_count; i++)
      skw_release(members[i].task.host_image);
  }
  skw_release(spare);
  return status;
}
