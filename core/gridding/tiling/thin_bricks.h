/* Fewer planes for each brick whose samples fill only part of its range of w. */
#ifndef SKW_GRIDDING_TILING_THIN_BRICKS_H
#define SKW_GRIDDING_TILING_THIN_BRICKS_H

#include "gridding/tiling/choose.h"

/* The least and greatest t of a brick's samples. */
typedef struct skw_brick_extent {
  skw_real low, high;
} skw_brick_extent;

/* Sets the tiling's thin_bricks and plane_sets. */
skw_status skw_thin_bricks_make(const skw_tile_layout *layout, const skw_brick_extent *extents,
                                double tolerance, skw_tiling *tiling);

#endif
