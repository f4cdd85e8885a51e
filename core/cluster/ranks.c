#include "cluster/ranks.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/registry.h"

/* Larger arrays go in pieces, which also bounds the scratch memory of a reduction. */
enum { PIECE_BYTES = 16 << 20, MESSAGE_SIZE = 2048 };

struct skw_ranks {
  const skw_cluster *cluster;
  skw_rank_group *group;
  int rank, count;
  skw_ranks *all; /* which alone keeps the rest */
  const skw_context *context;
  skw_traffic traffic;
  bool failure_agreed;
};

static skw_status checked(const char *cause) {
  return cause ? skw_fail(SKW_ERROR_DEVICE, "-mpi: %s", cause) : SKW_OK;
}

static skw_status adopt(skw_ranks *created, const char *cause, skw_ranks **ranks) {
  if (cause) {
    skw_release(created);
    return checked(cause);
  }
  created->cluster->locate(created->group, &created->rank, &created->count);
  *ranks = created;
  return SKW_OK;
}

skw_status skw_ranks_join(skw_ranks **all) {
  const void *table = NULL;
  *all = NULL;
  if (skw_module_load("cluster", "mpi", SKW_CLUSTER_ABI, &table) != SKW_OK)
    return skw_fail(
        SKW_ERROR_UNSUPPORTED,
        "-mpi: %s. It needs MPI, and the package skyweft-mpi or a build with libopenmpi-dev",
        skw_last_error());
  skw_ranks *created = skw_allocate_zeroed(1, sizeof *created);
  if (!created)
    return SKW_ERROR_MEMORY;
  created->cluster = table;
  created->all = created;
  (void)gethostname(created->traffic.host, SKW_HOST_NAME_SIZE - 1);
  return adopt(created, created->cluster->join(&created->group), all);
}

void skw_ranks_watch(skw_ranks *all, const skw_context *context) {
  if (all)
    all->context = context;
}

skw_status skw_ranks_split(skw_ranks *ranks, int colour, skw_ranks **part) {
  *part = NULL;
  if (!ranks)
    return SKW_OK;
  skw_ranks *created = skw_allocate(1, sizeof *created);
  if (!created)
    return SKW_ERROR_MEMORY;
  *created = (skw_ranks){.cluster = ranks->cluster, .all = ranks->all};
  return adopt(created, ranks->cluster->split(ranks->group, colour, &created->group), part);
}

void skw_ranks_leave(skw_ranks *ranks) {
  if (ranks)
    ranks->cluster->leave(ranks->group);
  skw_release(ranks);
}

size_t skw_rank(const skw_ranks *ranks) {
  return ranks ? (size_t)ranks->rank : 0;
}

size_t skw_rank_count(const skw_ranks *ranks) {
  return ranks ? (size_t)ranks->count : 1;
}

const skw_traffic *skw_ranks_traffic(const skw_ranks *ranks) {
  return &ranks->all->traffic;
}

typedef struct waiter {
  const skw_context *context;
  double since;
  skw_status status;
} waiter;

/* A long wait sleeps, so that it leaves its core to the rank that it waits for. */
static int pause_briefly(void *user) {
  waiter *self = user;
  const double nap = fmin((skw_now() - self->since) / 20, 1e-3);
  if (nap < 2e-5)
    (void)sched_yield();
  else
    (void)usleep((useconds_t)(1e6 * nap));
  self->status = self->context ? skw_check_cancelled(self->context) : SKW_OK;
  return self->status != SKW_OK;
}

typedef enum motion { MEET, REDUCE, BROADCAST, GATHER, SEND, RECEIVE } motion;

typedef struct transfer {
  motion kind;
  int other; /* a rank, or SKW_EVERY_RANK */
  void *data;
  size_t bytes;
  skw_reduction how;
  void *gathered;
} transfer;

static size_t item_size(skw_reduction how) {
  return how == SKW_SUM_FLOATS ? sizeof(float) : sizeof(double);
}

static const char *move_piece(const skw_ranks *ranks, const transfer *wanted, void *piece,
                              size_t bytes) {
  const skw_cluster *cluster = ranks->cluster;
  switch (wanted->kind) {
  case REDUCE:
    return cluster->reduce(ranks->group, wanted->how, piece, bytes / item_size(wanted->how),
                           wanted->other);
  case BROADCAST:
    return cluster->broadcast(ranks->group, piece, bytes, wanted->other);
  case GATHER:
    return cluster->gather(ranks->group, piece, bytes, wanted->gathered);
  case SEND:
    return cluster->send(ranks->group, piece, bytes, wanted->other);
  default:
    return cluster->receive(ranks->group, piece, bytes, wanted->other);
  }
}

static skw_status move(skw_ranks *ranks, transfer wanted) {
  if (!ranks || (ranks->count == 1 && wanted.kind != GATHER))
    return SKW_OK;
  const bool pairwise = wanted.kind == SEND || wanted.kind == RECEIVE;
  waiter waiting = {ranks->all->context, skw_now(), SKW_OK};
  const char *cause = ranks->cluster->meet(ranks->group, pairwise ? wanted.other : SKW_EVERY_RANK,
                                           pause_briefly, &waiting);
  SKW_TRY(waiting.status);
  for (size_t done = 0; done < wanted.bytes && !cause; done += PIECE_BYTES) {
    const size_t left = wanted.bytes - done;
    cause = move_piece(ranks, &wanted, (char *)wanted.data + done,
                       left < PIECE_BYTES ? left : PIECE_BYTES);
  }
  ranks->all->traffic.bytes += wanted.bytes;
  ranks->all->traffic.seconds += skw_now() - waiting.since;
  return checked(cause);
}

static skw_status meet(skw_ranks *ranks) {
  return move(ranks, (transfer){.kind = MEET});
}

skw_status skw_ranks_reduce(skw_ranks *ranks, skw_reduction how, void *values, size_t count) {
  return move(ranks,
              (transfer){REDUCE, SKW_EVERY_RANK, values, count * item_size(how), .how = how});
}

skw_status skw_ranks_sum_to_first(skw_ranks *ranks, float *values, size_t count) {
  return move(ranks, (transfer){REDUCE, 0, values, count * sizeof *values, .how = SKW_SUM_FLOATS});
}

skw_status skw_ranks_broadcast(skw_ranks *ranks, void *data, size_t bytes) {
  return move(ranks, (transfer){BROADCAST, 0, data, .bytes = bytes});
}

skw_status skw_ranks_gather(skw_ranks *ranks, const void *own, size_t bytes, void **all) {
  if (!(*all = skw_allocate(skw_rank_count(ranks), bytes)))
    return SKW_ERROR_MEMORY;
  return move(ranks, (transfer){GATHER, SKW_EVERY_RANK, (void *)own, bytes, .gathered = *all});
}

skw_status skw_ranks_send(skw_ranks *ranks, size_t to, const void *data, size_t bytes) {
  return move(ranks, (transfer){SEND, (int)to, (void *)data, .bytes = bytes});
}

skw_status skw_ranks_receive(skw_ranks *ranks, size_t from, void *data, size_t bytes) {
  return move(ranks, (transfer){RECEIVE, (int)from, data, .bytes = bytes});
}

skw_status skw_ranks_await_turn(skw_ranks *ranks) {
  return skw_rank(ranks) == 0 ? SKW_OK : skw_ranks_receive(ranks, skw_rank(ranks) - 1, NULL, 0);
}

skw_status skw_ranks_end_turn(skw_ranks *ranks) {
  if (skw_rank(ranks) + 1 < skw_rank_count(ranks))
    SKW_TRY(skw_ranks_send(ranks, skw_rank(ranks) + 1, NULL, 0));
  return meet(ranks);
}

typedef struct failure {
  skw_status status;
  char message[MESSAGE_SIZE];
} failure;

static failure describe_failure(const skw_ranks *all, skw_status status, bool names_rank) {
  failure own = {.status = status};
  if (names_rank)
    (void)snprintf(own.message, MESSAGE_SIZE, "rank %d on %s: %s", all->rank, all->traffic.host,
                   skw_last_error());
  else
    (void)snprintf(own.message, MESSAGE_SIZE, "%s", skw_last_error());
  return own;
}

skw_status skw_ranks_agree(skw_ranks *all, skw_status status) {
  if (skw_rank_count(all) == 1 || status == SKW_ERROR_CANCELLED)
    return status;
  /* The largest of these give the first rank that failed, and whether any did not. */
  double verdict[2] = {status == SKW_OK ? 0 : all->count - all->rank, status == SKW_OK};
  SKW_TRY(skw_ranks_reduce(all, SKW_MAX_DOUBLES, verdict, 2));
  if (verdict[0] == 0)
    return SKW_OK;
  failure first = describe_failure(all, status, verdict[1] > 0);
  SKW_TRY(move(all,
               (transfer){BROADCAST, all->count - (int)verdict[0], &first, .bytes = sizeof first}));
  all->failure_agreed = true;
  return skw_fail(first.status, "%s", first.message);
}

void skw_ranks_abort_if_alone(skw_ranks *all, skw_status status) {
  if (status == SKW_OK || skw_rank_count(all) == 1 || all->failure_agreed)
    return;
  /* The launcher interrupts every rank when one has failed, and that one's message is the news. */
  const failure own = describe_failure(all, status, true);
  all->cluster->abort(all->group, status == SKW_ERROR_CANCELLED ? NULL : own.message);
}
