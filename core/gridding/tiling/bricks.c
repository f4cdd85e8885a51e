#include "gridding/tiling/bricks.h"

enum { THINNEST = 16, FREE_KEYS = 1 << 15, SAMPLES_A_KEY = 16 };

void skw_bricks_thin_bins(skw_tile_layout *layout, size_t samples) {
  const size_t cuts = (FREE_KEYS + samples / SAMPLES_A_KEY) / skw_tile_layout_keys(layout);
  if (!layout->collapsed || layout->planes == 1 || cuts < 2)
    return;
  layout->span = cuts < THINNEST ? (uint32_t)cuts : THINNEST;
  layout->w_bins_per_stack *= layout->span;
  layout->thickness /= layout->span;
}

static size_t count_bricks(const skw_tile_layout *layout, const uint32_t *counts, uint32_t span,
                           int threads) {
  const size_t keys = skw_tile_layout_keys(layout), bins = layout->w_bins_per_stack;
  size_t bricks = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : bricks) if (keys > FREE_KEYS)
  for (size_t tile = 0; tile < keys; tile += bins)
    for (size_t bin = 0; bin < bins; bin += counts[tile + bin] ? span : 1)
      bricks += counts[tile + bin] != 0;
  return bricks;
}

void skw_bricks_choose_planes(skw_tile_layout *layout, const uint32_t *counts, int threads) {
  if (layout->span == 1)
    return;
  const uint32_t first_span = layout->span, first_planes = layout->planes;
  double least = INFINITY;
  for (uint32_t planes = 1; planes <= SKW_TILING_MAX_PLANES; planes++) {
    const double fits = fmin(layout->carried[planes - 1] / layout->thickness,
                             fmin(layout->w_bins_per_stack, UINT8_MAX));
    /* Rounding must not rule out the layout as it was chosen. */
    const uint32_t span = (uint32_t)fmax(fits, planes == first_planes ? first_span : 0);
    if (span == 0)
      continue;
    const double cost =
        (double)count_bricks(layout, counts, span, threads) * (planes + SKW_BRICK_OVERHEAD);
    if (cost < least) {
      least = cost;
      layout->planes = planes;
      layout->span = span;
    }
  }
}

void skw_bricks_place_bins(const skw_tile_layout *layout, const uint32_t *counts, int threads,
                           skw_bin_place *places) {
  const size_t keys = skw_tile_layout_keys(layout);
  const uint32_t bins = layout->w_bins_per_stack;
#pragma omp parallel for num_threads(threads) if (keys > FREE_KEYS)
  for (size_t tile = 0; tile < keys; tile += bins)
    for (uint32_t bin = 0, first = 0, end = 0; bin < bins; bin++) {
      if (counts[tile + bin] == 0)
        continue;
      if (bin >= end) {
        first = bin;
        end = bin + layout->span;
      }
      places[tile + bin] =
          (skw_bin_place){(uint8_t)(bin - first), (uint8_t)(bin - skw_brick_bottom(layout, first))};
    }
}
