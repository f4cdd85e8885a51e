/* One run of a job, as the parts of the driver share it. */
#ifndef SKW_JOB_RUN_H
#define SKW_JOB_RUN_H

#include <limits.h>

#include "clean/restore.h"
#include "io/fits_header.h"
#include "job/record.h"
#include "job/settings.h"
#include "operator/operator.h"

typedef struct skw_products skw_products;
typedef struct skw_stack skw_stack;
typedef struct skw_beam_products skw_beam_products;

typedef struct skw_run {
  skw_context *context;
  const skw_job_settings *settings;
  const skw_job_options *options;
  skw_record *record;
  skw_ranks *ranks; /* NULL without -mpi */
  skw_division division;

  skw_observation *observation;
  skw_fits_frame frame; /* without a band or a polarisation */
  const skw_processor *primary;
  struct skw_aterms *aterms;
  skw_operator *op;
  skw_products *products;
  struct skw_mask *mask;
  skw_stack *models, *psfs, *dirty_images; /* of earlier runs; each may be NULL */
  skw_weighting weighting;                 /* the settings', or what a checkpoint began with */
  bool checkpoints;                        /* are kept: see checkpoint.h */
  bool resumes;                            /* from some of them */
  double mask_digest;                      /* for them */

  skw_primary_beam *primary_beam; /* each of these may be NULL */
  skw_beams *beams;
  skw_beam_products *beam_products;
} skw_run;

/* Evaluates a call that returns a status, as a stage that is announced and timed. */
#define SKW_TIMED(context, stage, call)                                                            \
  (skw_begin_stage(context, stage), skw_end_stage(context, call))

static inline void skw_begin_stage(skw_context *context, const char *stage) {
  skw_progress(context, stage, 0, 0);
  skw_span_begin(context, stage);
}

static inline skw_status skw_end_stage(skw_context *context, skw_status status) {
  skw_span_end(context);
  return status;
}

static inline size_t skw_run_pixels(const skw_run *run) {
  return (size_t)run->frame.geometry.width * run->frame.geometry.height;
}

/* Does whatever the settings ask, and fills the record; among ranks, that of rank 0. */
skw_status skw_run_job(skw_context *context, skw_ranks *ranks, const skw_job_settings *settings,
                       const skw_job_options *options, skw_record *record);

/* The tasks. skw_run_job releases what they leave in the run. */
skw_status skw_run_imaging(skw_run *run);
skw_status skw_run_predict(skw_run *run);
skw_status skw_run_predict_sources(skw_run *run);
skw_status skw_run_draw_model(skw_run *run);
skw_status skw_run_restore(skw_run *run);

/* Sets the frame from -size, -scale and -shift, or from what suits the observation. */
skw_status skw_run_choose_frame(skw_run *run);

/* Sets the gridder and its screens, and reserves their memory. The frame must be known. */
skw_status skw_run_choose_gridding(skw_run *run, skw_operator_settings *wanted);

#endif
