/* What a runner does with a group. */
#ifndef SKW_JOB_RUNNER_H
#define SKW_JOB_RUNNER_H

#include "job/group.h"

/* Images, cleans and delivers the planes that the operator has loaded, and keeps their models. */
skw_status skw_run_group(skw_group *group);

#endif
