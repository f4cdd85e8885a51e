/* Each sample's brick, and its place inside it. */
#ifndef SKW_GRIDDING_TILING_LOCATE_H
#define SKW_GRIDDING_TILING_LOCATE_H

#include "gridding/tiling/choose.h"
#include "skyweft/simd.h"

enum { SKW_LOCATE_BATCH = 256 };
#define SKW_KEY_MASKED UINT32_MAX

/* Walks through a range of samples. Start with `block` at the first block and `sample` as wanted.
 */
typedef struct skw_locator {
  const skw_tiling *tiling;
  const skw_tile_layout *layout;
  const float *mask;
  const skw_block *block;
  size_t block_start, sample, end;
} skw_locator;

typedef struct skw_located {
  size_t first, count;
  uint32_t key[SKW_LOCATE_BATCH]; /* in the order of skw_tile_layout_keys, or SKW_KEY_MASKED */
  skw_fixed u[SKW_LOCATE_BATCH], v[SKW_LOCATE_BATCH];
  skw_real t[SKW_LOCATE_BATCH];
} skw_located;

/* Locates the next batch; false at the end. */
typedef bool skw_locate_function(skw_locator *locator, skw_located *located);
SKW_DECLARE_VARIANTS(skw_locate_function, skw_locate);

#endif
