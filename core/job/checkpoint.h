/* -checkpoint: a file for each set of planes that are cleaned together, renewed at each major
 * cycle. It holds the components and no image, so a job that resumes makes its residuals from the
 * data. Without the flag, these functions do nothing. */
#ifndef SKW_JOB_CHECKPOINT_H
#define SKW_JOB_CHECKPOINT_H

#include "job/group.h"

enum { SKW_SKETCH_SUMS = 8 };

/* Sums of an image's pixels under fixed random signs. Two sketches differ by about as much as their
 * images do, so another device's rounding passes, and other data do not. */
typedef struct skw_sketch {
  double norm, sums[SKW_SKETCH_SUMS];
} skw_sketch;

typedef struct skw_checkpoint {
  const skw_run *run;
  skw_deconvolver *deconvolver;
  skw_path path;
  skw_sketch dirty;
} skw_checkpoint;

/* Before the work: each file can be written, and those that exist are whole and of this job.
 * The run takes its weighting from them. */
skw_status skw_checkpoints_check(skw_run *run);

/* Call it with a new deconvolver, while the set's residuals are its dirty images. If there is a
 * file, this resumes from it and fills `report`, which may want a major cycle. */
skw_status skw_checkpoint_open(const skw_group *group, size_t first, skw_deconvolver *deconvolver,
                               skw_checkpoint *checkpoint, skw_clean_report *report);
skw_status skw_checkpoint_save(const skw_checkpoint *checkpoint);

/* Once the whole job has succeeded. */
skw_status skw_checkpoints_remove(skw_run *run);

#endif
