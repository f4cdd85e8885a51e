/* Applying a scheme to rows: small matrix products. */
#ifndef SKW_GRIDDING_COMPRESS_ROWS_H
#define SKW_GRIDDING_COMPRESS_ROWS_H

#include "gridding/compress.h"
#include "gridding/compress/scheme.h"
#include "skyweft/simd.h"

/* Some rows of one block of nodes. */
typedef struct skw_row_job {
  const skw_scheme *scheme;
  const skw_channel_span *spans;
  size_t span_count;
  const skw_sample_arrays *arrays; /* instead of the spans */
  const skw_row_port *port;        /* or of those */
  const size_t *rows;              /* where each is in those */
  size_t row_count;
  skw_complex *node_values; /* of the first row */
  skw_real *node_weights;
  float *node_mask;
  skw_real *scratch; /* skw_row_scratch of them */
} skw_row_job;

static inline size_t skw_row_scratch(size_t channels) {
  return 3 * skw_piece_padded(channels + SKW_PIECE_PADDING);
}

typedef void skw_row_function(const skw_row_job *job);
SKW_DECLARE_VARIANTS(skw_row_function, skw_compress_rows);
SKW_DECLARE_VARIANTS(skw_row_function, skw_expand_rows);
SKW_DECLARE_VARIANTS(skw_row_function, skw_mask_rows); /* from the arrays to the nodes' mask */

#endif
