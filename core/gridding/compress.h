/* Error-bounded compression of visibilities along frequency.
 *
 * Seen from inside the image, a row's phase is a band-limited function of frequency. So a few nodes
 * can stand in for its channels: predictions are interpolated from the nodes, and data go to the
 * nodes through the transpose. The nodes are ordinary samples, which any gridder can take.
 */
#ifndef SKW_GRIDDING_COMPRESS_H
#define SKW_GRIDDING_COMPRESS_H

#include <stdbool.h>

#include "skyweft/services.h"

/* What is left of the tolerance for the gridder that takes the nodes. */
#define SKW_GRIDDER_SHARE 0.9

typedef enum skw_compression {
  SKW_COMPRESS_NOTHING,  /* the nodes are the channels */
  SKW_COMPRESS_ONE_WAY,  /* enough nodes for imaging, the PSF and prediction */
  SKW_COMPRESS_RESIDUALS /* also enough for the nodes' weights to serve in a residual pass */
} skw_compression;

/* Holds the interpolation matrices, for all packings of one image. One thread at a time. */
typedef struct skw_compressor skw_compressor;

/* The nodes of one set of rows. It points into its compressor, which must outlive it. */
typedef struct skw_packing skw_packing;

/* Consecutive channels of a packing's rows, such as one spectral window. */
typedef struct skw_channel_span {
  size_t channels;
  size_t row_stride;   /* samples from one row to the next */
  skw_complex *values; /* NULL for ones */
  skw_real *weights;   /* NULL for ones. A value with weight zero may be anything, NaN too. */
} skw_channel_span;

/* All the channels of a packing's rows, in the forms that the arrays interface takes. */
typedef struct skw_sample_arrays {
  bool narrow;  /* the values and the weights are floats, though the work is in double precision */
  void *values; /* NULL for ones */
  const void *weights; /* NULL for ones */
  const uint8_t *mask; /* NULL for ones. A zero makes the weight zero. */
} skw_sample_arrays;

skw_status skw_compressor_create(const skw_services *services, const skw_geometry *geometry,
                                 double tolerance, skw_compression compression,
                                 skw_compressor **compressor);
void skw_compressor_destroy(skw_compressor *compressor);

/* Frees the matrices of the channels met so far. No packing may be left. */
void skw_compressor_forget(skw_compressor *compressor);

/* Makes room for a factor on each sample, such as a beam, that changes with frequency no faster
 * than the phase of a path of `delay` metres. Infinity turns compression off. */
void skw_compressor_allow(skw_compressor *compressor, double delay);

/* For blocks that are nodes themselves: however small one is, many others share its channels. Their
 * values must be phased to the centre of the geometry that the compressor was made for. */
skw_status skw_compressor_nest(skw_compressor *compressor, const skw_geometry *geometry);

/* False if the nodes of these rows would be just their samples, wherever they lie. */
bool skw_compressor_may_help(const skw_compressor *compressor, const skw_block *rows);

/* Chooses nodes for each row, and copies what it needs. Channels may have gaps and uneven spacing;
 * they compress best in ascending or descending order. */
skw_status skw_packing_create(skw_compressor *compressor, const skw_block *rows,
                              skw_packing **packing);
void skw_packing_destroy(skw_packing *packing);
/* Frees the nodes' uvw, stations and times. It can still compress and expand. */
void skw_packing_forget_rows(skw_packing *packing);

/* The nodes, never more than the samples. Valid as long as the packing. */
const skw_coordinates *skw_packing_nodes(const skw_packing *packing);

/* For each row of the nodes, in order, the number of the row that it stands for. */
const size_t *skw_packing_rows(const skw_packing *packing);

/* Gives back the [rows][3] uvw that it was made from. */
void skw_packing_copy_uvw(const skw_packing *packing, double *uvw);

/* False if the nodes are just the samples, in their own order. */
bool skw_packing_compresses(const skw_packing *packing);

/* Writes weight * value, and the weights, for every node. Either output may be NULL. The spans
 * follow one another, and together cover the packing's channels. Uses all the threads. */
skw_status skw_packing_compress(const skw_packing *packing, const skw_channel_span *spans,
                                size_t span_count, skw_complex *weighted_values, skw_real *weights);

/* Interpolates predictions from the nodes into the spans' values. Ignores the spans' weights. */
skw_status skw_packing_expand(const skw_packing *packing, const skw_complex *node_values,
                              const skw_channel_span *spans, size_t span_count);

/* The same two for whole arrays. Here the predictions are multiplied by the weights. */
skw_status skw_packing_compress_arrays(const skw_packing *packing, const skw_sample_arrays *arrays,
                                       skw_complex *weighted_values);
skw_status skw_packing_expand_arrays(const skw_packing *packing, const skw_complex *node_values,
                                     const skw_sample_arrays *arrays);

/* Makes or takes the values of one row at a time, on any thread, so that they stay in its cache.
 * The packing must be for one way. The values have room for whole vectors. */
typedef struct skw_row_port {
  void (*visit)(const void *user, size_t row, skw_complex *values);
  const void *user;
} skw_row_port;

skw_status skw_packing_compress_from(const skw_packing *packing, const skw_row_port *port,
                                     skw_complex *node_values);
skw_status skw_packing_expand_to(const skw_packing *packing, const skw_complex *node_values,
                                 const skw_row_port *port);

/* Writes 0 for each node that stands only for samples whose mask is zero, and 1 for the others. */
skw_status skw_packing_mask(const skw_packing *packing, const uint8_t *mask, float *node_mask);

#endif
