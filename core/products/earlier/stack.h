/* The planes of one product of an earlier run: a file for each, or cubes. */
#ifndef SKW_PRODUCTS_EARLIER_STACK_H
#define SKW_PRODUCTS_EARLIER_STACK_H

#include "io/band_list.h"
#include "io/fits_read.h"
#include "products/plane.h"

typedef struct skw_stack_request {
  skw_names names;
  skw_product product;
  bool prefers_cube;
  bool resumes; /* it prefers the files that a stopped run preserved */
  bool prefers_time_cube;
} skw_stack_request;

typedef struct skw_stack {
  skw_names names;
  skw_product product;
  int channel_part;         /* of the names: 0 for numbers, SKW_CHANNEL_CUBE or SKW_UNNAMED */
  bool in_time;             /* each file holds all the intervals */
  bool names_polarizations; /* or else they lie along a STOKES axis */
  bool preserved;           /* the files are read under second names: see skw_stack_preserve */
  skw_path first_path;
  skw_fits_image first; /* its header */
  skw_band_list bands;

  const skw_observation *observation; /* these are set by skw_stack_match */
  skw_fits_frame frame;
  size_t *planes; /* the one for each output channel */
} skw_stack;

/* Finds the files, and reads their frequencies. Close it even after a failure. */
skw_status skw_stack_open(const skw_observation *observation, const skw_stack_request *request,
                          skw_stack **opened);
/* NULL is fine. */
void skw_stack_close(skw_stack *stack);

/* Gives each output channel its plane, and checks every file against the frame. */
skw_status skw_stack_match(skw_stack *stack, const skw_observation *observation,
                           const skw_fits_frame *frame);

/* The pixels for a plane of the job, for skw_release. A blank plane reads as zeros; a model must be
 * finite. Any thread may call it. */
skw_status skw_stack_read(skw_context *context, const skw_stack *stack, const skw_plane *plane,
                          float **pixels);

/* Whether some output channel reads the file of another. */
bool skw_stack_is_shuffled(const skw_stack *stack);
/* From now on the files are read under second names, which end in .start, so that the job may
 * replace them. One process `links` them, before any reads. */
skw_status skw_stack_preserve(skw_stack *stack, bool links);
/* Removes those names. */
void skw_stack_discard_preserved(const skw_stack *stack);

#endif
