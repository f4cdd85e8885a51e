/* What the parts of the operator share. */
#ifndef SKW_OPERATOR_STATE_H
#define SKW_OPERATOR_STATE_H

#include "effects/response.h"
#include "operator/beam_scratch.h"
#include "operator/facets/samples.h"
#include "operator/hand_loops.h"
#include "operator/nodes.h"
#include "operator/operator.h"

/* The mean of Re(R_p^H R_q) in one facet: see effects/facets/facets.h. */
typedef double skw_facet_powers[SKW_MAX_POLARIZATIONS][SKW_MAX_POLARIZATIONS];

/* What a plane has with facets, in place of nodes. Zeroed, it is empty. */
typedef struct skw_facet_plane {
  skw_facet_samples samples;
  skw_facet_model models[SKW_MAX_POLARIZATIONS]; /* in true fluxes, for the next images */
  skw_facet_powers *powers;                      /* of each facet; sums until the plane is loaded */
  float *response;                               /* as in skw_response_layout */
} skw_facet_plane;

/* An output channel of the loaded group, in all its polarisations. */
typedef struct skw_loaded_plane {
  const skw_output_channel *channel;
  skw_extent extent;
  uint64_t samples;
  skw_weight_grid grid; /* unused with multi-frequency weighting */
  skw_weight_sums sums[SKW_MAX_POLARIZATIONS];
  skw_plane_statistics statistics[SKW_MAX_POLARIZATIONS];
  skw_weighted_nodes *nodes; /* a list; each pointing set of beams has its own */
  skw_plane_beam beam;
  skw_response response;
  skw_facet_plane facets;
} skw_loaded_plane;

/* Where a loaded group's nodes are. */
typedef enum skw_residence { SKW_UNLOADED, SKW_RESIDENT, SKW_STREAMED } skw_residence;

/* For self-calibration: the samples' own weights, and the rows, of the slab in hand. */
typedef struct skw_slab_hands {
  size_t samples, row_count; /* that there is room for */
  float *weights;
  skw_hand_row *rows;
} skw_slab_hands;

static inline void skw_slab_hands_clear(skw_slab_hands *hands) {
  skw_release(hands->weights);
  skw_release(hands->rows);
  *hands = (skw_slab_hands){0};
}

struct skw_operator {
  skw_context *context;
  const skw_processor *primary;
  const skw_observation *observation;
  skw_operator_settings settings;
  size_t polarizations, terms; /* that nodes are kept for */
  skw_compressor *compressor;
  skw_beam_scratch beam_scratch;
  skw_facet_work facet_work;

  skw_load load;
  skw_weight_grid band_grid; /* for multi-frequency weighting */
  bool has_band_grid;
  skw_loaded_plane *planes;
  skw_residence residence;
  size_t node_bytes; /* held by the planes */
  skw_sample_counts counts;

  skw_slab_hands slab_hands;
  skw_step_gains gains; /* that the nodes are corrected by; without items, there are none */
  bool correlates;      /* nodes that are streamed in are to be compared with a model */
};

static inline size_t skw_loaded_planes(const skw_operator *op) {
  return skw_range_size(op->load.group.channels);
}

/* Gives a plane's columns of a slab their imaging weights, and adds to the sums of each
 * polarisation. False if no sample is left to use. */
bool skw_operator_weigh(const skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab,
                        skw_weight_sums *sums);
/* The bytes that nodes may still take. */
size_t skw_operator_room_left(const skw_operator *op);
bool skw_operator_nodes_fit(const skw_operator *op, const skw_slab *slab,
                            const skw_packing *packing);
/* Compresses a weighted slab into a plane. Takes the packing, even if it fails. */
skw_status skw_operator_add_nodes(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                                  skw_packing *packing);
/* Shows each set of a plane's nodes, planned and corrected; read again if they are streamed. */
typedef skw_status skw_nodes_visitor(void *user, skw_weighted_nodes *nodes);
skw_status skw_operator_visit_nodes(skw_operator *op, skw_loaded_plane *plane,
                                    skw_nodes_visitor *visit, void *user);
skw_plane_statistics skw_statistics_of(const skw_weight_sums *sums);
/* Frees the nodes of every plane. */
void skw_operator_drop_nodes(skw_operator *op);
/* Frees the planes themselves. */
void skw_operator_drop_planes(skw_operator *op);

void skw_operator_drop_band_grid(skw_operator *op);
size_t skw_operator_factor_bytes(const skw_operator *op);

#endif
