/* Ties threads to NUMA nodes, inside the process's CPU mask.
 *
 * Memory goes to the node of the thread that first writes it, so this places buffers too. Threads
 * are never tied to single cores: the kernel must stay free to keep several processes apart. A NULL
 * placement is a machine with one node, where there is nothing to do.
 */
#ifndef SKW_RUNTIME_PLACEMENT_H
#define SKW_RUNTIME_PLACEMENT_H

#include <sched.h>

#include "runtime/context.h"

typedef struct skw_placement skw_placement;

/* `topology` is NULL, or an hwloc XML file that stands for the machine; then nothing is bound. */
skw_status skw_placement_create(const char *topology, skw_placement **placement);
/* Gives OpenMP's threads their old mask back. */
void skw_placement_destroy(skw_placement *placement);
skw_placement *skw_context_placement(const skw_context *context);

/* The CPUs that the process may use, and a bit for each NUMA node that they are in. */
void skw_placement_mask(const skw_placement *placement, cpu_set_t *cpus);
uint64_t skw_placement_nodes(const skw_placement *placement);
/* Keeps the process to the nodes that hold one of so many equal parts of its mask. */
void skw_placement_narrow(skw_placement *placement, size_t part, size_t parts);

/* The node for one of so many threads, in proportion to each node's share of the mask; or -1. */
int skw_placement_node_of_thread(const skw_placement *placement, int thread, int threads);
/* Binds OpenMP's own threads accordingly. The calling thread is left as it is. */
void skw_placement_spread(skw_placement *placement, int threads);

/* The node that a PCI device hangs from, or -1. */
int skw_placement_node_of_device(const skw_placement *placement, const char *pci_address);
/* The CPUs of a node that are in the mask. False if there are none. */
bool skw_placement_cpus(const skw_placement *placement, int node, cpu_set_t *cpus);

typedef struct skw_binding {
  bool moved;
  cpu_set_t before;
} skw_binding;

/* Moves the calling thread to a node, if it is not -1, until skw_placement_leave. */
void skw_placement_enter(const skw_placement *placement, int node, skw_binding *binding);
void skw_placement_leave(const skw_binding *binding);

#endif
