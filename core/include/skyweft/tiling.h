/* The w-gridder's plan, which the core works out for any backend that wants it.
 *
 * The core picks the parameters, designs the kernels and sorts the samples. A backend that carries
 * out the steps below in single precision meets the tolerance. docs/method.md gives the reasons.
 * With SKW_DOUBLE defined, this header describes the plan for double precision instead.
 *
 * Write X = x - width / 2 and Y = y - height / 2 for a pixel, e(a) for exp(-2 pi i a), and DFT for
 * the unnormalised transform with that sign. To image, for each layer:
 *
 *  1. Spread. Each sample of a brick has z = its value, times its phasor if there are phasors, then
 *     conjugated if SKW_TILED_CONJUGATE is set. For i, j < support and k < planes, add
 *         z * kernel_i(fu) * kernel_j(fv) * plane_weight_k(t)
 *     to cell (margin + cu + i, margin + cv + j) of plane k, a square of `subgrid` cells a side.
 *  2. Collapse. Over the planes of all a tower's bricks, sum
 *         DFT(plane k) * e((brick.w + plane_offsets[k]) * subgrid_depth)
 *     and take the inverse DFT, with its factor 1 / subgrid^2. In a layer whose `plane` is not
 *     negative there is no collapse: the result is just that plane of the tower's one brick.
 *  3. Add the result to the padded grid at the tower's (u, v). The grid is periodic.
 *  4. When the layer's towers are done, add to the image
 *         correction_x[x] * correction_y[y] * Re[DFT(grid)(X, Y) * e(layer.w * depth(X, Y))]
 *     where depth is skw_tiling_depth. Pixels beyond the horizon get nothing.
 *
 * Prediction is the adjoint: the same steps backwards, with every factor conjugated.
 *
 * Image-domain gridding (docs/idg.md) replaces steps 1 and 2. With z as above, G as in screens.h
 * for the sample's pair, and (du, dv) from skw_cells_from_middle, a tower's result is the inverse
 * DFT, with no factor, of this sum over its samples at each of `pixels`:
 *         taper * z * conj(G) * e(du * x + dv * y + t * depth)
 */
#ifndef SKYWEFT_TILING_H
#define SKYWEFT_TILING_H

#include <math.h>

#include "skyweft/screens.h"
#include "skyweft/types.h"

enum {
  SKW_TILING_MAX_SUPPORT = SKW_BY_PRECISION(8, 16),
  SKW_TILING_MAX_PLANES = SKW_BY_PRECISION(8, 16),
  SKW_TILING_MAX_TERMS = SKW_BY_PRECISION(20, 48), /* of a series */
  SKW_TILING_ALIGNMENT = 16, /* divides tile, subgrid, the grid's sides and every tower's origin */
  SKW_TILED_FRACTION_BITS = SKW_BY_PRECISION(24, 56),
  SKW_TILING_MAX_NARROWER = 3
};
typedef SKW_BY_PRECISION(uint32_t, uint64_t) skw_fixed;
#define SKW_TILED_CONJUGATE SKW_BY_PRECISION(0x80000000U, 0x8000000000000000U)

/* What the steps cost on a device, in nanoseconds with all of it working. Only ratios matter. */
typedef struct skw_tiling_costs {
  size_t struct_size;
  double spread_cell;   /* step 1: one sample into one cell, all planes */
  double subgrid_point; /* step 2: one cell of one DFT, with its screen */
  double grid_point;    /* step 4: one cell of one row or column of the DFT */
  double pixel;         /* step 4: one pixel's screen */
} skw_tiling_costs;

typedef struct skw_tiling_request {
  size_t struct_size;
  const skw_geometry *geometry;
  double tolerance;
  const skw_coordinates *coordinates;
  const float *mask; /* NULL, or a float for each sample: those with zero are left out */
  const skw_tiling_costs *costs;
  uint32_t patch;        /* 8 or 16: a brick's samples are grouped in squares of this many cells */
  uint32_t subgrid;      /* 0, or the one side to use: 64, 96, 128, 192 or 256 */
  size_t max_grid_bytes; /* for the occupied box of one padded grid; 0 for the host's budget */

  int image_domain;           /* plan for that; `patch` and `subgrid` then play no part */
  const skw_screens *screens; /* for image-domain gridding, or NULL */
  int narrows;                /* the backend makes use of `narrower` and `thin_bricks` */
  double half_saving;         /* the share of spread_cell that each four planes fewer save */
  int past_horizon;           /* see plan.h; for double precision only */
  /* NULL, or the tiling of a request that differed only by a tighter tolerance. Where that pays,
   * the two share their samples, and `shift` may be set. Either may be destroyed first. */
  const struct skw_tiling *like;
  double origin[2]; /* as in skw_gridder_request */
} skw_tiling_request;

/* u and v are fixed-point: the cell (cu, cv) within the tile, above SKW_TILED_FRACTION_BITS of a
 * fraction f. The kernels' argument is 2 f - 1. The top bit of u is SKW_TILED_CONJUGATE. */
typedef struct skw_tiled_sample {
  skw_fixed u, v;
  skw_real t;     /* w within the brick, from -1 to 1 */
  uint32_t index; /* the sample's number in the coordinates */
} skw_tiled_sample;

/* Consecutive samples in one tile of the uv plane and one bin of w. */
typedef struct skw_brick {
  double w; /* of its middle, less the layer's */
  uint32_t first_sample, sample_count;
} skw_brick;

/* Consecutive bricks of one tile. A crowded tile has several towers, to share out the work. */
typedef struct skw_tower {
  int32_t u, v; /* the grid cell under the subgrid's first; may be negative */
  uint32_t first_brick, brick_count;
} skw_tower;

/* Consecutive towers that share one transform of the padded grid. */
typedef struct skw_layer {
  double w;
  int32_t plane; /* negative, unless bricks go to the grid one plane at a time */
  int32_t u, v;  /* the box that holds its subgrids; it may be wider than the grid */
  uint32_t width, height;
  uint32_t first_tower, tower_count;
} skw_layer;

typedef struct skw_subgrid_pixel {
  float x, y, depth, taper;
} skw_subgrid_pixel;

/* The screens of a sample's two stations, exchanged if the sample is conjugated. */
typedef struct skw_screen_pair {
  uint32_t first, second;
} skw_screen_pair;

/* A smaller subgrid with the same middle. It will do for a tower whose bricks all have a |w| of at
 * most `reach`, since they are smeared less. */
typedef struct skw_narrow_subgrid {
  uint32_t subgrid, margin;
  double reach;
  const double *subgrid_depth;
} skw_narrow_subgrid;

/* Stands in for a tiling's plane_terms, plane_weight and plane_offsets. */
typedef struct skw_plane_set {
  uint32_t terms; /* 0 if no brick uses the set */
  skw_real weight[SKW_TILING_MAX_TERMS][2][SKW_TILING_MAX_PLANES];
  double offsets[SKW_TILING_MAX_PLANES];
} skw_plane_set;

/* A brick may take this w, and plane_sets[planes - 1] with (t - middle) * stretch for each t. It
 * then has fewer planes, if its samples fill only part of its range of w. */
typedef struct skw_thin_brick {
  double w;
  skw_real middle, stretch;
  uint32_t planes;
  uint32_t followers; /* so many next bricks of its tower have this w and these planes too */
} skw_thin_brick;

typedef struct skw_tiling {
  size_t struct_size;
  const skw_geometry *geometry;
  uint32_t grid_width, grid_height; /* products of 2, 3 and 5, as is subgrid */
  uint32_t support, planes;
  uint32_t tile, margin, subgrid; /* tile <= 128; margin + tile + support - 1 <= subgrid */
  uint32_t patch;
  uint32_t burst; /* the most samples to add into one float before moving it to a second sum */

  /* Chebyshev series, T_0 first; powers would cancel too much in single precision. Unused columns
   * hold zero. A column is the conjugate of its mirror at minus the argument. */
  uint32_t kernel_terms, plane_terms;
  skw_real kernel[SKW_TILING_MAX_TERMS][SKW_TILING_MAX_SUPPORT];
  skw_real plane_weight[SKW_TILING_MAX_TERMS][2][SKW_TILING_MAX_PLANES]; /* real, then imaginary */
  double plane_offsets[SKW_TILING_MAX_PLANES];                           /* symmetric about zero */

  double centre_n, slope_x, slope_y; /* for skw_tiling_depth */
  const double *subgrid_depth;       /* [subgrid][subgrid] in DFT order; NULL with no collapse */
  const skw_real *correction_x, *correction_y;

  size_t layer_count, tower_count, brick_count, sample_count;
  const skw_layer *layers;
  const skw_tower *towers;
  const skw_brick *bricks;
  const skw_tiled_sample *samples;
  const skw_complex *phasors; /* beside `samples`, unless the centre is the origin */

  /* [brick_count][tile / patch][tile / patch], v before u: where each patch's samples end,
   * counted from the brick's first. */
  const uint32_t *patch_ends;

  /* Image-domain gridding has these, in place of kernels, planes, depths and patches. */
  const skw_subgrid_pixel *pixels; /* [subgrid][subgrid] in DFT order */
  const skw_screen_pair *pairs;    /* beside `samples`; NULL without screens */
  skw_complex *gains; /* [screen_count][feeds] at each of `pixels`; a backend may rearrange them */
  size_t screen_count;
  uint32_t feeds;

  uint32_t narrower_count;
  skw_narrow_subgrid narrower[SKW_TILING_MAX_NARROWER]; /* each smaller than the last */
  const skw_thin_brick *thin_bricks;                    /* beside `bricks` */
  const skw_plane_set *plane_sets;                      /* [planes] */
  int past_horizon;
  skw_fixed shift; /* 0, or half a cell: add it to each sample's u and v */
} skw_tiling;

/* How many cells past its tile, or its patch, a sample may reach. */
static inline uint32_t skw_tiling_overhang(const skw_tiling *tiling) {
  return tiling->support - (tiling->shift == 0);
}

#ifndef SKW_DOUBLE
/* For the u or v of a sample in image-domain gridding, whose tile is SKW_TILING_ALIGNMENT wide. */
static inline float skw_cells_from_middle(uint32_t position) {
  const int32_t middle = SKW_TILING_ALIGNMENT << (SKW_TILED_FRACTION_BITS - 1);
  return (float)((int32_t)(position & ~SKW_TILED_CONJUGATE) - middle) /
         (1 << SKW_TILED_FRACTION_BITS);
}
#endif

/* n at pixel offset (X, Y), less its tangent plane at the image's centre; NaN beyond the horizon.
 * This form keeps its precision on the smallest fields. */
static inline double skw_tiling_depth(const skw_tiling *tiling, double X, double Y) {
  const skw_geometry *g = tiling->geometry;
  const double dl = -X * g->pixel_l, dm = Y * g->pixel_m, n0 = tiling->centre_n;
  const double growth = dl * (2 * g->centre_l + dl) + dm * (2 * g->centre_m + dm);
  const double n2 = n0 * n0 - growth, n = sqrt(n2 > 0 ? n2 : NAN);
#ifdef SKW_DOUBLE
  if (n2 <= 0 && tiling->past_horizon)
    return -sqrt(-n2) - n0 - tiling->slope_x * X - tiling->slope_y * Y;
#endif
  return -growth / (n + n0) - tiling->slope_x * X - tiling->slope_y * Y;
}

#endif
