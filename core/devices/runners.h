/* Runners: threads that each take whole planes, with threads and devices of their own. */
#ifndef SKW_DEVICES_RUNNERS_H
#define SKW_DEVICES_RUNNERS_H

#include "devices/processor.h"

/* A fork of the context whose only device is the CPU. Destroy it even after a failure. */
skw_status skw_fork_on_cpu(skw_context *parent, int threads, skw_context **child);

/* How many runners suit so many items, which each take so much memory while they run. Small ones
 * get a thread each, and a large one gets them all. On GPUs each runner has one card, with a queue
 * of its own, where the backend allows. For several items it opens the context's devices. */
skw_status skw_runners_wanted(skw_context *context, size_t items, double bytes_each, size_t *count);

typedef struct skw_runners {
  size_t count;
  skw_context **contexts; /* a lone runner has the parent itself */
} skw_runners;

/* Divides the parent's threads. Each of several runners takes SKW_RECYCLED_BYTES beside its work.
 * Release them even after a failure. */
skw_status skw_runners_create(skw_context *parent, size_t count, skw_runners *runners);
void skw_runners_release(skw_runners *runners);

/* Hands out the items in order, each to the next runner that is free. The caller is runner 0. */
typedef skw_status skw_runner_work(void *user, size_t runner, size_t item);
skw_status skw_runners_share(const skw_runners *runners, size_t items, skw_runner_work *work,
                             void *user);

#endif
