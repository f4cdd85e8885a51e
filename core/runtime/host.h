/* What the host lets this process use. */
#ifndef SKW_RUNTIME_HOST_H
#define SKW_RUNTIME_HOST_H

#include <stdbool.h>

#include "skyweft/types.h"

/* The widest path that the processor runs, or the one that SKYWEFT_ISA names. */
skw_status skw_host_isa(skw_isa *isa);

/* `root` is put before /proc, /sys and /dev: "" for the real machine. */

/* The physical memory, or the tightest limit of the process's cgroups. */
uint64_t skw_host_memory(const char *root);
/* What ulimit -v and -d leave for a job on so many threads to use; infinite without them. */
double skw_host_address_room(int threads);
/* The CPU mask's size (or OMP_NUM_THREADS), cut down to the cgroups' CPU quota. */
int skw_host_threads(const char *root);
bool skw_host_has_numa(const char *root);
/* Whether any GPU driver shows a device file. Far cheaper than asking CUDA or OpenCL. */
bool skw_host_has_gpu(const char *root);

#endif
