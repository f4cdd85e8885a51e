/* The planes of one loaded group, while they are imaged and cleaned. */
#ifndef SKW_JOB_GROUP_H
#define SKW_JOB_GROUP_H

#include "job/images.h"

/* Planes are numbered polarization * channels + channel. They are cleaned in sets of `set_size`
 * consecutive ones, and each set uses the same residual images in its turn. */
typedef struct skw_group {
  skw_run *run;
  skw_plane_group range;
  size_t channels, plane_count, set_size;
  skw_plane *planes;
  skw_mirror *psfs;      /* [channels] */
  skw_mirror *residuals; /* [set_size] */
  skw_mirror *starts;    /* [plane_count], the models of -continue */
  float *response;       /* room for a map of the beams */
  skw_mirror terms[SKW_MAX_MODEL_TERMS];
  skw_deconvolver *deconvolvers[SKW_MAX_POLARIZATIONS]; /* of each set; NULL if it is not cleaned */
} skw_group;

/* Images, cleans and writes the planes of a group, and updates their part of the model column. */
skw_status skw_run_group(skw_run *run, const skw_plane_group *range, void *unused);

/* Cleans the set that starts at plane `first`, whose dirty images are in the residuals. */
skw_status skw_group_clean(skw_group *group, size_t first);

/* Draws the first `term_count` terms of a plane's model, as far as it has any, into `images`, which
 * are created if need be. */
skw_status skw_group_model(skw_group *group, size_t plane, size_t term_count, skw_mirror *images,
                           skw_plane_model *model);

/* The image that holds a term of that model. */
static inline const skw_mirror *skw_group_term(const skw_group *group, size_t plane,
                                               const skw_mirror *images,
                                               const skw_plane_model *model, size_t term) {
  return model->terms[term] == images[term].buffer ? &images[term] : &group->starts[plane];
}

/* Reports progress through all the team's planes, with `fraction` of a set done. */
void skw_group_progress(const skw_group *group, size_t first, double fraction);

#endif
