/* What the parts of the operator share. */
#ifndef SKW_OPERATOR_STATE_H
#define SKW_OPERATOR_STATE_H

#include "effects/response.h"
#include "operator/beam_scratch.h"
#include "operator/nodes.h"
#include "operator/operator.h"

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
} skw_loaded_plane;

/* Where a loaded group's nodes are. */
typedef enum skw_residence { SKW_UNLOADED, SKW_RESIDENT, SKW_STREAMED } skw_residence;

struct skw_operator {
  skw_context *context;
  const skw_processor *primary;
  const skw_observation *observation;
  skw_operator_settings settings;
  size_t polarizations, terms; /* that nodes are kept for */
  skw_compressor *compressor;
  skw_beam_scratch beam_scratch;

  skw_load load;
  skw_weight_grid band_grid; /* for multi-frequency weighting */
  bool has_band_grid;
  skw_loaded_plane *planes;
  skw_residence residence;
  size_t node_bytes; /* held by the planes */
  skw_sample_counts counts;
};

static inline size_t skw_loaded_planes(const skw_operator *op) {
  return skw_range_size(op->load.group.channels);
}

/* Gives a plane's columns of a slab their imaging weights, and adds to the sums of each
 * polarisation. False if no sample is left to use. */
bool skw_operator_weigh(const skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab,
                        skw_weight_sums *sums);
bool skw_operator_nodes_fit(const skw_operator *op, const skw_slab *slab,
                            const skw_packing *packing);
/* Compresses a weighted slab into a plane. Takes the packing, even if it fails. */
skw_status skw_operator_add_nodes(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                                  skw_packing *packing);
/* Frees the nodes of every plane. */
void skw_operator_drop_nodes(skw_operator *op);
/* Frees the planes themselves. */
void skw_operator_drop_planes(skw_operator *op);

void skw_operator_drop_band_grid(skw_operator *op);
size_t skw_operator_factor_bytes(const skw_operator *op);

#endif
