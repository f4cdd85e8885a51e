/* The one file that calls libltdl, which is not safe from threads. */
#include "runtime/registry.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <ltdl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char installed_folder[PATH_MAX];

/* At load time, since the library's path may be relative to a directory that is left later. */
__attribute__((constructor)) static void locate_installed_folder(void) {
  Dl_info info;
  struct link_map *map = NULL;
  char path[PATH_MAX];
  if (!dladdr1(&lock, &info, (void **)&map, RTLD_DL_LINKMAP) ||
      !realpath(*map->l_name ? map->l_name : "/proc/self/exe", path))
    return;
  const int length = (int)(strrchr(path, '/') - path);
  (void)snprintf(installed_folder, sizeof installed_folder, "%.*s/skyweft", length, path);
}

/* Steps through SKYWEFT_PLUGIN_PATH, and then the installed folder. */
typedef struct search {
  const char *rest;
  bool done;
  char folder[PATH_MAX];
} search;

static void begin_search(search *walk) {
  const char *path = secure_getenv("SKYWEFT_PLUGIN_PATH");
  walk->rest = path ? path : "";
  walk->done = false;
}

static bool next_folder(search *walk) {
  walk->rest += strspn(walk->rest, ":"); /* an empty entry is not the current directory */
  const size_t length = strcspn(walk->rest, ":");
  if (length > 0) {
    (void)snprintf(walk->folder, sizeof walk->folder, "%.*s", (int)length, walk->rest);
    walk->rest += length;
    return true;
  }
  if (walk->done || !*installed_folder)
    return false;
  walk->done = true;
  memcpy(walk->folder, installed_folder, sizeof walk->folder);
  return true;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(a, b);
}

void skw_module_names_add(skw_module_names *found, const char *name, size_t length) {
  if (length >= SKW_MODULE_NAME_SIZE || found->count == SKW_MAX_MODULES)
    return;
  (void)snprintf(found->names[found->count], SKW_MODULE_NAME_SIZE, "%.*s", (int)length, name);
  for (size_t i = 0; i < found->count; i++)
    if (strcmp(found->names[i], found->names[found->count]) == 0)
      return;
  found->count++;
  qsort(found->names, found->count, sizeof *found->names, compare_names);
}

void skw_module_list(const char *kind, skw_module_names *found) {
  char prefix[SKW_MODULE_NAME_SIZE];
  const size_t skip = (size_t)snprintf(prefix, sizeof prefix, "skyweft-%s-", kind);
  found->count = 0;
  search walk;
  for (begin_search(&walk); next_folder(&walk);) {
    DIR *folder = opendir(walk.folder);
    if (!folder)
      continue;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
      const char *suffix = strrchr(entry->d_name, '.');
      if (suffix && strcmp(suffix, ".so") == 0 && strncmp(entry->d_name, prefix, skip) == 0 &&
          suffix > entry->d_name + skip)
        skw_module_names_add(found, entry->d_name + skip, (size_t)(suffix - entry->d_name) - skip);
    }
    (void)closedir(folder);
  }
}

static bool find_module(const char *kind, const char *name, char path[PATH_MAX]) {
  search walk;
  for (begin_search(&walk); !strchr(name, '/') && next_folder(&walk);)
    if (snprintf(path, PATH_MAX, "%s/skyweft-%s-%s.so", walk.folder, kind, name) < PATH_MAX &&
        access(path, F_OK) == 0)
      return true;
  return false;
}

/* libltdl says "file not found" whatever went wrong. The system's loader knows the cause. */
static skw_status explain_failure(const char *path) {
  const char *cause = lt_dlerror();
  void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (handle)
    (void)dlclose(handle);
  else
    cause = dlerror();
  return skw_fail(SKW_ERROR_UNSUPPORTED, "cannot load %s: %s", path, cause);
}

static skw_status open_module(const char *path, const char *symbol, const void **table) {
  static bool started;
  if (!started && lt_dlinit() != 0)
    return skw_fail(SKW_ERROR_UNSUPPORTED, "cannot start libltdl: %s", lt_dlerror());
  started = true;
  lt_dlhandle module = lt_dlopen(path);
  if (!module)
    return explain_failure(path);
  *table = lt_dlsym(module, symbol);
  if (!*table)
    return skw_fail(SKW_ERROR_UNSUPPORTED, "%s does not export %s", path, symbol);
  return SKW_OK;
}

skw_status skw_module_load(const char *kind, const char *name, uint32_t abi, const void **table) {
  char path[PATH_MAX], symbol[SKW_MODULE_NAME_SIZE];
  if (!find_module(kind, name, path))
    return skw_fail(SKW_ERROR_UNSUPPORTED,
                    "the %s plugin '%s' is not installed: skyweft-%s-%s.so is neither in %s nor "
                    "in SKYWEFT_PLUGIN_PATH",
                    kind, name, kind, name, installed_folder);
  (void)snprintf(symbol, sizeof symbol, "skyweft_%s", kind);
  const void *found = NULL;
  (void)pthread_mutex_lock(&lock);
  const skw_status status = open_module(path, symbol, &found);
  (void)pthread_mutex_unlock(&lock);
  if (!found)
    return status;
  if (*(const uint32_t *)found != abi)
    return skw_fail(SKW_ERROR_UNSUPPORTED,
                    "%s was built for ABI version %u, and this skyweft needs version %u: rebuild "
                    "it against the installed headers",
                    path, *(const uint32_t *)found, abi);
  *table = found;
  return SKW_OK;
}
