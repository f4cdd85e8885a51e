/* An observation and its operator, with images as host arrays. */
#ifndef SKW_TESTS_VIS_RIG_H
#define SKW_TESTS_VIS_RIG_H

#include "made_set.h"

#define RIG_TOLERANCE 1e-5
/* Against a direct sum: the tolerance, with room for looking at only a few pixels. */
#define RIG_LIMIT (3 * RIG_TOLERANCE)

/* Fill in what differs from the defaults: naturally weighted Stokes I on made_geometry. */
typedef struct rig {
  const char *paths[2];
  skw_selection selection;
  unsigned access;
  skw_operator_settings settings;
  skw_context *context;
  size_t spare_memory; /* if not 0, the budget is only this much above the least that works */

  skw_observation *observation;
  skw_operator *op;
  const skw_processor *primary;
  size_t buffer_count;
  skw_buffer *buffers[64];
} rig;

/* Either way, close it. */
skw_status rig_open(rig *r);
void rig_close(rig *r);

skw_status rig_load(rig *r, size_t interval, size_t first_channel, size_t end_channel);
float *rig_psf(rig *r, size_t channel);
float *rig_dirty(rig *r, size_t channel, size_t polarization);
float *rig_residual(rig *r, size_t channel, size_t polarization, const skw_plane_model *model);

/* One Stokes parameter of a sky, as the model of an output channel, with one term or two. */
skw_plane_model rig_model(rig *r, const made_source *sky, size_t channel, size_t stokes,
                          size_t terms);

/* Asserts that the dirty image is the direct sum of the samples, with the rig's weighting and the
 * density of `dense`, and that the plane's statistics are theirs. */
void rig_check(rig *r, size_t channel, size_t polarization, true_samples *samples,
               const true_samples *dense);

/* Opens, loads the only plane, checks it against what is chosen from one set, and closes. */
void rig_check_whole(rig r, const made_set *set, true_choice choice);

/* Asserts that opening, or else loading the first plane, fails with these words. */
void rig_check_refused(rig r, skw_status status, const char *text);

#endif
