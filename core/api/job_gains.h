/* A job's solved gains, as callers see them. */
#ifndef SKW_API_JOB_GAINS_H
#define SKW_API_JOB_GAINS_H

#include "calibrate/calibration.h"
#include "skyweft/job.h"

/* One block for skw_release, which also points into the calibration. NULL if none was run. */
skw_status skw_job_gains_create(const skw_calibration *calibration, skw_job_gains **gains);

#endif
