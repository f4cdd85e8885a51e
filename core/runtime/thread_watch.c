#include "runtime/thread_watch.h"

#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A sampler that waits for a core gets one just when a worker falls idle, and so sees too few at
 * work. Since Linux 6.12, a thread that asks for short slices runs as soon as it wakes. */
static void wake_promptly(void) {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice, deadline, period;
  } wanted = {sizeof wanted, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0), .slice = 100000};
  (void)syscall(SYS_sched_setattr, 0, &wanted, 0);
}

void skw_thread_watch_begin(skw_thread_watch *watch) {
  wake_promptly();
  *watch = (skw_thread_watch){.folder = opendir("/proc/self/task")};
}

static void close_files(skw_thread_watch *watch) {
  while (watch->count > 0)
    (void)close(watch->files[--watch->count]);
}

static void open_files(skw_thread_watch *watch) {
  close_files(watch);
  rewinddir(watch->folder);
  const size_t most = sizeof watch->files / sizeof *watch->files;
  for (const struct dirent *entry = NULL;
       watch->count < most && (entry = readdir(watch->folder));) {
    const long thread = strtol(entry->d_name, NULL, 10);
    char name[32];
    (void)snprintf(name, sizeof name, "%ld/stat", thread);
    const int file = thread && thread != gettid()
                         ? openat(dirfd(watch->folder), name, O_RDONLY | O_CLOEXEC)
                         : -1;
    if (file >= 0)
      watch->files[watch->count++] = file;
  }
}

/* False if one of the threads has ended. */
static bool read_files(const skw_thread_watch *watch, skw_busy_threads *busy) {
  bool whole = true;
  *busy = (skw_busy_threads){0, 0};
  for (size_t i = 0; i < watch->count; i++) {
    char line[64] = "";
    whole &= pread(watch->files[i], line, sizeof line - 1, 0) > 0;
    busy->running += strstr(line, ") R ") != NULL;
    busy->on_disk += strstr(line, ") D ") != NULL;
  }
  return whole;
}

skw_busy_threads skw_thread_watch_count(skw_thread_watch *watch) {
  skw_busy_threads busy = {0, 0};
  struct stat facts;
  if (!watch->folder || fstat(dirfd(watch->folder), &facts) != 0)
    return busy;
  if (facts.st_nlink != watch->links || !read_files(watch, &busy)) {
    watch->links = facts.st_nlink;
    open_files(watch);
    (void)read_files(watch, &busy);
  }
  return busy;
}

void skw_thread_watch_end(skw_thread_watch *watch) {
  close_files(watch);
  if (watch->folder)
    (void)closedir(watch->folder);
}
