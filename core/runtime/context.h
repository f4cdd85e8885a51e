/* What the core gets from a context: services, log, progress, timers and the memory budget. */
#ifndef SKW_RUNTIME_CONTEXT_H
#define SKW_RUNTIME_CONTEXT_H

#include <stdbool.h>

#include "runtime/error.h"
#include "runtime/memory.h"
#include "skyweft/context.h"

/* What a context holds or offers for the layers above this one. */
struct skw_pool;
typedef struct skw_context_parts {
  skw_status (*tiling_create)(const skw_services *, const skw_tiling_request *, skw_tiling **);
  void (*tiling_destroy)(skw_tiling *tiling);
  skw_status (*double_tiling_create)(const skw_services *, const skw_tiling_request *,
                                     skw_tiling **);
  void (*double_tiling_destroy)(skw_tiling *tiling);
  size_t pool_bytes; /* it starts as zeros */
  void (*close_pool)(struct skw_pool *pool);
} skw_context_parts;

/* As skw_context_create. The parts must outlive it. */
skw_status skw_context_make(const skw_context_options *options, const skw_context_parts *parts,
                            skw_context **context);
/* For a thread that works beside others: its own threads and devices, with the parent's settings,
 * log, timers and cancelling. Destroy it before the parent, even after a failure. */
skw_status skw_context_fork(skw_context *parent, int threads, skw_context **child);
struct skw_pool *skw_context_pool(const skw_context *context);

const skw_services *skw_context_services(const skw_context *context);
/* The context that a table of services came from. */
skw_context *skw_context_of(const skw_services *services);
int skw_context_threads(const skw_context *context);

/* For one of several processes on the host: takes a part of the CPU mask that `parts` of them have
 * in common, and its share of the memory. What -j and -abs-mem say is for each process. */
void skw_context_narrow(skw_context *context, size_t part, size_t parts, size_t processes);

/* The host memory, in bytes, that the whole job should stay under. */
size_t skw_memory_budget(const skw_context *context);
/* The part of it for one padded grid. Setting zero lifts the limit. */
size_t skw_grid_budget(const skw_context *context);
void skw_set_grid_budget(skw_context *context, size_t bytes);

/* All of these may be called from any thread. */
void skw_log(skw_context *context, skw_log_level level, const char *format, ...) SKW_PRINTF(3, 4);
void skw_progress(skw_context *context, const char *stage, double done, double total);
/* SKW_ERROR_CANCELLED, with a message, once skw_context_cancel has been called. Cheap. */
skw_status skw_check_cancelled(const skw_context *context);

/* Evaluates a call that returns a status, as a stage that is announced and timed. */
#define SKW_TIMED(context, stage, call)                                                            \
  (skw_begin_stage(context, stage), skw_end_stage(context, call))
void skw_begin_stage(skw_context *context, const char *stage);
skw_status skw_end_stage(skw_context *context, skw_status status);

/* Nested timers. `name` must be a string literal. End a span on the thread that began it. */
void skw_span_begin(skw_context *context, const char *name);
void skw_span_end(skw_context *context);

typedef struct skw_span_total {
  const char *name;
  int depth; /* 0 for a stage: a span that is inside no other */
  size_t calls;
  double seconds;
} skw_span_total;

/* The tree of finished spans down to `max_depth`, each parent before its children, in order of
 * first use. Returns how many were written. A max_depth of 0 gives the time by stage. */
size_t skw_span_totals(skw_context *context, int max_depth, skw_span_total *totals,
                       size_t capacity);
/* Logs the whole tree at SKW_LOG_VERBOSE. */
void skw_log_spans(skw_context *context);

/* Seconds on a monotonic clock. */
double skw_now(void);

#endif
