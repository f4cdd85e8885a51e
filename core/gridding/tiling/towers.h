/* Groups sorted samples into bricks, towers and layers. */
#ifndef SKW_GRIDDING_TILING_TOWERS_H
#define SKW_GRIDDING_TILING_TOWERS_H

#include "gridding/tiling/choose.h"

/* No brick gets more than `crowd` samples, and a tower ends once it has that many. */
skw_status skw_towers_build(const skw_tile_layout *layout, const uint32_t *key_ends, uint32_t crowd,
                            skw_tiling *tiling);

#endif
