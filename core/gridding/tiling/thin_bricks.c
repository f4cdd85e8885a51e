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
    return (skw_thin_brick){brick->w, 0, 1, planes, 0};
  const double thickness = layout->span * layout->thickness;
  const double share = layout->carried[planes - 1] / thickness;
  const skw_real middle =
      (skw_real)fmax(share - 1, fmin(0.5 * (extent.low + extent.high), 1 - share));
  return (skw_thin_brick){brick->w + 0.5 * thickness * middle, middle, (skw_real)(1 / share),
                          planes, 0};
}

skw_status skw_thin_bricks_make(const skw_tile_layout *layout, const skw_brick_extent *extents,
                                double tolerance, skw_tiling *tiling) {
  skw_thin_brick *thin = skw_allocate(tiling->brick_count, sizeof *thin);
  skw_plane_set *sets = skw_allocate_zeroed(SKW_TILING_MAX_PLANES, sizeof *sets);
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

/* In transforms of a subgrid. */
static double cost_of(const skw_tile_layout *layout, uint32_t planes, double samples) {
  const uint32_t banks = (planes + SKW_BANK_PLANES - 1) / SKW_BANK_PLANES;
  return planes + SKW_BRICK_OVERHEAD + (layout->dense > 0 ? banks * samples / layout->dense : 0);
}

/* Consecutive bricks, with the range of w of their samples. */
typedef struct run {
  size_t first, end;
  double low, high, samples;
  uint32_t planes;
} run;

static run run_of(const skw_tile_layout *layout, const skw_brick_extent *extents,
                  const skw_tiling *tiling, size_t b) {
  const double half = 0.5 * layout->span * layout->thickness, w = tiling->bricks[b].w;
  return (run){b,
               b + 1,
               w + half * extents[b].low,
               w + half * extents[b].high,
               tiling->bricks[b].sample_count,
               tiling->thin_bricks[b].planes};
}

/* The planes stay within the bricks' own ranges here too. */
static bool extend(const skw_tile_layout *layout, const skw_tiling *tiling, run next, run *joined) {
  const double thickness = layout->span * layout->thickness;
  run both = {joined->first,
              next.end,
              fmin(joined->low, next.low),
              fmax(joined->high, next.high),
              joined->samples + next.samples,
              0};
  both.planes = skw_tile_layout_planes(layout, both.high - both.low);
  /* That set was designed for one brick's thickness, and not for all that it could carry. */
  if (both.planes == layout->planes)
    both.planes++;
  if (both.planes > SKW_TILING_MAX_PLANES)
    return false;
  const double carried = layout->carried[both.planes - 1];
  if (carried < both.high - both.low ||
      carried > tiling->bricks[next.first].w - tiling->bricks[both.first].w + thickness ||
      cost_of(layout, both.planes, both.samples) >=
          cost_of(layout, joined->planes, joined->samples) +
              cost_of(layout, next.planes, next.samples))
    return false;
  *joined = both;
  return true;
}

static void share_planes(const skw_tile_layout *layout, run joined, double tolerance,
                         skw_tiling *tiling) {
  const double half = 0.5 * layout->span * layout->thickness;
  const double carried = layout->carried[joined.planes - 1], spare = half - 0.5 * carried;
  const double w =
      fmax(tiling->bricks[joined.first].w - spare,
           fmin(0.5 * (joined.low + joined.high), tiling->bricks[joined.end - 1].w + spare));
  for (size_t b = joined.first; b < joined.end; b++)
    ((skw_thin_brick *)tiling->thin_bricks)[b] = (skw_thin_brick){
        w, (skw_real)((w - tiling->bricks[b].w) / half), (skw_real)(2 * half / carried),
        joined.planes, (uint32_t)(joined.end - 1 - b)};
  skw_plane_set *set = (skw_plane_set *)&tiling->plane_sets[joined.planes - 1];
  if (set->terms == 0)
    skw_w_planes_design((int)joined.planes, carried, skw_field_depth_range(tiling), tolerance, set);
  tiling->planes = joined.planes > tiling->planes ? joined.planes : tiling->planes;
}

void skw_thin_bricks_join(const skw_tile_layout *layout, const skw_brick_extent *extents,
                          double tolerance, skw_tiling *tiling) {
  for (const skw_tower *tower = tiling->towers; tower < tiling->towers + tiling->tower_count;
       tower++)
    for (size_t b = tower->first_brick, end = b + tower->brick_count; b < end;) {
      run joined = run_of(layout, extents, tiling, b);
      for (b++; b < end && extend(layout, tiling, run_of(layout, extents, tiling, b), &joined);)
        b++;
      if (joined.end > joined.first + 1)
        share_planes(layout, joined, tolerance, tiling);
    }
}
