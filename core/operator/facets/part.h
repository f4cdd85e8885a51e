/* One plane's samples from one slab, with the gains of every facet, and the loops over its rows. */
#ifndef SKW_OPERATOR_FACETS_PART_H
#define SKW_OPERATOR_FACETS_PART_H

#include "effects/facets/gain_cube.h"
#include "skyweft/simd.h"

/* In the order of a slab's hands: XX, YY, XY, YX. */
typedef struct skw_hand_matrix {
  skw_complex hands[SKW_MAX_CORRELATIONS];
} skw_hand_matrix;

typedef struct skw_facet_part {
  skw_block rows; /* its own copies */
  size_t hands;   /* as in skw_facets */
  size_t planes;  /* the hands, or without any the polarisations */
  size_t stride;  /* floats a row */
  float *cells;   /* [row]: [plane][real, imaginary][channel], and then any weights */
  skw_gain_cube gains;
  size_t polarizations;
  skw_hand_matrix shares[SKW_MAX_POLARIZATIONS]; /* what a unit of each gives with no effect */
  float norms[SKW_MAX_POLARIZATIONS];            /* their sums of squares */
  size_t bytes;
  struct skw_facet_part *next;
} skw_facet_part;

typedef struct skw_part_request {
  const skw_effects *effects;
  const skw_pointings *pointings;
  size_t hands, count;
  const skw_sight *sights;
} skw_part_request;

/* If the slab has weights, it takes the values too, and only the rows that have some weight.
 * Otherwise it has all the rows, and zeros. Destroy it even after a failure. */
skw_status skw_facet_part_create(int threads, const skw_part_request *request, const skw_slab *slab,
                                 skw_range channels, skw_facet_part **created);
/* Destroys those that follow it too. NULL is fine. */
void skw_facet_part_destroy(skw_facet_part *part);

/* Copies the values of a part without weights into its slab. */
void skw_facet_part_return(int threads, const skw_facet_part *part, const skw_slab *slab,
                           skw_range channels);

/* One direction of a part, in one polarisation or a sum of them. */
typedef struct skw_part_view {
  const skw_facet_part *part;
  size_t direction;
  size_t plane;        /* without hands */
  skw_hand_matrix sky; /* with them */
  double centre[3];    /* l, m and n - 1 of where the values below are phased to */
} skw_part_view;

/* For an skw_row_port, whose user is an skw_part_view. */
typedef void skw_row_port_function(const void *view, size_t row, skw_complex *values);

typedef struct skw_part_loops {
  skw_row_port_function *gather;       /* values = W R^H V */
  skw_row_port_function *weigh;        /* values = W */
  skw_row_port_function *weigh_powers; /* values = W R^H R */
  skw_row_port_function *scatter;      /* V -= R values */
  /* Adds W Re(R_p^H R_q) / norms[p] over some rows, to sums[p][q]; without hands only to the first.
   */
  void (*add_powers)(const skw_facet_part *part, size_t direction, skw_range rows,
                     double sums[SKW_MAX_POLARIZATIONS][SKW_MAX_POLARIZATIONS]);
} skw_part_loops;
SKW_DECLARE_VARIANTS(const skw_part_loops, skw_part_loops);

#endif
