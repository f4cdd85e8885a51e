/* The tree of timers behind skw_span_begin, and the Chrome trace. */
#ifndef SKW_RUNTIME_SPANS_H
#define SKW_RUNTIME_SPANS_H

#include "runtime/context.h"

typedef struct skw_spans skw_spans;

/* `trace_path` may be NULL. The file is created at once, so that a bad path wastes no work. */
skw_status skw_spans_create(const char *trace_path, skw_spans **spans);
skw_status skw_spans_close_trace(skw_spans *spans);
void skw_spans_destroy(skw_spans *spans);

skw_spans *skw_context_spans(const skw_context *context);

/* Does nothing without a trace. */
void skw_spans_count(skw_spans *spans, const char *name, double total);

/* A new thread adopts its creator's current span, so that its own spans nest inside that one. */
int skw_span_current(const skw_context *context);
void skw_span_adopt(skw_context *context, int span);

#endif
