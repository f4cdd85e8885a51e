/* What the ranks tell rank 0 about their work. */
#ifndef SKW_JOB_RANK_REPORTS_H
#define SKW_JOB_RANK_REPORTS_H

#include "cluster/division.h"
#include "products/names.h"
#include "products/record.h"

void skw_log_division(skw_context *context, const skw_division *own);

/* For every rank. Moves the others' records and warnings into that of rank 0. */
skw_status skw_gather_records(skw_context *context, skw_ranks *ranks, const skw_names *names,
                              skw_record *record);

/* For every rank. Logs each one's devices, the samples that it visited, and its traffic. */
skw_status skw_log_ranks(skw_context *context, skw_ranks *ranks, uint64_t samples);

#endif
