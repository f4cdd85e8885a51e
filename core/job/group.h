/* The planes of one loaded group, while a runner images and cleans them. */
#ifndef SKW_JOB_GROUP_H
#define SKW_JOB_GROUP_H

#include "devices/images.h"
#include "job/imaging.h"
#include "operator/operator.h"
#include "operator/pending_models.h"
#include "products/delivery.h"

/* Planes are numbered polarization * channels + channel. They are cleaned in sets of `set_size`
 * consecutive ones, and each set uses the same residual images in its turn. */
typedef struct skw_group {
  const skw_imaging *task;
  size_t place; /* among the task's groups */
  skw_context *context;
  const skw_processor *primary;
  skw_operator *op;
  const skw_outlet *outlet;
  skw_pending_models *pending; /* NULL unless the job writes the model column */

  skw_plane_group range;
  size_t pixels, channels, plane_count, set_size;
  skw_plane *planes;
  skw_mirror *psfs;      /* [channels] */
  skw_mirror *residuals; /* [set_size] */
  skw_mirror *starts;    /* [plane_count], the models of -continue */
  float *responses;      /* [channels][response_size], as in skw_response_layout */
  size_t response_size;
  skw_mirror terms[SKW_MAX_MODEL_TERMS];
  skw_deconvolver *deconvolver; /* of the set in hand; NULL if it is not cleaned */
} skw_group;

/* Needs the fields as far as `pending`. Release it even after a failure. */
skw_status skw_group_allocate(skw_group *group);
void skw_group_release(skw_group *group);

/* As skw_image_create, for an image that a model will be drawn in. */
skw_status skw_group_model_image(const skw_group *group, skw_mirror *image);

/* Draws the first `term_count` terms of the model of a plane of the set in hand, as far as it has
 * any, into `images`, which are created if need be. */
skw_status skw_group_model(skw_group *group, size_t plane, size_t term_count, skw_mirror *images,
                           skw_plane_model *model);

/* Reports progress through all the team's planes, with `fraction` of a set done. */
void skw_group_progress(const skw_group *group, size_t first, double fraction);

#endif
