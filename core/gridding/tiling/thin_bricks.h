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
/* Then gives neighbours in a tower the same planes, where that is cheaper. It pays for bricks that
 * were cut for a tighter tolerance. */
void skw_thin_bricks_join(const skw_tile_layout *layout, const skw_brick_extent *extents,
                          double tolerance, skw_tiling *tiling);

#endif
