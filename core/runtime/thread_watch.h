/* How many of the process's other threads have work, as Linux tells it. */
#ifndef SKW_RUNTIME_THREAD_WATCH_H
#define SKW_RUNTIME_THREAD_WATCH_H

#include <dirent.h>
#include <stddef.h>

typedef struct skw_busy_threads {
  int running, on_disk; /* the first includes those that wait for a core */
} skw_busy_threads;

/* It keeps the threads' files open. A slow count would hold up the thread whose core it takes, and
 * then find the others waiting for that one. */
typedef struct skw_thread_watch {
  DIR *folder;
  size_t links, count; /* the folder's links go up and down with the threads */
  int files[256];      /* no more are counted, so as to leave the job its own */
} skw_thread_watch;

/* All on one thread, which does nothing else. */
void skw_thread_watch_begin(skw_thread_watch *watch);
skw_busy_threads skw_thread_watch_count(skw_thread_watch *watch);
void skw_thread_watch_end(skw_thread_watch *watch);

#endif
