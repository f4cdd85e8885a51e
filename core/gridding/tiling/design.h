/* All of a tiling that is settled before its samples are sorted. */
#ifndef SKW_GRIDDING_TILING_DESIGN_H
#define SKW_GRIDDING_TILING_DESIGN_H

#include "gridding/tiling/thin_bricks.h"
#include "skyweft/services.h"

enum { SKW_MAX_CROWD = 1 << 17 }; /* samples in a brick */

/* Every skw_tiling is the start of one of these. */
typedef struct skw_owned_tiling {
  skw_tiling tiling;
  skw_geometry geometry;
  skw_tile_layout chosen, layout; /* before and after its bins were cut for sorting */
  skw_brick_extent *extents;
  struct skw_owned_tiling *lender; /* NULL, or the one whose samples, bricks and towers these are */
  size_t borrowers;
} skw_owned_tiling;

/* Sets the layouts, the kernel and the subgrids; and the lender, if there is to be one. */
skw_status skw_tiling_design(const skw_services *services, const skw_tiling_request *request,
                             skw_owned_tiling *owned);

#endif
