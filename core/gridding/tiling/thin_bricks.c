#include "gridding/tiling/thin_bricks.h"

#include <string.h>

#include "gridding/tiling/depth.h"
#include "runtime/memory.h"

/* A set takes about as long to design and to prepare as a few bricks take to transform. A crowded
 * brick saves more, and counts once again for each so many samples. */
enum { FEWEST_BRICKS = 6, SAMPLES_A_BRICK = 8192 };

static uint32_t planes_needed(const skw_tile_layout *layout, skw_brick_extent extent) {
  const double range = 0.5 * (extent.high - extent.low) * layout->span * layout->thickness;
  const uint32_t planes = skw_tile_layout_planes(layout, range);
  return layout->collapsed && planes < layout->planes ? planes : layout->planes;
}

/* For each count of planes, the least that has a set and is not less. */
static void choose_sets(const skw_tile_layout *layout, const skw_brick_extent *extents,
                        const skw_tiling *tiling, uint32_t *taken) {
  size_t users[SKW_TILING_MAX_PLANES + 1] = {0};
  for (size_t b = 0; b < tiling->brick_count; b++)
    users[planes_needed(layout, extents[b])] +=
        1 + tiling->bricks[b].sample_count / SAMPLES_A_BRICK;
  const double thickness = layout->span * layout->thickness;
  for (uint32_t planes = 1, first = 1; planes <= layout->planes; planes++) {
    if (planes == layout->planes ||
        (users[planes] >= FEWEST_BRICKS && layout->carried[planes - 1] < thickness))
      while (first <= planes)
        taken[first++] = planes;
    else
      users[planes + 1] += users[planes];
  }
}

/* Its planes stay within the whole brick's range, for which the margins were measured. */
static skw_thin_brick thin_brick(const skw_tile_layout *layout, const skw_brick *brick,
                                 skw_brick_extent extent, uint32_t planes) {
  if (planes == layout->planes)
    return (skw_thin_brick){brick->w, 0, 1, planes};
  const double thickness = layout->span * layout->thickness;
  const double share = layout->carried[planes - 1] / thickness;
  const skw_real middle =
      (skw_real)fmax(share - 1, fmin(0.5 * (extent.low + extent.high), 1 - share));
  return (skw_thin_brick){brick->w + 0.5 * thickness * middle, middle, (skw_real)(1 / share),
                          planes};
}

skw_status skw_thin_bricks_make(const skw_tile_layout *layout, const skw_brick_extent *extents,
                                double tolerance, skw_tiling *tiling) {
  skw_thin_brick *thin = skw_allocate(tiling->brick_count, sizeof *thin);
  skw_plane_set *sets = skw_allocate_zeroed(layout->planes, sizeof *sets);
  tiling->thin_bricks = thin;
  tiling->plane_sets = sets;
  if (!thin || !sets)
    return SKW_ERROR_MEMORY;
  uint32_t taken[SKW_TILING_MAX_PLANES + 1] = {0};
  choose_sets(layout, extents, tiling, taken);
  for (size_t b = 0; b < tiling->brick_count; b++)
    thin[b] = thin_brick(layout, &tiling->bricks[b], extents[b],
                         taken[planes_needed(layout, extents[b])]);
  for (uint32_t planes = 1; planes < layout->planes; planes++)
    if (taken[planes] == planes)
      skw_w_planes_design((int)planes, layout->carried[planes - 1], skw_field_depth_range(tiling),
                          tolerance, &sets[planes - 1]);
  skw_plane_set *whole = &sets[layout->planes - 1];
  whole->terms = tiling->plane_terms;
  memcpy(whole->weight, tiling->plane_weight, sizeof whole->weight);
  memcpy(whole->offsets, tiling->plane_offsets, sizeof whole->offsets);
  return SKW_OK;
}
