/* What imaging and predicting are both told, and the memory that they need. */
#ifndef SKW_OPERATOR_SETTINGS_H
#define SKW_OPERATOR_SETTINGS_H

#include "calibrate/axes.h"
#include "devices/transform.h"
#include "effects/routes.h"
#include "gridding/compress.h"
#include "vis/weights/weighting.h"

enum { SKW_MAX_MODEL_TERMS = 4 };
/* Through facets: the two values and the phasor of a node, at worst one for each sample. */
enum { SKW_PATCH_NODE_BYTES = 3 * sizeof(skw_complex) };

typedef struct skw_operator_memory {
  size_t room; /* for samples, weight factors and nodes together */
  size_t slab_bytes;
  size_t grid_limit; /* for one padded grid; 0 for none */
  size_t grids;      /* what the padded grids, or the density, then take beside the room */
  size_t factors;    /* the most that one plane's weight factors take */
} skw_operator_memory;

/* For self-calibration, of a group with one polarisation. Without axes, there is none. */
typedef struct skw_hand_settings {
  const skw_gain_axes *axes;
  double min_uv, max_uv; /* of the samples that are solved with, in wavelengths; 0 for no limit */
  bool keeps_weights;    /* gains do not scale them */
} skw_hand_settings;

typedef struct skw_operator_settings {
  skw_geometry geometry;
  double tolerance;
  skw_weighting weighting;
  size_t model_terms;      /* the most that skw_operator_residual will get; 0 if it is not used */
  skw_routes effects;      /* they outlive the operator. With gridded beams, a model has one term */
  skw_gridding gridding;   /* its screens are those of the effects */
  bool sums_sparse_models; /* a model of few pixels may go round the gridder */
  bool images_boxes;       /* skw_operator_box_psf may be called */
  skw_operator_memory memory;
  skw_hand_settings hands;
} skw_operator_settings;

/* The smallest memory budget, in bytes, that skw_operator_fit accepts with nothing reserved. Reads
 * all the coordinates. */
skw_status skw_operator_least_memory(const skw_observation *observation,
                                     const skw_operator_settings *settings, double *bytes);

/* Gives one operator all of the budget but `reserved` bytes and the program's own. Reads no
 * visibilities. A job that cannot fit is refused, with the figure that it needs. */
skw_status skw_operator_fit(const skw_observation *observation, size_t reserved,
                            skw_operator_settings *settings);

/* The room in which so many planes' nodes fit, even if nothing compresses. */
size_t skw_operator_ample_room(const skw_observation *observation,
                               const skw_operator_settings *settings, skw_amount amount,
                               size_t planes);

/* What nodes take once they are planned, with `payload` bytes of values and weights at each. */
size_t skw_node_bytes(const skw_operator_settings *settings, skw_amount nodes, size_t payload);
/* That payload, for imaging. */
size_t skw_imaging_payload(const skw_operator_settings *settings, size_t polarizations);
/* Refuses the job if weight factors of this size leave too little to work in. */
skw_status skw_operator_check_room(skw_context *context, const skw_operator_settings *settings,
                                   size_t factors);

/* Screens change along a row and across the image, and the direct sum is the truth. Every shortcut
 * is in single precision. */
static inline bool skw_takes_no_shortcut(const skw_gridding *gridding) {
  return gridding->screens || gridding->method == SKW_GRIDDING_DIRECT ||
         gridding->method == SKW_GRIDDING_DOUBLE;
}

/* For a transform of the whole image. */
static inline skw_gridding skw_whole_gridding(const skw_operator_settings *settings) {
  skw_gridding gridding = settings->gridding;
  gridding.coarsens = true;
  return gridding;
}

/* Whether a plane's own nodes are compressed along time. Gains and gridded beams change from one
 * row to the next.
 */
static inline bool skw_follows_tracks(const skw_operator_settings *settings) {
  return !skw_takes_no_shortcut(&settings->gridding) && !settings->hands.axes &&
         !settings->effects.facets && !skw_beams_are_gridded(settings->effects.beams);
}

/* The columns that its slabs need. */
static inline unsigned skw_operator_columns(const skw_operator_settings *settings) {
  const skw_gain_axes *axes = settings->hands.axes;
  if (settings->effects.facets)
    return skw_facet_columns(settings->effects.facets);
  const bool by_baseline = settings->effects.beams && settings->effects.beams->by_baseline;
  return (settings->gridding.screens || axes || by_baseline ? SKW_SLAB_STATIONS | SKW_SLAB_TIMES
                                                            : 0) |
         (axes && axes->feeds == 2 ? SKW_SLAB_DIFFERENCES : 0);
}

/* The slabs that it holds beside its nodes. Self-calibration's weights and model make one more. */
static inline size_t skw_operator_slabs(const skw_operator_settings *settings) {
  return settings->hands.axes ? 3 : 2;
}

#endif
