#include "products/queue.h"

#include "runtime/crew.h"

typedef struct entry {
  struct entry *next;
  skw_delivery delivery;
  size_t bytes; /* 0 if it is lent: its runner then waits, and releases it */
  float *copy;
  enum { WAITING, IN_USE, DONE } state;
} entry;

typedef struct lane {
  entry *first, *last;
  bool closed;
} lane;

struct skw_queue {
  skw_monitor monitor;
  size_t room, groups;
  bool abandoned; /* a lender has given up, so nothing more may be taken */
  lane lanes[];
};

skw_status skw_queue_create(size_t groups, size_t bytes, skw_queue **queue) {
  *queue = skw_allocate_zeroed(1, sizeof **queue + groups * sizeof(lane));
  if (!*queue)
    return SKW_ERROR_MEMORY;
  **queue = (skw_queue){SKW_MONITOR_INIT, bytes, groups, false};
  return SKW_OK;
}

static void release_entry(entry *spent) {
  skw_release(spent->copy);
  skw_release(spent);
}

void skw_queue_destroy(skw_queue *queue) {
  for (size_t g = 0; queue && g < queue->groups; g++)
    for (entry *left = queue->lanes[g].first, *next = NULL; left; left = next) {
      next = left->next;
      release_entry(left);
    }
  skw_release(queue);
}

static bool reserve(skw_queue *queue, size_t bytes) {
  skw_monitor_enter(&queue->monitor);
  const bool fits = bytes <= queue->room;
  queue->room -= fits ? bytes : 0;
  skw_monitor_leave(&queue->monitor, false);
  return fits;
}

/* Even a cancelled runner must wait while the collector reads its pixels. */
static skw_status await_return(skw_queue *queue, skw_context *context, entry *lent) {
  skw_status status = SKW_OK;
  skw_monitor_enter(&queue->monitor);
  while (lent->state != DONE && status == SKW_OK)
    status = skw_monitor_wait(&queue->monitor, context);
  while (lent->state == IN_USE)
    (void)pthread_cond_wait(&queue->monitor.changed, &queue->monitor.lock);
  const bool done = lent->state == DONE;
  queue->abandoned |= !done;
  skw_monitor_leave(&queue->monitor, false);
  if (done)
    release_entry(lent);
  return status;
}

skw_status skw_queue_put(skw_queue *queue, skw_context *context, size_t group,
                         const skw_delivery *delivery) {
  const size_t bytes = sizeof(entry) + delivery->count * sizeof(float);
  const bool copied = !delivery->lent && reserve(queue, bytes);
  entry *added = skw_allocate(1, sizeof *added);
  if (!added)
    return SKW_ERROR_MEMORY;
  *added = (entry){.delivery = *delivery, .bytes = copied ? bytes : 0};
  added->delivery.plane.response = NULL;
  if (copied) {
    added->copy = skw_allocate(delivery->count, sizeof(float));
    if (!added->copy) {
      release_entry(added);
      return SKW_ERROR_MEMORY;
    }
    skw_pixel_source_copy(&delivery->pixels, delivery->count, skw_context_threads(context),
                          added->copy);
    added->delivery.pixels = (skw_pixel_source){.values = added->copy};
  }
  skw_monitor_enter(&queue->monitor);
  lane *own = &queue->lanes[group];
  *(own->first ? &own->last->next : &own->first) = added;
  own->last = added;
  skw_monitor_leave(&queue->monitor, true);
  return copied ? SKW_OK : await_return(queue, context, added);
}

void skw_queue_close(skw_queue *queue, size_t group) {
  skw_monitor_enter(&queue->monitor);
  queue->lanes[group].closed = true;
  skw_monitor_leave(&queue->monitor, true);
}

/* Leaves `next` NULL once the lane is closed and empty. */
static skw_status await_next(skw_queue *queue, skw_context *context, lane *own, entry **next) {
  skw_status status = SKW_OK;
  skw_monitor_enter(&queue->monitor);
  while (status == SKW_OK && (queue->abandoned || (!own->first && !own->closed)))
    status = skw_monitor_wait(&queue->monitor, context);
  *next = status == SKW_OK ? own->first : NULL;
  if (*next) {
    own->first = (*next)->next;
    (*next)->state = IN_USE;
  }
  skw_monitor_leave(&queue->monitor, false);
  return status;
}

skw_status skw_queue_drain(skw_queue *queue, skw_context *context, size_t group,
                           skw_status (*take)(void *user, const skw_delivery *), void *user) {
  for (;;) {
    entry *next = NULL;
    SKW_TRY(await_next(queue, context, &queue->lanes[group], &next));
    if (!next)
      return SKW_OK;
    const skw_status status = take(user, &next->delivery);
    const size_t bytes = next->bytes;
    if (bytes > 0)
      release_entry(next);
    skw_monitor_enter(&queue->monitor);
    queue->room += bytes;
    if (bytes == 0)
      next->state = DONE;
    skw_monitor_leave(&queue->monitor, bytes == 0);
    SKW_TRY(status);
  }
}
