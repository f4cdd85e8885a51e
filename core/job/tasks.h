/* What a job can be asked to do. */
#ifndef SKW_JOB_TASKS_H
#define SKW_JOB_TASKS_H

#include "job/setup.h"

/* Does whatever the settings ask, and fills the record; among ranks, that of rank 0. */
skw_status skw_run_job(skw_context *context, skw_ranks *ranks, const skw_job_settings *settings,
                       const skw_job_options *options, skw_record *record);

/* Each completes the setup, and then does its work. */
skw_status skw_task_image(skw_job_setup *setup, skw_record *record);
skw_status skw_task_predict(skw_job_setup *setup, skw_record *record);
skw_status skw_task_predict_sources(skw_job_setup *setup, skw_record *record);
skw_status skw_task_draw_model(skw_job_setup *setup, skw_record *record);
skw_status skw_task_restore(skw_job_setup *setup, skw_record *record);

#endif
