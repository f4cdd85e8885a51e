/* Compiled programs on disk. Some drivers crash on a damaged binary, so each has a checksum. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opencl.h"

enum { LARGEST_BINARY = 1 << 30 };

typedef struct cache_header {
  uint64_t size, checksum;
} cache_header;

uint64_t opencl_hash(uint64_t hash, const void *data, size_t size) {
  hash = hash ? hash : 0xcbf29ce484222325U;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
  return hash;
}

static bool cache_path(uint64_t key, const char *suffix, char path[PATH_MAX]) {
  const char *xdg = getenv("XDG_CACHE_HOME"), *folder = xdg && *xdg ? xdg : getenv("HOME");
  return folder && *folder &&
         snprintf(path, PATH_MAX, "%s%s/skyweft/opencl-%016llx%s", folder,
                  folder == xdg ? "" : "/.cache", (unsigned long long)key, suffix) < PATH_MAX;
}

unsigned char *opencl_cache_read(const skw_services *services, uint64_t key, size_t *size) {
  char path[PATH_MAX];
  FILE *file = cache_path(key, ".bin", path) ? fopen(path, "rb") : NULL;
  if (!file)
    return NULL;
  cache_header header = {0};
  unsigned char *binary = NULL;
  if (fread(&header, sizeof header, 1, file) == 1 && header.size <= LARGEST_BINARY)
    binary = services->allocate(header.size, 1);
  if (binary && (fread(binary, 1, header.size, file) != header.size ||
                 opencl_hash(key, binary, header.size) != header.checksum)) {
    services->release(binary);
    binary = NULL;
  }
  (void)fclose(file);
  *size = header.size;
  return binary;
}

static void make_folders_above(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    (void)mkdir(path, 0700);
    *slash = '/';
  }
}

/* The file is renamed into place, as other runs may be reading or writing it. */
void opencl_cache_write(uint64_t key, const unsigned char *binary, size_t size) {
  char path[PATH_MAX], draft[PATH_MAX];
  if (!cache_path(key, ".bin", path) || !cache_path(key, ".XXXXXX", draft))
    return;
  make_folders_above(path);
  const int file = mkstemp(draft);
  if (file < 0)
    return;
  const cache_header header = {size, opencl_hash(key, binary, size)};
  const bool whole = write(file, &header, sizeof header) == sizeof header &&
                     write(file, binary, size) == (ssize_t)size;
  if (close(file) != 0 || !whole || rename(draft, path) != 0)
    (void)unlink(draft);
}
