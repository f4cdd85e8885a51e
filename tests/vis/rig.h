/* An observation and its operator, with images as host arrays. */
#ifndef SKW_TESTS_VIS_RIG_H
#define SKW_TESTS_VIS_RIG_H

#include "made_set.h"
#include "operator/operator.h"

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
  size_t reserved;     /* bytes of the budget that the operator does not get */
  size_t spare_memory; /* if not 0, the budget is only this much above the least that works */
  bool by_channel;     /* one feed has a group for each channel, to be loaded in order */
  bool weighs_apart;   /* as in skw_feed_settings */

  skw_observation *observation;
  skw_operator *op;
  skw_plane_group groups[8];
  skw_feed *feed;
  skw_band_weights *band_weights;
  skw_coverage *coverage;
  const skw_processor *primary;
  size_t mirror_count;
  skw_mirror mirrors[64];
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

/* Writes all the planes of a sky to the model column. The rig's polarisations must be the first of
 * IQUV. From the interval `failing` on, the models cannot be read. */
skw_status rig_predict(rig *r, const made_source *sky, size_t terms, size_t failing);

/* Asserts that the dirty image is the direct sum of the samples, with the rig's weighting and the
 * density of `dense`, and that the plane's statistics are theirs. */
void rig_check(rig *r, size_t channel, size_t polarization, true_samples *samples,
               const true_samples *dense);

/* Opens, loads the only plane, checks it against what is chosen from one set, and closes. */
void rig_check_whole(rig r, const made_set *set, true_choice choice);

/* Asserts that opening, or else loading the first plane, fails with these words. */
void rig_check_refused(rig r, skw_status status, const char *text);

#endif
