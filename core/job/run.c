#include "job/run.h"

#include "effects/aterms/aterms.h"
#include "job/beam_products.h"
#include "job/checkpoint.h"
#include "job/mask.h"
#include "job/products.h"
#include "job/report.h"
#include "job/rounds.h"
#include "job/stack.h"

skw_status skw_run_job(skw_context *context, skw_ranks *ranks, const skw_job_settings *settings,
                       const skw_job_options *options, skw_record *record) {
  skw_run run = {.context = context,
                 .settings = settings,
                 .options = options,
                 .record = record,
                 .ranks = ranks};
  record->start = skw_now();
  skw_status status = skw_job_restores_files(settings) ? skw_run_restore(&run)
                      : settings->sources.drawn        ? skw_run_draw_model(&run)
                      : settings->sources.predicted    ? skw_run_predict_sources(&run)
                      : settings->predict              ? skw_run_predict(&run)
                                                       : skw_run_imaging(&run);
  if (status == SKW_OK)
    status = skw_run_conclude(&run);
  if (status == SKW_OK)
    status = skw_report(&run);
  if (status == SKW_OK && skw_rank(ranks) == 0)
    status = skw_checkpoints_remove(&run);
  skw_stack *const stacks[] = {run.models, run.psfs, run.dirty_images};
  for (size_t i = 0; i < sizeof stacks / sizeof(skw_stack *); i++) {
    if (status == SKW_OK || !run.checkpoints)
      skw_stack_discard_preserved(&run, stacks[i]);
    skw_stack_close(stacks[i]);
  }
  skw_mask_close(run.mask);
  skw_products_destroy(run.products);
  if (run.op)
    skw_operator_destroy(run.op);
  skw_run_release_beams(&run);
  skw_aterms_destroy(run.aterms);
  if (run.observation)
    skw_observation_close(run.observation);
  skw_division_release(&run.division);
  return status;
}
