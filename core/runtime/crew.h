/* Threads that work side by side, sleep while they wait, and all stop at the first failure. */
#ifndef SKW_RUNTIME_CREW_H
#define SKW_RUNTIME_CREW_H

#include <pthread.h>
#include <stdatomic.h>

#include "runtime/context.h"

/* The first failure in a context's crews. While it stands, skw_check_cancelled fails. */
typedef struct skw_halt {
  _Atomic skw_status status;
  atomic_int crews;
  char message[2048];
} skw_halt;

skw_halt *skw_context_halt(const skw_context *context);

typedef struct skw_crew {
  skw_context *context;
  struct skw_crew_member *members;
} skw_crew;

/* A member may begin a crew of its own. */
skw_crew skw_crew_begin(skw_context *context);
skw_status skw_crew_add(skw_crew *crew, skw_status (*work)(void *user), void *user);
/* Takes the status of the caller's own part, and waits for the members. The outermost crew returns
 * the first failure of all, with its message. */
skw_status skw_crew_end(skw_crew *crew, skw_status own);

/* A lock, and a place to sleep until what it guards has changed. */
typedef struct skw_monitor {
  pthread_mutex_t lock;
  pthread_cond_t changed;
} skw_monitor;

#define SKW_MONITOR_INIT                                                                           \
  { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

void skw_monitor_enter(skw_monitor *monitor);
/* Wakes the sleepers if `changed`. */
void skw_monitor_leave(skw_monitor *monitor, bool changed);
/* Between those two, in a loop on the condition. Fails once the context is cancelled. */
skw_status skw_monitor_wait(skw_monitor *monitor, const skw_context *context);

#endif
