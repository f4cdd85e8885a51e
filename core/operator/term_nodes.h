/* The nodes at which the terms of the beams are gridded.
 *
 * A plane's own nodes serve the whole image, and both ways of a residual at once. A term needs only
 * one way, over its patch. So each block of the plane's nodes is compressed again, which about
 * halves it, and the plane's own are met just once between the predicting terms and the imaging.
 */
#ifndef SKW_OPERATOR_TERM_NODES_H
#define SKW_OPERATOR_TERM_NODES_H

#include "gridding/compress.h"
#include "runtime/context.h"

typedef struct skw_term_request {
  skw_context *context;
  const skw_geometry *patch;
  const skw_coordinates *outer; /* the plane's own nodes, which must outlive these */
  const size_t *pointings;      /* of each of their blocks */
  const float *mask;            /* of them, as in skw_gridder_request */
  double tolerance;
  double delay; /* as in skw_compressor_allow */
} skw_term_request;

/* Where a block starts: among the nodes, and among the channels of all the blocks. */
typedef struct skw_term_block {
  size_t first, first_channel, pointing;
} skw_term_block;

/* Zeroed, it is empty. */
typedef struct skw_term_nodes {
  skw_term_request request;
  skw_compressor *compressor;
  struct skw_term_part *parts; /* beside the outer blocks */
  size_t count, channels;
  skw_coordinates coordinates;
  skw_block *blocks;
  skw_term_block *places; /* beside them */
  float *mask;            /* NULL if the request's is */
} skw_term_nodes;

/* Clear them even after a failure. */
skw_status skw_term_nodes_create(const skw_term_request *request, skw_term_nodes *nodes);
void skw_term_nodes_clear(skw_term_nodes *nodes);

/* The visibilities of a source in the middle of the patch. */
void skw_term_nodes_centre(const skw_term_nodes *nodes, float flux, skw_complex *inner);

/* Interpolates predictions to the outer nodes, and spoils them. */
skw_status skw_term_nodes_expand(const skw_term_nodes *nodes, skw_complex *inner,
                                 skw_complex *outer);

/* Replaces predictions by the compressed `values - weights * predictions`, where both arrays are of
 * the outer nodes. Either may be NULL, for zeros; without weights, no prediction is read.
 * `fading` is how many times larger the values are than that difference, or zero if it is unknown.
 */
skw_status skw_term_nodes_subtract(const skw_term_nodes *nodes, const skw_complex *values,
                                   const float *weights, skw_complex *inner, double *fading);

#endif
