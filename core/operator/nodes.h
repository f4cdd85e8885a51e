/* Compressed samples that share one transform. */
#ifndef SKW_OPERATOR_NODES_H
#define SKW_OPERATOR_NODES_H

#include "devices/transform.h"
#include "gridding/tracks.h"
#include "operator/beam_plan.h"
#include "operator/settings.h"
#include "vis/slab.h"

/* It compresses nothing if the gridder takes no shortcut. */
skw_status skw_node_compressor(skw_context *context, const skw_operator_settings *settings,
                               skw_compression usual, skw_compressor **compressor);

/* Rows of one slab: compressed, or with no packing, the slab's own. */
typedef struct skw_node_part {
  skw_packing *packing;
  skw_block rows;
} skw_node_part;

/* The nodes of several parts, numbered one part after another. Zeroed, it is empty. */
typedef struct skw_node_set {
  size_t count;
  size_t part_count;
  skw_node_part *parts;
  skw_tracks *tracks; /* if not NULL, its fewer nodes have replaced those of the parts */
  skw_block *blocks;
  skw_coordinates coordinates;
  skw_transform *transform;
  skw_node_beams beams;
} skw_node_set;

static inline size_t skw_packing_size(const skw_packing *packing) {
  return skw_coordinates_count(skw_packing_nodes(packing));
}

static inline skw_coordinates skw_part_nodes(const skw_node_part *part) {
  return part->packing ? *skw_packing_nodes(part->packing)
                       : (skw_coordinates){sizeof(skw_coordinates), 1, &part->rows};
}

/* Takes the packing, even if it fails. */
skw_status skw_node_set_add(skw_node_set *set, skw_node_part part);
/* Sets the coordinates. Nothing may be added afterwards. */
skw_status skw_node_set_close(skw_node_set *set);
/* Then creates the transform, or through gridded beams, their plan. */
skw_status skw_node_set_plan(skw_node_set *set, skw_context *context,
                             const skw_operator_settings *settings, const float *mask);
void skw_node_set_clear(skw_node_set *set);

/* A node set with what imaging needs at its nodes. */
typedef struct skw_weighted_nodes {
  skw_node_set set;
  size_t capacity, polarizations, terms;
  skw_complex *values[SKW_MAX_POLARIZATIONS];                 /* of W V */
  float *weights[SKW_MAX_POLARIZATIONS][SKW_MAX_MODEL_TERMS]; /* of W (f / f0 - 1)^term */
  float *mask;
  skw_complex *centre; /* a unit source in the middle of a shifted image; otherwise NULL */
  skw_attachment *attached_centre;
  skw_attachment *attached_values[SKW_MAX_POLARIZATIONS];
  skw_attachment *attached_weights[SKW_MAX_POLARIZATIONS][SKW_MAX_MODEL_TERMS];
  skw_transform *rough; /* for updates; NULL before the first */
  skw_attachment *rough_weights[SKW_MAX_POLARIZATIONS];
  struct skw_node_hands *hands; /* NULL without self-calibration */
  struct skw_weighted_nodes *next;
} skw_weighted_nodes;

/* Only the part of the capacity that gets used costs memory. */
skw_status skw_weighted_nodes_create(size_t capacity, size_t polarizations, size_t terms,
                                     skw_weighted_nodes **nodes);
/* Destroys those that follow it too. NULL is fine. */
void skw_weighted_nodes_destroy(skw_weighted_nodes *nodes);

/* Compresses an output channel's columns of a weighted slab, and spoils their weights. Takes their
 * packing, even if it fails. */
skw_status skw_weighted_nodes_add(skw_context *context, skw_weighted_nodes *nodes,
                                  const skw_slab *slab, const skw_output_channel *channel,
                                  skw_packing *packing);
/* The compressor is that of the packings. */
skw_status skw_weighted_nodes_plan(skw_weighted_nodes *nodes, skw_context *context,
                                   skw_compressor *compressor,
                                   const skw_operator_settings *settings);

/* Multiplies values by the fringe of the image's middle, or with a sign of -1 by its conjugate. */
void skw_nodes_turn(skw_context *context, const skw_coordinates *nodes,
                    const skw_geometry *geometry, double sign, skw_complex *values);
/* That fringe itself, for skw_release; NULL without memory. */
skw_complex *skw_nodes_centre(skw_context *context, const skw_coordinates *nodes,
                              const skw_geometry *geometry);

static inline bool skw_is_shifted(const skw_geometry *geometry) {
  return geometry->centre_l != 0 || geometry->centre_m != 0;
}

/* The variable of skw_plane_model's polynomial. */
static inline float skw_spectral_offset(const skw_output_channel *channel, double wavenumber) {
  return (float)(wavenumber * (SKW_SPEED_OF_LIGHT / channel->frequency) - 1);
}

#endif
