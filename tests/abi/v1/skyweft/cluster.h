/* The interface between the core and whatever carries messages among the processes of one job.
 *
 * The module skyweft-cluster-mpi.so exports one `const skw_cluster skyweft_cluster`. A process is a
 * rank, numbered from 0 within each group. A call returns NULL, or the cause of its failure.
 */
#ifndef SKYWEFT_CLUSTER_H
#define SKYWEFT_CLUSTER_H

#include "skyweft/services.h"

#define SKW_CLUSTER_ABI 1
#define SKW_EVERY_RANK (-1)
#define SKW_SAME_HOST (-1)

/* The module defines this for itself. */
typedef struct skw_rank_group skw_rank_group;

typedef enum skw_reduction { SKW_SUM_FLOATS, SKW_SUM_DOUBLES, SKW_MAX_DOUBLES } skw_reduction;

/* Called again and again while a rank waits. Non-zero gives up, after which only `abort` is safe.
 */
typedef int skw_pause(void *user);

typedef struct skw_cluster {
  uint32_t abi; /* SKW_CLUSTER_ABI; first, so that any version can read it */
  size_t struct_size;

  /* The group of all the ranks that were started together. */
  const char *(*join)(skw_rank_group **group);
  /* The ranks that give the same colour, or SKW_SAME_HOST, in their old order. */
  const char *(*split)(skw_rank_group *group, int colour, skw_rank_group **part);
  void (*leave)(skw_rank_group *group);
  void (*locate)(const skw_rank_group *group, int *rank, int *count);

  /* Returns once `other`, or every rank, has come to its own call. The calls after it keep a core
   * busy while they wait, so the core meets before each. */
  const char *(*meet)(skw_rank_group *group, int other, skw_pause *pause, void *user);

  /* Each moves at most a gigabyte. `reduce` leaves its result in place at `to`, or at every rank.
   */
  const char *(*reduce)(skw_rank_group *group, skw_reduction how, void *values, size_t count,
                        int to);
  const char *(*broadcast)(skw_rank_group *group, void *data, size_t bytes, int from);
  const char *(*gather)(skw_rank_group *group, const void *own, size_t bytes, void *all);
  const char *(*send)(skw_rank_group *group, const void *data, size_t bytes, int to);
  const char *(*receive)(skw_rank_group *group, void *data, size_t bytes, int from);

  /* Shows the message, unless it is NULL, and ends every rank with a non-zero status. */
  void (*abort)(skw_rank_group *group, const char *message);
} skw_cluster;

#endif
