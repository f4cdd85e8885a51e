/* Some of the processes of a job, and the messages among them.
 *
 * NULL stands for this process alone, for which every call does what little there is to do. All the
 * ranks of a group must make the same calls in the same order; a send must meet its receive.
 */
#ifndef SKW_CLUSTER_RANKS_H
#define SKW_CLUSTER_RANKS_H

#include "runtime/context.h"
#include "skyweft/cluster.h"

typedef struct skw_ranks skw_ranks;

enum { SKW_HOST_NAME_SIZE = 64 };

/* What this process has done in all its groups. */
typedef struct skw_traffic {
  char host[SKW_HOST_NAME_SIZE];
  uint64_t bytes; /* of the arrays that it has sent, received or reduced */
  double seconds; /* spent on them, waiting included */
} skw_traffic;

/* Loads the MPI module, and joins the ranks that were started together. */
skw_status skw_ranks_join(skw_ranks **all);
/* From now on, cancelling the context ends any wait. */
void skw_ranks_watch(skw_ranks *all, const skw_context *context);
/* The ranks that give the same colour, or SKW_SAME_HOST. Leave it before the whole. */
skw_status skw_ranks_split(skw_ranks *ranks, int colour, skw_ranks **part);
void skw_ranks_leave(skw_ranks *ranks);

size_t skw_rank(const skw_ranks *ranks);
size_t skw_rank_count(const skw_ranks *ranks);
const skw_traffic *skw_ranks_traffic(const skw_ranks *ranks);

/* Every rank gets the result; or only rank 0, which leaves the others' values undefined. */
skw_status skw_ranks_reduce(skw_ranks *ranks, skw_reduction how, void *values, size_t count);
skw_status skw_ranks_sum_to_first(skw_ranks *ranks, float *values, size_t count);
/* From rank 0. */
skw_status skw_ranks_broadcast(skw_ranks *ranks, void *data, size_t bytes);
/* A new array, for skw_release, of every rank's item. */
skw_status skw_ranks_gather(skw_ranks *ranks, const void *own, size_t bytes, void **all);
skw_status skw_ranks_send(skw_ranks *ranks, size_t to, const void *data, size_t bytes);
skw_status skw_ranks_receive(skw_ranks *ranks, size_t from, void *data, size_t bytes);

/* The ranks do something one after another, between these two calls. The second returns when the
 * last has finished. */
skw_status skw_ranks_await_turn(skw_ranks *ranks);
skw_status skw_ranks_end_turn(skw_ranks *ranks);

/* Every rank gives its status, and gets that of the first that failed, with its message. */
skw_status skw_ranks_agree(skw_ranks *all, skw_status status);
/* A failure that was not agreed would leave the other ranks waiting for ever. This then does not
 * return: it ends them all, with the message. */
void skw_ranks_abort_if_alone(skw_ranks *all, skw_status status);

#endif
