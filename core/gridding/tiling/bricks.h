/* Which bins of w share a brick.
 *
 * A tile's samples seldom fill the range of w: a snapshot's lie on a plane. So they are counted in
 * thin bins, each brick starts at the lowest bin that has any left, and the counts settle how many
 * planes the bricks get.
 */
#ifndef SKW_GRIDDING_TILING_BRICKS_H
#define SKW_GRIDDING_TILING_BRICKS_H

#include "gridding/tiling/choose.h"

/* Of one bin: how far it is above the first of its brick that has samples, and above the brick's
 * bottom. They differ only at the top of a stack. */
typedef struct skw_bin_place {
  uint8_t above_first, above_bottom;
} skw_bin_place;

/* Cuts a collapsed layout's bins thinner, as far as so many samples make that worth counting. */
void skw_bricks_thin_bins(skw_tile_layout *layout, size_t samples);

/* Sets the layout's planes and span from the samples that each key has. */
void skw_bricks_choose_planes(skw_tile_layout *layout, const uint32_t *counts, int threads);

/* Fills `places` for the keys that have samples. */
void skw_bricks_place_bins(const skw_tile_layout *layout, const uint32_t *counts, int threads,
                           skw_bin_place *places);

/* The bin at the bottom of a brick whose samples start in `first`. */
static inline uint32_t skw_brick_bottom(const skw_tile_layout *layout, uint32_t first) {
  const uint32_t highest = layout->w_bins_per_stack - layout->span;
  return first < highest ? first : highest;
}

#endif
