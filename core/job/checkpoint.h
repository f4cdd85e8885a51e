/* -checkpoint: a file for each set of planes that are cleaned together, renewed at each major
 * cycle. It holds the components and no image, so a job that resumes makes its residuals from the
 * data. Without the flag, these functions do nothing. */
#ifndef SKW_JOB_CHECKPOINT_H
#define SKW_JOB_CHECKPOINT_H

#include "job/setup.h"
#include "products/earlier/mask.h"

enum { SKW_SKETCH_SUMS = 8 };

/* Sums of an image's pixels under fixed random signs. Two sketches differ by about as much as their
 * images do, so another device's rounding passes, and other data do not. */
typedef struct skw_sketch {
  double norm, sums[SKW_SKETCH_SUMS];
} skw_sketch;

typedef struct skw_checkpoints {
  const skw_job_setup *setup;
  bool kept;
  bool resumes;            /* from some of them */
  bool counts_empty_cells; /* as in skw_weighting: what the job began with */
  double mask_digest;
} skw_checkpoints;

/* Before the work: each file can be written, and those that exist are whole and of this job. The
 * mask and the noise image may be NULL. */
skw_status skw_checkpoints_check(const skw_job_setup *setup, const skw_mask *mask,
                                 const skw_fits_image *noise_image, skw_checkpoints *all);
/* Once the whole job has succeeded. */
void skw_checkpoints_remove(skw_checkpoints *all);

/* That of one set. Fill in the first three fields. */
typedef struct skw_checkpoint {
  const skw_checkpoints *all;
  skw_context *context;
  skw_deconvolver *deconvolver;
  skw_path path;
  skw_sketch dirty;
} skw_checkpoint;

/* Call it with a new deconvolver, and the set's dirty images. If there is a file, this resumes from
 * it and fills `report`, which may want a major cycle. */
skw_status skw_checkpoint_open(skw_checkpoint *checkpoint, skw_plane_index first,
                               const skw_mirror *dirty, size_t count, skw_clean_report *report);
skw_status skw_checkpoint_save(const skw_checkpoint *checkpoint);

/* For checkpoints of other kinds. */

typedef struct skw_checkpoint_fact {
  const char *name;
  double value;
} skw_checkpoint_fact;

/* Tells masks apart, and lists. It stays exact as a double. */
static inline double skw_checkpoint_digest(uint64_t checksum) {
  return (double)(checksum >> 11);
}

/* Each writes what makes the job what it is, or fails if the file has something else. */
skw_status skw_checkpoint_exchange_job(const skw_checkpoints *all, skw_archive *archive);
skw_status skw_checkpoint_exchange_facts(const skw_checkpoint_fact *facts, size_t count,
                                         skw_archive *archive);
skw_sketch skw_sketch_images(skw_context *context, const skw_mirror *images, size_t count);
/* Reads a sketch, and fails unless it is of the same dirty images. */
skw_status skw_checkpoint_compare(const skw_checkpoints *all, skw_archive *archive,
                                  const skw_sketch *dirty);
/* Releases the archive, and names the file in a failure. */
skw_status skw_checkpoint_end_reading(skw_archive *archive, const char *path, skw_status status);
void skw_checkpoint_remove_file(skw_context *context, const char *path);

#endif
