/* Why a registered driver is missing. The loader passes over one that fails, without a word. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opencl.h"

static void add_fault(opencl_registry *registry, const char *entry, const char *fault) {
  const size_t used = strlen(registry->faults);
  (void)snprintf(registry->faults + used, sizeof registry->faults - used, "%s%.256s: %.256s",
                 used ? "; " : "", entry, fault);
}

/* The loader has opened each of these already, and a driver is not safe to close. */
static void try_library(opencl_registry *registry, const char *entry, const char *library) {
  registry->count++;
  if (!dlopen(library, RTLD_LAZY | RTLD_LOCAL))
    add_fault(registry, entry, dlerror());
}

static void try_file(opencl_registry *registry, const char *path) {
  char library[PATH_MAX] = "";
  FILE *file = fopen(path, "re");
  if (file && fgets(library, sizeof library, file))
    library[strcspn(library, "\n")] = 0;
  if (library[0])
    try_library(registry, path, library);
  else
    add_fault(registry, path, file ? "it names no library" : "it cannot be read");
  if (file)
    (void)fclose(file);
}

static const char *setting(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value && *value ? value : otherwise;
}

/* The rules are those of libOpenCL(7): the variable names a folder, an .icd file or a library. */
void opencl_read_registry(opencl_registry *registry) {
  const char *usual = setting("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const char *named = setting("OCL_ICD_VENDORS", usual), *ending = strrchr(named, '.');
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/.", named);
  if (named == usual || access(path, F_OK) == 0) {
    glob_t files = {0};
    (void)snprintf(path, sizeof path, "%s/*.icd", named);
    if (glob(path, 0, NULL, &files) == 0)
      for (size_t f = 0; f < files.gl_pathc; f++)
        try_file(registry, files.gl_pathv[f]);
    globfree(&files);
  } else if (ending && strcmp(ending, ".icd") == 0) {
    (void)snprintf(path, sizeof path, "%s/%s", usual, named);
    try_file(registry, !strchr(named, '/') && access(path, F_OK) == 0 ? path : named);
  } else {
    try_library(registry, "OCL_ICD_VENDORS", named);
  }
}
