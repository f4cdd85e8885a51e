/* From model images to the model column, each cell of which is written once.
 *
 * Slabs wait, with only their coordinates, until memory is full or an interval ends. Then each
 * plane takes one transform, and the slabs are written with all their channels.
 */
#ifndef SKW_OPERATOR_PREDICTION_H
#define SKW_OPERATOR_PREDICTION_H

#include "operator/settings.h"

typedef struct skw_model_index {
  size_t interval, channel, polarization, term;
} skw_model_index;

/* Its functions may be called from several threads at once. */
typedef struct skw_model_source {
  size_t terms; /* of each plane, as in skw_plane_model */
  /* Pixels for skw_release, or NULL for a term that is empty. */
  skw_status (*read)(void *user, skw_context *context, skw_model_index index, float **pixels);
  /* NULL, or for models that were cleaned through beams or facets, their plane's response. */
  const float *(*response)(void *user, size_t interval, size_t channel);
  void *user;
} skw_model_source;

/* The images that one runner holds beside the settings' own memory. */
static inline size_t skw_prediction_images(const skw_operator_settings *settings) {
  return skw_beams_are_gridded(settings->effects.beams) ? 3 : settings->effects.facets ? 2 : 1;
}

/* Writes every correlation of this rank's selected cross-correlation rows, flagged or not, each row
 * in its own phase centre. All the ranks call it. A process that is alone finishes the column. */
skw_status skw_predict_models(skw_context *context, skw_observation *observation,
                              const skw_operator_settings *settings,
                              const skw_model_source *source);

#endif
