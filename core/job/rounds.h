/* A task's course among the ranks, or in one process: divide it, prepare, then work in rounds. */
#ifndef SKW_JOB_ROUNDS_H
#define SKW_JOB_ROUNDS_H

#include "job/run.h"

/* Sets the run's division. `prepare` then opens the observation and checks what it can, and if that
 * fails on any rank, it fails on all. */
skw_status skw_run_prepare(skw_run *run, const skw_workload *work,
                           skw_status (*prepare)(skw_run *run, void *user), void *user);

/* Opens the run's observation, of which this rank takes its part. */
skw_status skw_run_open(skw_run *run, const skw_selection *selection, unsigned access);

typedef struct skw_rounds {
  size_t channels;   /* in a group */
  bool writes_model; /* `work` makes one pass over the model column */
  skw_status (*work)(skw_run *run, const skw_plane_group *group, void *user);
  void *user;
} skw_rounds;

/* Gives `work` the team's groups, in order. */
skw_status skw_run_rounds(skw_run *run, const skw_rounds *rounds);

/* The team's groups that come before one, and all of them, for progress. */
skw_range skw_run_position(const skw_run *run, const skw_plane_group *group);

/* After any task that has succeeded: rank 0 completes the model column, and the record. */
skw_status skw_run_conclude(skw_run *run);

#endif
