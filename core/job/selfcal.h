/* -selfcal: rounds of solving for gains, correcting the loaded samples, and cleaning on.
 *
 * It takes one group: all the samples, in one polarisation. A job of just that group is calibrated
 * in place. Any other first runs such a job, which only solves, and then reads through its gains.
 */
#ifndef SKW_JOB_SELFCAL_H
#define SKW_JOB_SELFCAL_H

#include "calibrate/calibration.h"
#include "job/group.h"

/* What a checkpoint holds, beside the calibration and the deconvolver. */
typedef struct skw_selfcal_place {
  size_t round;         /* that is being cleaned; 0 before the first solve */
  size_t kept;          /* the last round that was */
  skw_step_gains trial; /* the round's */
  skw_text kept_clean;  /* the deconvolver's state after that one */
} skw_selfcal_place;

typedef struct skw_selfcal {
  skw_calibration *calibration; /* the record's */
  skw_gain_sums sums;
  skw_sky sky; /* of -selfcal-model */
  skw_effects effects;
  skw_catalogue_request request;
  skw_selfcal_place place;
  bool undoing;
  skw_sketch dirty; /* of the uncorrected samples */
} skw_selfcal;

/* selfcal_setup.c */

bool skw_calibrates_in_place(const skw_job_setup *setup);
/* Once the task's gridding is chosen, and before its memory is shared. Without -selfcal it does
 * nothing. */
skw_status skw_selfcal_prepare(const skw_job_setup *setup, skw_imaging *task);
void skw_selfcal_destroy(skw_selfcal *selfcal);
/* These go before and after the task's pipeline. One of them writes the gains, and leaves them with
 * the observation. */
skw_status skw_selfcal_before(const skw_imaging *task);
skw_status skw_selfcal_after(const skw_imaging *task);

/* selfcal_model.c. Fills the sky, the effects and the request. */
skw_status skw_selfcal_load_model(const skw_job_setup *setup, skw_selfcal *selfcal,
                                  skw_record *record);

/* selfcal.c. In place of skw_run_group. */
skw_status skw_run_selfcal(skw_group *group);

/* selfcal_checkpoint.c. Without -checkpoint, these do nothing. */

bool skw_selfcal_resumes(const skw_job_setup *setup);
/* Before the work: the file can be written, and if it exists it is whole and of this job. */
skw_status skw_selfcal_checkpoint_check(const skw_imaging *task);
/* Call it with the first dirty images. If there is a file, it restores the calibration and the
 * place, and gives the state of the round's deconvolver. */
skw_status skw_selfcal_checkpoint_open(const skw_group *group, skw_text *clean);
skw_status skw_selfcal_checkpoint_save(const skw_group *group);
void skw_selfcal_checkpoint_remove(const skw_job_setup *setup);

#endif
