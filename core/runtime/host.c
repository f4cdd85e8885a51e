#include "runtime/host.h"

#include <dirent.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/error.h"

static skw_isa widest_isa(void) {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return SKW_ISA_PORTABLE;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    return SKW_ISA_AVX512;
  return SKW_ISA_AVX2;
#else
  return SKW_ISA_PORTABLE;
#endif
}

skw_status skw_host_isa(skw_isa *isa) {
  static const char *const names[] = {"portable", "avx2", "avx512"};
  const char *forced = getenv("SKYWEFT_ISA");
  *isa = widest_isa();
  if (!forced || !*forced)
    return SKW_OK;
  for (skw_isa named = SKW_ISA_PORTABLE; named <= SKW_ISA_AVX512; named++) {
    if (strcasecmp(forced, names[named]) != 0)
      continue;
    if (named > *isa)
      return skw_fail(SKW_ERROR_UNSUPPORTED, "SKYWEFT_ISA=%s: this processor goes only up to %s",
                      forced, names[*isa]);
    *isa = named;
    return SKW_OK;
  }
  return skw_fail(SKW_ERROR_ARGUMENT, "SKYWEFT_ISA=%s: expected portable, avx2 or avx512", forced);
}

static FILE *open_in(const char *folder, const char *name) {
  char path[PATH_MAX];
  const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
  return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

enum { LINE = 128 };

/* The line is empty if the file cannot be read. */
static void read_line(const char *folder, const char *name, char line[LINE]) {
  FILE *file = open_in(folder, name);
  if (!file || !fgets(line, LINE, file))
    line[0] = 0;
  if (file)
    (void)fclose(file);
}

/* A file's positive number, divided by its second if it has one. Anything else means no limit. */
static double read_limit(const char *folder, const char *name) {
  char line[LINE], *rest = NULL;
  read_line(folder, name, line);
  const double first = strtod(line, &rest), second = strtod(rest, NULL);
  if (first <= 0)
    return INFINITY;
  return second > 0 ? first / second : first;
}

static double memory_limit(const char *folder) {
  return fmin(fmin(read_limit(folder, "memory.max"), read_limit(folder, "memory.high")),
              read_limit(folder, "memory.limit_in_bytes"));
}

static double cpu_limit(const char *folder) {
  /* Without the files of version 1 the quotient is NaN, which fmin ignores. */
  return fmin(read_limit(folder, "cpu.max"),
              read_limit(folder, "cpu.cfs_quota_us") / read_limit(folder, "cpu.cfs_period_us"));
}

/* A limit may be set on any ancestor, and in a container only the topmost folder exists. */
static double limit_along(const char *root, const char *controllers, const char *group,
                          double (*limit_of)(const char *folder)) {
  char folder[PATH_MAX];
  const int top = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controllers);
  if (top >= (int)sizeof folder)
    return INFINITY;
  (void)snprintf(folder + top, sizeof folder - top, "%s", group);
  double limit = limit_of(folder);
  for (char *slash = NULL; (slash = strrchr(folder + top, '/'));) {
    *slash = 0;
    limit = fmin(limit, limit_of(folder));
  }
  return limit;
}

static double cgroup_limit(const char *root, const char *controller,
                           double (*limit_of)(const char *folder)) {
  FILE *file = open_in(root, "proc/self/cgroup");
  if (!file)
    return INFINITY;
  double limit = INFINITY;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, file)) { /* number:controllers:path */
    char *rest = line;
    (void)strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
    if (group && (!*controllers || strstr(controllers, controller)))
      limit = fmin(limit, limit_along(root, controllers, group, limit_of));
  }
  (void)fclose(file);
  return limit;
}

uint64_t skw_host_memory(const char *root) {
  const double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return (uint64_t)fmin(physical, cgroup_limit(root, "memory", memory_limit));
}

static double soft_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
             ? (double)limit.rlim_cur
             : INFINITY;
}

/* Those limits count what is mapped, whether or not it is used: stacks, the libraries of plugins,
 * and the slack round large blocks. */
double skw_host_address_room(int threads) {
  const double all = soft_limit(RLIMIT_AS), data = soft_limit(RLIMIT_DATA);
  if (isinf(all) && isinf(data))
    return INFINITY;
  /* Or each thread would set aside 64 MB for a heap of its own. */
  if (!isinf(all))
    (void)mallopt(M_ARENA_MAX, 1);
  char line[LINE], *rest = line;
  read_line("/proc/self", "statm", line);
  double mapped[6];
  for (int i = 0; i < 6; i++)
    mapped[i] = strtod(rest, &rest) * (double)sysconf(_SC_PAGESIZE);
  const double stack = isinf(soft_limit(RLIMIT_STACK)) ? 0x1p21 : soft_limit(RLIMIT_STACK);
  return fmax(0.8 * (fmin(all - mapped[0], data - mapped[5]) - threads * stack), 1);
}

int skw_host_threads(const char *root) {
  return (int)fmin(omp_get_max_threads(), ceil(cgroup_limit(root, "cpu", cpu_limit)));
}

bool skw_host_has_numa(const char *root) {
  char nodes[LINE];
  read_line(root, "sys/devices/system/node/online", nodes);
  return strpbrk(nodes, ",-") != NULL;
}

static bool folder_has(const char *root, const char *name, const char *prefix) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", root, name);
  DIR *folder = opendir(path);
  if (!folder)
    return false;
  bool found = false;
  for (const struct dirent *entry = NULL; !found && (entry = readdir(folder));)
    found = strncmp(entry->d_name, prefix, strlen(prefix)) == 0;
  (void)closedir(folder);
  return found;
}

bool skw_host_has_gpu(const char *root) {
  /* NVIDIA's files in /dev may appear only at first use; its folder in /proc is there before. */
  static const char *const signs[][2] = {{"proc/driver", "nvidia"},
                                         {"dev", "nvidia"},
                                         {"dev", "nvhost"},
                                         {"dev", "kfd"},
                                         {"dev", "dxg"},
                                         {"dev", "mali"},
                                         {"dev/dri", "renderD"}};
  for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
    if (folder_has(root, signs[i][0], signs[i][1]))
      return true;
  return false;
}
