#include "vis/warming.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of each file. The limit is for columns that the job will never read. */
enum { PIECE = 2 << 20, MOST_BYTES = 32 << 20 };

/* A mapping waits for the disk as a read does, but copies nothing. */
static void fetch(DIR *folder, const char *name, off_t offset) {
  const int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return;
  void *piece = mmap(NULL, PIECE, PROT_READ, MAP_SHARED | MAP_POPULATE, file, offset);
  if (piece != MAP_FAILED)
    (void)munmap(piece, PIECE);
  close(file);
}

static void *warm(void *user) {
  skw_warming *warming = user;
  DIR *folder = opendir(warming->folder);
  if (!folder)
    return NULL;
  for (off_t offset = 0; offset < MOST_BYTES; offset += PIECE, rewinddir(folder))
    /* Not table.lock: closing that would release the process's locks on the set. */
    for (const struct dirent *entry = NULL; !warming->ends && (entry = readdir(folder));)
      if (fnmatch("table.f*", entry->d_name, 0) == 0)
        fetch(folder, entry->d_name, offset);
  (void)closedir(folder);
  return NULL;
}

void skw_warming_begin(skw_warming *warming, const char *folder) {
  *warming = (skw_warming){.folder = folder};
  warming->began = pthread_create(&warming->thread, NULL, warm, warming) == 0;
}

void skw_warming_end(skw_warming *warming) {
  warming->ends = true;
  if (warming->began)
    (void)pthread_join(warming->thread, NULL);
}
