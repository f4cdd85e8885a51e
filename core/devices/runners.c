#include "devices/runners.h"

#include <math.h>

#include "devices/pool.h"
#include "io/fits_file.h"
#include "runtime/crew.h"
#include "runtime/placement.h"
#include "runtime/range.h"

/* Runners lose less time to each other than threads in one loop do, but each has its own images. So
 * they are worth up to this much memory for each thread. */
static const double bytes_a_thread = 0x1p29;
/* What a device needs for its batches, beside a runner's images, grids and samples. */
static const double device_scratch_bytes = 0x1p29;

skw_status skw_fork_on_cpu(skw_context *parent, int threads, skw_context **child) {
  SKW_TRY(skw_context_fork(parent, threads, child));
  skw_pool *pool = skw_context_pool(*child);
  skw_worker *cpu = NULL;
  SKW_TRY(skw_pool_add_cpu(*child, pool, &cpu));
  pool->primary = &cpu->processor;
  return SKW_OK;
}

/* How many runners each of the pool's devices can take. 0 if they must all stay with one runner. */
static size_t runners_a_device(const skw_pool *pool, double bytes_each) {
  double most = INFINITY;
  for (const skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
    const skw_processor *processor = &worker->processor;
    if (!skw_worker_grids(worker) || skw_why_not_primary(pool, worker))
      return 0;
    const double needs = (double)skw_pool_reserve(pool) + bytes_each + device_scratch_bytes;
    most = fmin(most, fmin(processor->info.openings, (double)processor->memory_limit / needs));
  }
  return (size_t)most;
}

skw_status skw_runners_wanted(skw_context *context, size_t items, double bytes_each,
                              size_t *count) {
  *count = 1;
  if (items < 2 || !skw_fits_suits_threads())
    return SKW_OK;
  SKW_TRY(skw_primary(context, &(const skw_processor *){NULL}));
  const skw_pool *pool = skw_context_pool(context);
  const double threads = skw_context_threads(context);
  double most = floor(threads / ceil(bytes_each / bytes_a_thread));
  if (pool->count > 1 || !skw_is_cpu(pool->primary))
    most = fmin(fmax(most, (double)pool->count),
                fmin(threads, (double)(pool->count * runners_a_device(pool, bytes_each))));
  *count = (size_t)fmax(fmin(most, (double)items), 1);
  return SKW_OK;
}

/* Runners are dealt to the devices in turn, and each opens its own for itself. */
static skw_status fork_runner(skw_context *parent, size_t runner, size_t count,
                              skw_context **child) {
  const skw_range all = {0, (size_t)skw_context_threads(parent)};
  const int threads = (int)skw_range_size(skw_range_part(all, runner, count));
  const skw_pool *pool = skw_context_pool(parent);
  if (skw_is_cpu(pool->primary))
    return skw_fork_on_cpu(parent, threads, child);
  SKW_TRY(skw_context_fork(parent, threads, child));
  skw_pool *own = skw_context_pool(*child);
  own->image_bytes = pool->image_bytes;
  skw_processor *processor = &own->workers[own->count++].processor;
  *processor = pool->workers[runner % pool->count].processor;
  processor->context = *child;
  processor->device = NULL;
  processor->memory_limit /= (count + pool->count - 1) / pool->count;
  return SKW_OK;
}

skw_status skw_runners_create(skw_context *parent, size_t count, skw_runners *runners) {
  skw_context **contexts = skw_allocate_zeroed(count, sizeof(skw_context *));
  *runners = (skw_runners){contexts ? count : 0, contexts};
  if (!contexts)
    return SKW_ERROR_MEMORY;
  if (count == 1)
    contexts[0] = parent;
  for (size_t r = 0; count > 1 && r < count; r++)
    SKW_TRY(fork_runner(parent, r, count, &contexts[r]));
  return SKW_OK;
}

void skw_runners_release(skw_runners *runners) {
  for (size_t r = 0; runners->count > 1 && r < runners->count; r++)
    skw_context_destroy(runners->contexts[r]);
  skw_release(runners->contexts);
  *runners = (skw_runners){0};
}

typedef struct sharing {
  const skw_runners *runners;
  size_t items;
  skw_runner_work *work;
  void *user;
  atomic_size_t next_runner, next_item;
} sharing;

static skw_status take_items(sharing *state, size_t runner) {
  const skw_runners *runners = state->runners;
  skw_context *context = runners->contexts[runner];
  /* The runner's own threads, and so its memory, stay on its node. */
  const skw_placement *placement = skw_context_placement(context);
  skw_binding binding;
  skw_placement_enter(placement,
                      skw_placement_node_of_thread(placement, (int)runner, (int)runners->count),
                      &binding);
  if (runners->count > 1)
    skw_recycling_begin();
  skw_status status = SKW_OK;
  for (size_t item = 0; status == SKW_OK && (item = state->next_item++) < state->items;) {
    status = skw_check_cancelled(context);
    if (status == SKW_OK)
      status = state->work(state->user, runner, item);
  }
  if (runners->count > 1)
    skw_recycling_end();
  skw_placement_leave(&binding);
  return status;
}

static skw_status join_in(void *user) {
  sharing *state = user;
  return take_items(state, state->next_runner++);
}

skw_status skw_runners_share(const skw_runners *runners, size_t items, skw_runner_work *work,
                             void *user) {
  sharing state = {runners, items, work, user, 1, 0};
  if (runners->count == 1)
    return take_items(&state, 0);
  skw_crew crew = skw_crew_begin(runners->contexts[0]);
  skw_status status = SKW_OK;
  for (size_t r = 1; status == SKW_OK && r < runners->count && r < items; r++)
    status = skw_crew_add(&crew, join_in, &state);
  return skw_crew_end(&crew, status == SKW_OK ? take_items(&state, 0) : status);
}
