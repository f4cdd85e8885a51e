#include "runtime/spans.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "runtime/thread_watch.h"

enum { SAMPLE_NANOSECONDS = 4000000 };
enum { MAX_NODES = 512, MAX_DEPTH = 32, ROOT = -1, UNRECORDED = -2 };

typedef struct node {
  skw_span_total total;
  int parent;
} node;

struct skw_spans {
  pthread_mutex_t lock;
  node nodes[MAX_NODES];
  int node_count;
  double origin;
  FILE *trace;
  char trace_path[PATH_MAX];
  pthread_t sampler;
  atomic_bool samples;
};

typedef struct open_span {
  const skw_spans *owner;
  int node;
  double start;
} open_span;

static _Thread_local open_span stack[MAX_DEPTH];
static _Thread_local int depth;

double skw_now(void) {
  struct timespec time;
  (void)clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static skw_status fail_to_write(const char *path) {
  return skw_fail(SKW_ERROR_OUTPUT, "cannot write the trace %s: %s", path, strerror(errno));
}

/* Spans show only the thread that began them, so the trace also counts all that have work. */
static void *sample_threads(void *user) {
  skw_spans *spans = user;
  skw_thread_watch watch;
  skw_thread_watch_begin(&watch);
  for (skw_busy_threads before = {-1, -1}; spans->samples;) {
    const skw_busy_threads now = skw_thread_watch_count(&watch);
    if (now.running != before.running || now.on_disk != before.on_disk) {
      (void)pthread_mutex_lock(&spans->lock);
      (void)fprintf(spans->trace,
                    ",\n{\"name\": \"threads\", \"ph\": \"C\", \"pid\": %d, \"ts\": %.0f, "
                    "\"args\": {\"running\": %d, \"on disk\": %d}}",
                    (int)getpid(), 1e6 * (skw_now() - spans->origin), now.running, now.on_disk);
      (void)pthread_mutex_unlock(&spans->lock);
    }
    before = now;
    (void)nanosleep(&(struct timespec){.tv_nsec = SAMPLE_NANOSECONDS}, NULL);
  }
  skw_thread_watch_end(&watch);
  return NULL;
}

static skw_status open_trace(skw_spans *spans, const char *path) {
  spans->trace = fopen(path, "we");
  if (!spans->trace)
    return fail_to_write(path);
  (void)snprintf(spans->trace_path, sizeof spans->trace_path, "%s", path);
  (void)fprintf(spans->trace,
                "{\"traceEvents\": [\n{\"name\": \"process_name\", \"ph\": \"M\", \"pid\": %d, "
                "\"args\": {\"name\": \"skyweft\"}}",
                (int)getpid());
  spans->samples = true;
  if (pthread_create(&spans->sampler, NULL, sample_threads, spans) != 0)
    spans->samples = false;
  return SKW_OK;
}

skw_status skw_spans_create(const char *trace_path, skw_spans **spans) {
  *spans = skw_allocate_zeroed(1, sizeof **spans);
  if (!*spans)
    return SKW_ERROR_MEMORY;
  (void)pthread_mutex_init(&(*spans)->lock, NULL);
  (*spans)->origin = skw_now();
  return trace_path ? open_trace(*spans, trace_path) : SKW_OK;
}

static bool end_trace(skw_spans *spans) {
  FILE *trace = spans->trace;
  if (!trace)
    return true;
  if (atomic_exchange(&spans->samples, false))
    (void)pthread_join(spans->sampler, NULL);
  spans->trace = NULL;
  const bool written = fputs("\n]}\n", trace) >= 0 && !ferror(trace);
  return fclose(trace) == 0 && written;
}

skw_status skw_spans_close_trace(skw_spans *spans) {
  return end_trace(spans) ? SKW_OK : fail_to_write(spans->trace_path);
}

void skw_spans_destroy(skw_spans *spans) {
  if (!spans)
    return;
  /* A failure may have returned from inside some spans. */
  while (depth > 0 && (depth > MAX_DEPTH || stack[depth - 1].owner == spans))
    depth--;
  (void)end_trace(spans);
  (void)pthread_mutex_destroy(&spans->lock);
  skw_release(spans);
}

int skw_span_current(const skw_context *context) {
  if (depth > MAX_DEPTH)
    return UNRECORDED;
  return depth > 0 && stack[depth - 1].owner == skw_context_spans(context) ? stack[depth - 1].node
                                                                           : ROOT;
}

void skw_span_adopt(skw_context *context, int span) {
  if (depth < MAX_DEPTH)
    stack[depth] = (open_span){skw_context_spans(context), span, skw_now()};
  depth++;
}

static int find_or_add(skw_spans *spans, int parent, const char *name) {
  for (int i = parent + 1; i < spans->node_count; i++)
    if (spans->nodes[i].parent == parent && strcmp(spans->nodes[i].total.name, name) == 0)
      return i;
  if (spans->node_count == MAX_NODES)
    return UNRECORDED;
  const int level = parent == ROOT ? 0 : spans->nodes[parent].total.depth + 1;
  spans->nodes[spans->node_count] = (node){{.name = name, .depth = level}, parent};
  return spans->node_count++;
}

void skw_span_begin(skw_context *context, const char *name) {
  skw_spans *spans = skw_context_spans(context);
  int span = skw_span_current(context);
  if (span != UNRECORDED) {
    (void)pthread_mutex_lock(&spans->lock);
    span = find_or_add(spans, span, name);
    (void)pthread_mutex_unlock(&spans->lock);
  }
  skw_span_adopt(context, span);
}

/* Up to its time, inclusive. */
static void begin_event(const skw_spans *spans, const char *name, char phase, double time) {
  (void)fputs(",\n{\"name\": \"", spans->trace);
  for (; *name; name++)
    (void)fputc(*name == '"' || *name == '\\' || iscntrl((unsigned char)*name) ? ' ' : *name,
                spans->trace);
  (void)fprintf(spans->trace, "\", \"ph\": \"%c\", \"pid\": %d, \"tid\": %d, \"ts\": %.0f", phase,
                (int)getpid(), (int)gettid(), 1e6 * (time - spans->origin));
}

void skw_spans_count(skw_spans *spans, const char *name, double total) {
  if (!spans->trace)
    return;
  (void)pthread_mutex_lock(&spans->lock);
  begin_event(spans, name, 'C', skw_now());
  (void)fprintf(spans->trace, ", \"id\": %d, \"args\": {\"total\": %.0f}}", (int)gettid(), total);
  (void)pthread_mutex_unlock(&spans->lock);
}

void skw_span_end(skw_context *context) {
  skw_spans *spans = skw_context_spans(context);
  const int span = skw_span_current(context);
  if (span == ROOT)
    return;
  depth--;
  if (span == UNRECORDED)
    return;
  const double start = stack[depth].start, seconds = skw_now() - start;
  (void)pthread_mutex_lock(&spans->lock);
  skw_span_total *total = &spans->nodes[span].total;
  total->calls++;
  total->seconds += seconds;
  if (spans->trace) {
    begin_event(spans, total->name, 'X', start);
    (void)fprintf(spans->trace, ", \"dur\": %.0f}", 1e6 * seconds);
  }
  (void)pthread_mutex_unlock(&spans->lock);
}

void skw_begin_stage(skw_context *context, const char *stage) {
  skw_progress(context, stage, 0, 0);
  skw_span_begin(context, stage);
}

skw_status skw_end_stage(skw_context *context, skw_status status) {
  skw_span_end(context);
  return status;
}

/* The first child of `parent` that comes after node `after`, or ROOT. */
static int next_child(const skw_spans *spans, int parent, int after) {
  for (int i = after + 1; i < spans->node_count; i++)
    if (spans->nodes[i].parent == parent)
      return i;
  return ROOT;
}

static int next_in_tree(const skw_spans *spans, int span) {
  int next = next_child(spans, span, span);
  for (; next == ROOT && span != ROOT; span = spans->nodes[span].parent)
    next = next_child(spans, spans->nodes[span].parent, span);
  return next;
}

size_t skw_span_totals(skw_context *context, int max_depth, skw_span_total *totals,
                       size_t capacity) {
  skw_spans *spans = skw_context_spans(context);
  size_t count = 0;
  (void)pthread_mutex_lock(&spans->lock);
  for (int span = next_in_tree(spans, ROOT); span != ROOT && count < capacity;
       span = next_in_tree(spans, span))
    if (spans->nodes[span].total.depth <= max_depth)
      totals[count++] = spans->nodes[span].total;
  (void)pthread_mutex_unlock(&spans->lock);
  return count;
}

void skw_log_spans(skw_context *context) {
  skw_span_total totals[MAX_NODES];
  const size_t count = skw_span_totals(context, MAX_DEPTH, totals, MAX_NODES);
  for (size_t i = 0; i < count; i++)
    skw_log(context, SKW_LOG_VERBOSE, "%9.3f s %6zu x  %*s%s", totals[i].seconds, totals[i].calls,
            2 * totals[i].depth, "", totals[i].name);
}
