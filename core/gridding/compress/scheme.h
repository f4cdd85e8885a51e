/* Which nodes stand in for a list of channels, for rows up to a certain length. */
#ifndef SKW_GRIDDING_COMPRESS_SCHEME_H
#define SKW_GRIDDING_COMPRESS_SCHEME_H

#include <stdbool.h>

#include "math/interpolation.h"
#include "skyweft/types.h"

enum { SKW_PIECE_PADDING = 16 }; /* each row of a matrix is whole vectors */

/* Consecutive channels that share one set of nodes. Without matrices, the nodes are the channels.
 */
typedef struct skw_piece {
  size_t first_channel, channels, first_node, nodes;
  double low, high;      /* the wavenumbers that it spans */
  int size;              /* of the interpolation */
  skw_real *to_nodes;    /* [channels][padded nodes] */
  skw_real *to_channels; /* [nodes][padded channels] */
} skw_piece;

typedef struct skw_scheme {
  size_t piece_count, node_count;
  skw_piece *pieces;
  double *wavenumbers; /* of the nodes */
  bool filled;
} skw_scheme;

/* The interpolation weights of every size as Chebyshev series, designed when first needed. */
typedef struct skw_bases {
  double tolerance;
  double bands[SKW_INTERPOLATION_SIZES];
  double nodes[SKW_INTERPOLATION_SIZES][SKW_FIT_MAX_NODES];
  double *series[SKW_INTERPOLATION_SIZES];
} skw_bases;

static inline size_t skw_piece_padded(size_t count) {
  return (count + SKW_PIECE_PADDING - 1) / SKW_PIECE_PADDING * SKW_PIECE_PADDING;
}

void skw_bases_start(skw_bases *bases, double tolerance);
void skw_bases_free(skw_bases *bases);

/* For rows whose path differs by at most `delay` metres anywhere in the image; infinity gives the
 * channels themselves. Free the scheme even if this fails. */
skw_status skw_scheme_design(skw_bases *bases, const double *wavenumbers, size_t channels,
                             double delay, skw_scheme *scheme);
/* Computes the matrices, which must be done before use. Schemes can be filled in parallel. */
void skw_scheme_fill(const skw_bases *bases, const double *wavenumbers, skw_scheme *scheme);
void skw_scheme_free(skw_scheme *scheme);

#endif
