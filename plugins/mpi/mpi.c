/* Messages among ranks, through MPI. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "skyweft/cluster.h"

struct skw_rank_group {
  MPI_Comm communicator;
  int rank, count;
};

enum { TAG_MEETING, TAG_DATA };

static const char *cause_of(int code) {
  static _Thread_local char cause[MPI_MAX_ERROR_STRING];
  int length = 0;
  if (code == MPI_SUCCESS)
    return NULL;
  return MPI_Error_string(code, cause, &length) == MPI_SUCCESS ? cause : "MPI failed";
}

static int has_ended(void) {
  int ended = 0;
  (void)MPI_Finalized(&ended);
  return ended;
}

static void end_mpi(void) {
  if (!has_ended())
    (void)MPI_Finalize();
}

/* MPI starts only once in a process, so it stays until the end. The program may have started it. */
static const char *start_mpi(void) {
  int started = 0, level = 0;
  if (has_ended())
    return "the program has already finalised MPI";
  (void)MPI_Initialized(&started);
  if (started)
    return NULL;
  const int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  if (code == MPI_SUCCESS)
    (void)atexit(end_mpi);
  return cause_of(code);
}

static const char *adopt(int code, MPI_Comm *communicator, skw_rank_group **group) {
  if (code != MPI_SUCCESS)
    return cause_of(code);
  *group = malloc(sizeof **group);
  if (!*group) {
    (void)MPI_Comm_free(communicator);
    return "out of memory";
  }
  (*group)->communicator = *communicator;
  (void)MPI_Comm_set_errhandler(*communicator, MPI_ERRORS_RETURN);
  (void)MPI_Comm_rank(*communicator, &(*group)->rank);
  (void)MPI_Comm_size(*communicator, &(*group)->count);
  return NULL;
}

static const char *join(skw_rank_group **group) {
  MPI_Comm own = MPI_COMM_NULL;
  const char *cause = start_mpi();
  return cause ? cause : adopt(MPI_Comm_dup(MPI_COMM_WORLD, &own), &own, group);
}

static const char *split(skw_rank_group *group, int colour, skw_rank_group **part) {
  MPI_Comm own = MPI_COMM_NULL;
  const int code = colour == SKW_SAME_HOST
                       ? MPI_Comm_split_type(group->communicator, MPI_COMM_TYPE_SHARED, group->rank,
                                             MPI_INFO_NULL, &own)
                       : MPI_Comm_split(group->communicator, colour, group->rank, &own);
  return adopt(code, &own, part);
}

static void leave(skw_rank_group *group) {
  if (!has_ended())
    (void)MPI_Comm_free(&group->communicator);
  free(group);
}

static void locate(const skw_rank_group *group, int *rank, int *count) {
  *rank = group->rank;
  *count = group->count;
}

/* The analyser knows MPI_Wait, but not that MPI_Test also completes a request. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
static const char *meet(skw_rank_group *group, int other, skw_pause *pause, void *user) {
  MPI_Request request = MPI_REQUEST_NULL;
  /* A synchronous send ends only when the other side has begun to receive. */
  int code = other == SKW_EVERY_RANK ? MPI_Ibarrier(group->communicator, &request)
             : other > group->rank
                 ? MPI_Issend(NULL, 0, MPI_BYTE, other, TAG_MEETING, group->communicator, &request)
                 : MPI_Irecv(NULL, 0, MPI_BYTE, other, TAG_MEETING, group->communicator, &request);
  for (int done = 0; code == MPI_SUCCESS && !done;) {
    code = MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (!done && pause(user))
      return "interrupted";
  }
  return cause_of(code);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static const char *reduce(skw_rank_group *group, skw_reduction how, void *values, size_t count,
                          int to) {
  MPI_Datatype type = how == SKW_SUM_FLOATS ? MPI_FLOAT : MPI_DOUBLE;
  MPI_Op operation = how == SKW_MAX_DOUBLES ? MPI_MAX : MPI_SUM;
  if (to == SKW_EVERY_RANK)
    return cause_of(
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, operation, group->communicator));
  const int keeps = to == group->rank;
  return cause_of(MPI_Reduce(keeps ? MPI_IN_PLACE : values, keeps ? values : NULL, (int)count, type,
                             operation, to, group->communicator));
}

static const char *broadcast(skw_rank_group *group, void *data, size_t bytes, int from) {
  return cause_of(MPI_Bcast(data, (int)bytes, MPI_BYTE, from, group->communicator));
}

static const char *gather(skw_rank_group *group, const void *own, size_t bytes, void *all) {
  return cause_of(
      MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, group->communicator));
}

static const char *send_to(skw_rank_group *group, const void *data, size_t bytes, int to) {
  return cause_of(MPI_Send(data, (int)bytes, MPI_BYTE, to, TAG_DATA, group->communicator));
}

static const char *receive_from(skw_rank_group *group, void *data, size_t bytes, int from) {
  return cause_of(
      MPI_Recv(data, (int)bytes, MPI_BYTE, from, TAG_DATA, group->communicator, MPI_STATUS_IGNORE));
}

static void abort_all(skw_rank_group *group, const char *message) {
  (void)fflush(stdout);
  if (message)
    (void)fprintf(stderr, "skyweft: error: %s\n", message);
  (void)MPI_Abort(group->communicator, 1);
}

SKW_EXPORT const skw_cluster skyweft_cluster = {
    .abi = SKW_CLUSTER_ABI,
    .struct_size = sizeof(skw_cluster),
    .join = join,
    .split = split,
    .leave = leave,
    .locate = locate,
    .meet = meet,
    .reduce = reduce,
    .broadcast = broadcast,
    .gather = gather,
    .send = send_to,
    .receive = receive_from,
    .abort = abort_all,
};
