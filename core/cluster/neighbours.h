/* How the ranks on one host share its cores, its memory and its GPUs. */
#ifndef SKW_CLUSTER_NEIGHBOURS_H
#define SKW_CLUSTER_NEIGHBOURS_H

#include "cluster/ranks.h"
#include "devices/pool.h"

/* A rank, and the GPUs that it would use if it were alone. */
typedef struct skw_neighbour {
  uint64_t nodes; /* a bit for each NUMA node that it runs on */
  skw_gpu_list gpus;
} skw_neighbour;

/* Gives each GPU to one rank, near it if there is one. A rank that is left without any shares one.
 * Sets `users` to 0 in the lists of those who must leave a GPU alone. */
void skw_deal_gpus(skw_neighbour *ranks, size_t count);

/* Narrows the context to this rank's part of the host. Call it before any device is opened. */
skw_status skw_share_host(skw_context *context, skw_ranks *all);

#endif
