#include "runtime/context.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/crew.h"
#include "runtime/host.h"
#include "runtime/placement.h"
#include "runtime/plain_locale.h"
#include "runtime/settings.h"
#include "runtime/sized.h"
#include "runtime/spans.h"

struct skw_context {
  skw_services services; /* first, for skw_context_of */
  size_t memory_budget, grid_budget;
  void *pool;
  skw_context *root; /* itself, unless it is a fork; only the root's other fields are used */

  skw_context_options options; /* only the callbacks stay valid */
  skw_settings settings;
  atomic_bool cancelled;
  skw_halt halt;
  pthread_mutex_t callback_lock;
  skw_spans *spans;
  skw_placement *placement;
  const skw_context_parts *parts;
};

const char *skw_version(void) {
  return SKW_VERSION;
}

const skw_services *skw_context_services(const skw_context *context) {
  return &context->services;
}

skw_context *skw_context_of(const skw_services *services) {
  return (skw_context *)services;
}

int skw_context_threads(const skw_context *context) {
  return context->services.threads;
}

void skw_set_grid_budget(skw_context *context, size_t bytes) {
  context->grid_budget = bytes;
}

size_t skw_grid_budget(const skw_context *context) {
  return context->grid_budget ? context->grid_budget : context->memory_budget;
}

size_t skw_memory_budget(const skw_context *context) {
  return context->memory_budget;
}

const skw_settings *skw_context_settings(const skw_context *context) {
  return &context->root->settings;
}

skw_spans *skw_context_spans(const skw_context *context) {
  return context->root->spans;
}

skw_placement *skw_context_placement(const skw_context *context) {
  return context->root->placement;
}

struct skw_pool *skw_context_pool(const skw_context *context) {
  return context->pool;
}

skw_halt *skw_context_halt(const skw_context *context) {
  return &context->root->halt;
}

static void log_list(skw_context *context, skw_log_level level, const char *format,
                     va_list arguments) {
  context = context->root;
  if (!context->options.log)
    return;
  char message[4096];
  (void)vsnprintf(message, sizeof message, format, arguments);
  (void)pthread_mutex_lock(&context->callback_lock);
  context->options.log(context->options.user, level, message);
  (void)pthread_mutex_unlock(&context->callback_lock);
}

void skw_log(skw_context *context, skw_log_level level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  log_list(context, level, format, arguments);
  va_end(arguments);
}

void skw_progress(skw_context *context, const char *stage, double done, double total) {
  context = context->root;
  if (!context->options.progress)
    return;
  (void)pthread_mutex_lock(&context->callback_lock);
  context->options.progress(context->options.user, stage, done, total);
  (void)pthread_mutex_unlock(&context->callback_lock);
}

void skw_context_cancel(skw_context *context) {
  atomic_store(&context->cancelled, true);
}

void skw_context_resume(skw_context *context) {
  atomic_store(&context->cancelled, false);
}

skw_status skw_check_cancelled(const skw_context *context) {
  const skw_context *root = context->root;
  if (atomic_load_explicit(&root->cancelled, memory_order_relaxed) ||
      atomic_load_explicit(&root->halt.status, memory_order_relaxed) != SKW_OK)
    return skw_fail(SKW_ERROR_CANCELLED, "interrupted");
  return SKW_OK;
}

static void serve_log(const skw_services *services, skw_log_level level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  log_list(skw_context_of(services), level, format, arguments);
  va_end(arguments);
}

static void serve_span_begin(const skw_services *services, const char *name) {
  skw_span_begin(skw_context_of(services), name);
}

static void serve_span_end(const skw_services *services) {
  skw_span_end(skw_context_of(services));
}

static void serve_count(const skw_services *services, const char *name, double total) {
  skw_spans_count(skw_context_spans(skw_context_of(services)), name, total);
}

static skw_status serve_check_cancelled(const skw_services *services) {
  return skw_check_cancelled(skw_context_of(services));
}

/* Reading, computing and writing may each have threads. */
enum { STAGES = 3 };

static size_t budget_among(const skw_context *context, size_t processes) {
  const skw_settings *settings = &context->settings;
  const double share = (double)skw_host_memory("") * settings->memory_percent / 100;
  const size_t budget = (size_t)fmin(share / (double)processes,
                                     skw_host_address_room(STAGES * context->services.threads - 2));
  return settings->memory_bytes && settings->memory_bytes < budget ? settings->memory_bytes
                                                                   : budget;
}

void skw_context_narrow(skw_context *context, size_t part, size_t parts, size_t processes) {
  context->memory_budget = budget_among(context, processes);
  if (!context->settings.threads && !getenv("OMP_NUM_THREADS")) {
    const size_t threads = (size_t)context->services.threads;
    const size_t own = (part + 1) * threads / parts - part * threads / parts;
    context->services.threads = own > 0 ? (int)own : 1;
  }
  skw_placement_narrow(context->placement, part, parts);
  skw_placement_spread(context->placement, context->services.threads);
}

static skw_status set_up(skw_context *context, const skw_context_options *options) {
  const skw_settings *settings = &context->settings;
  if (options)
    SKW_TRY(skw_copy_sized("skw_context_options", options, &context->options, sizeof *options));
  SKW_TRY(skw_settings_resolve(&context->options, &context->settings));
  context->services = (skw_services){
      .struct_size = sizeof(skw_services),
      .threads = settings->threads ? settings->threads : skw_host_threads(""),
      .fail = skw_fail,
      .log = serve_log,
      .span_begin = serve_span_begin,
      .span_end = serve_span_end,
      .allocate = skw_allocate,
      .release = skw_release,
      .tiling_create = context->parts->tiling_create,
      .tiling_destroy = context->parts->tiling_destroy,
      .check_cancelled = serve_check_cancelled,
      .count = serve_count,
      .double_tiling_create = context->parts->double_tiling_create,
      .double_tiling_destroy = context->parts->double_tiling_destroy,
  };
  SKW_TRY(skw_host_isa(&context->services.isa));
  context->memory_budget = budget_among(context, 1);
  SKW_TRY(skw_placement_create(settings->topology, &context->placement));
  skw_placement_spread(context->placement, context->services.threads);
  return skw_spans_create(context->options.trace, &context->spans);
}

skw_status skw_context_make(const skw_context_options *options, const skw_context_parts *parts,
                            skw_context **context) {
  *context = NULL; /* until it is whole, since another thread may be waiting to cancel it */
  skw_context *created = skw_allocate_zeroed(1, sizeof *created);
  if (!created)
    return SKW_ERROR_MEMORY;
  (void)pthread_mutex_init(&created->callback_lock, NULL);
  created->root = created;
  created->parts = parts;
  created->pool = skw_allocate_zeroed(1, parts->pool_bytes);
  locale_t before = skw_plain_locale_enter();
  const skw_status status = created->pool ? set_up(created, options) : SKW_ERROR_MEMORY;
  skw_plain_locale_leave(before);
  if (status == SKW_OK)
    *context = created;
  else
    skw_context_destroy(created);
  return status;
}

skw_status skw_context_fork(skw_context *parent, int threads, skw_context **child) {
  skw_context *forked = *child = skw_allocate_zeroed(1, sizeof *forked);
  if (!forked)
    return SKW_ERROR_MEMORY;
  forked->root = parent->root;
  forked->services = parent->services;
  forked->services.threads = threads;
  forked->memory_budget = parent->memory_budget;
  forked->pool = skw_allocate_zeroed(1, parent->root->parts->pool_bytes);
  return forked->pool ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_status skw_context_finish(skw_context *context) {
  return skw_spans_close_trace(context->spans);
}

void skw_context_destroy(skw_context *context) {
  if (!context)
    return;
  if (context->pool)
    context->root->parts->close_pool(context->pool);
  skw_release(context->pool);
  if (context == context->root) {
    skw_placement_destroy(context->placement);
    skw_spans_destroy(context->spans);
    (void)pthread_mutex_destroy(&context->callback_lock);
  }
  skw_release(context);
}
