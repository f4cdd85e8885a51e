#include "job/tasks.h"

skw_status skw_run_job(skw_context *context, skw_ranks *ranks, const skw_job_settings *settings,
                       const skw_job_options *options, skw_record *record) {
  skw_job_setup setup = {context, settings, options, ranks, .names = {.prefix = settings->name}};
  record->start = skw_now();
  const skw_status status = skw_job_restores_files(settings) ? skw_task_restore(&setup, record)
                            : settings->sources.drawn        ? skw_task_draw_model(&setup, record)
                            : settings->sources.predicted ? skw_task_predict_sources(&setup, record)
                            : settings->predict           ? skw_task_predict(&setup, record)
                                                          : skw_task_image(&setup, record);
  skw_setup_release(&setup);
  return status;
}
