/* The command: it loads the library itself, because OpenMP reads its settings as it is loaded. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"

int main(int argc, char **argv) {
  /* Threads that spin starve another job's. These sleep after some tens of microseconds. */
  if (!getenv("OMP_WAIT_POLICY")) {
    setenv("OMP_WAIT_POLICY", "passive", 0);
    setenv("GOMP_SPINCOUNT", "1000", 0);
  }
  void *library = dlopen(SKW_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
  __typeof__(skw_command_main) *run = NULL;
  if (library)
    *(void **)&run = dlsym(library, "skw_command_main");
  if (!run) {
    (void)fprintf(stderr, "skyweft: %s\n", dlerror());
    return EXIT_FAILURE;
  }
  return run(argc, argv);
}
