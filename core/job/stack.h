/* The planes of one product of an earlier run: a file for each, or cubes. */
#ifndef SKW_JOB_STACK_H
#define SKW_JOB_STACK_H

#include "io/band_list.h"
#include "io/fits_read.h"
#include "job/plane.h"

struct skw_stack {
  const char *prefix;
  skw_product product;
  int channel_part;         /* of the names: 0 for numbers, SKW_CHANNEL_CUBE or SKW_UNNAMED */
  bool names_polarizations; /* or else they lie along a STOKES axis */
  bool preserved;           /* the files are read under second names: see skw_stack_preserve */
  skw_path first_path;
  skw_fits_image first; /* its header */
  skw_band_list bands;
  size_t *planes; /* the one for each output channel */
};

/* Finds the files, and reads their frequencies. With `resumes`, it prefers the files that a stopped
 * run preserved. Close it even after a failure. */
skw_status skw_stack_open(const skw_run *run, const char *prefix, skw_product product, bool resumes,
                          skw_stack **stack);
void skw_stack_close(skw_stack *stack);

/* Gives each output channel its plane, and checks every file against the run's frame. */
skw_status skw_stack_match(const skw_run *run, skw_stack *stack);

/* Reads the image for a plane of the job. A blank plane reads as zeros; a model must be finite.
 * Release the image even after a failure. */
skw_status skw_stack_read(const skw_run *run, const skw_stack *stack, const skw_plane *plane,
                          skw_fits_image *image);

/* For every rank. If the job will replace a file that it may need later, or after a stop, rank 0
 * gives all the files second names, which end in .start. */
skw_status skw_stack_preserve(const skw_run *run, skw_stack *stack);
/* Removes those names. NULL is fine. */
void skw_stack_discard_preserved(const skw_run *run, const skw_stack *stack);

#endif
