/* What the other ranks tell rank 0, which alone speaks for the job. Every rank makes each call. */
#ifndef SKW_JOB_RANK_REPORTS_H
#define SKW_JOB_RANK_REPORTS_H

#include "job/run.h"

void skw_log_division(const skw_run *run);

/* Moves what they have recorded so far to rank 0, which logs the warnings that are new to it. */
skw_status skw_gather_records(skw_run *run);

/* A line for each: where it ran, and how much it read and exchanged. */
skw_status skw_log_ranks(const skw_run *run);

#endif
