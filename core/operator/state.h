/* What the parts of the operator share. */
#ifndef SKW_OPERATOR_STATE_H
#define SKW_OPERATOR_STATE_H

#include "effects/aterms/response.h"
#include "operator/nodes.h"
#include "vis/store.h"
#include "vis/weights/grid.h"

/* An output channel of the loaded group, in all its polarisations. */
typedef struct skw_loaded_plane {
  const skw_output_channel *channel;
  skw_extent extent;
  uint64_t samples;
  skw_weight_grid grid; /* unused with multi-frequency weighting */
  skw_weight_sums sums[SKW_MAX_POLARIZATIONS];
  skw_plane_statistics statistics[SKW_MAX_POLARIZATIONS];
  skw_weighted_nodes *nodes; /* a list; each cluster of beams has its own */
  skw_plane_beam beam;
  skw_gain_response response;
} skw_loaded_plane;

/* Where a loaded group's nodes are. */
typedef enum skw_residence { SKW_UNLOADED, SKW_RESIDENT, SKW_STREAMED } skw_residence;

struct skw_operator {
  skw_context *context;
  const skw_processor *primary;
  skw_observation *observation;
  skw_operator_settings settings;
  size_t polarizations, terms; /* that nodes are kept for */
  size_t room;                 /* bytes for samples, weight factors and nodes together */
  skw_compressor *compressor;
  skw_slab_store store;
  skw_beam_work beam_work;

  skw_weight_grid band_grid; /* for multi-frequency weighting */
  size_t band_grid_interval; /* the one that it is ready for, or SIZE_MAX */

  skw_plane_group group;
  skw_loaded_plane *planes;
  skw_residence residence;
  size_t node_bytes; /* held by the planes */

  skw_sample_counts counts; /* of this rank's samples in all the groups so far */
  bool has_loaded;
  skw_coverage coverage;
};

/* Screens change along a row, and the direct sum takes no shortcut: neither allows compression. */
static inline skw_compression skw_operator_compression(const skw_operator *op,
                                                       skw_compression usual) {
  const skw_gridding *gridding = &op->settings.gridding;
  return gridding->screens || gridding->method == SKW_GRIDDING_DIRECT ? SKW_COMPRESS_NOTHING
                                                                      : usual;
}

skw_extent skw_operator_extent(const skw_operator *op, const skw_plane_group *group);
skw_status skw_operator_check_group(const skw_operator *op, const skw_plane_group *group);
/* Of those that this rank takes. */
bool skw_operator_is_last(const skw_operator *op, const skw_plane_group *group);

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

/* Call it after each load. Fails if the job has nothing to image, as soon as that is known. */
skw_status skw_operator_check_not_empty(skw_operator *op);

/* Sets `room` and the store's slab size, or refuses the job. */
skw_status skw_operator_divide_budget(skw_operator *op);
/* What nodes take once they are planned, with `payload` bytes of values and weights at each. */
size_t skw_operator_node_bytes(const skw_operator *op, uint64_t rows, uint64_t nodes,
                               size_t payload);
size_t skw_operator_imaging_payload(const skw_operator *op);
/* What is left of the room for more nodes. */
size_t skw_operator_free_bytes(const skw_operator *op);
/* Refuses the loaded group if its weight factors leave too little to work in. */
skw_status skw_operator_check_room(const skw_operator *op);
/* Has the store keep the loaded group, and the channels after it, as far as is useful and fits. */
skw_status skw_operator_read_ahead(skw_operator *op);

#endif
