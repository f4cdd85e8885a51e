/* A two-level counting sort of the samples: into bricks, and then each brick into patches. */
#ifndef SKW_GRIDDING_TILING_SORT_H
#define SKW_GRIDDING_TILING_SORT_H

#include "gridding/tiling/thin_bricks.h"

/* Sets the tiling's samples. `key_ends` gets where each of the layout's keys ends among them. */
skw_status skw_sort_by_key(const skw_services *services, const skw_tiling_request *request,
                           skw_tile_layout *layout, skw_tiling *tiling, uint32_t *key_ends);

/* Reorders the samples of each of the tiling's bricks, and sets its patch_ends. `extents` gets
 * one for each brick. */
skw_status skw_sort_by_patch(const skw_services *services, skw_tiling *tiling,
                             skw_brick_extent *extents);

#endif
