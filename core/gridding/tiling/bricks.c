#include "gridding/tiling/bricks.h"

enum { THINNEST = 2 * SKW_TILING_MAX_PLANES, FREE_KEYS = 1 << 15, SAMPLES_A_KEY = 16 };

void skw_bricks_thin_bins(skw_tile_layout *layout, size_t samples) {
  const size_t cuts = (FREE_KEYS + samples / SAMPLES_A_KEY) / skw_tile_layout_keys(layout);
  if (!layout->collapsed || layout->planes == 1 || cuts < 2)
    return;
  layout->span = cuts < THINNEST ? (uint32_t)cuts : THINNEST;
  layout->w_bins_per_stack *= layout->span;
  layout->thickness /= layout->span;
}

/* The planes of a brick whose samples start in the first of these bins. */
static uint32_t planes_of(const skw_tile_layout *layout, const uint32_t *counts, size_t bins,
                          uint32_t most) {
  if (!layout->thins)
    return most;
  while (counts[bins - 1] == 0)
    bins--;
  const uint32_t planes = skw_tile_layout_planes(layout, (double)bins * layout->thickness);
  return planes < most ? planes : most;
}

/* In transforms of a subgrid. */
static double cost_of_bricks(const skw_tile_layout *layout, const uint32_t *counts, uint32_t span,
                             uint32_t planes, int threads) {
  const size_t keys = skw_tile_layout_keys(layout), bins = layout->w_bins_per_stack;
  double cost = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : cost) if (keys > FREE_KEYS)
  for (size_t tile = 0; tile < keys; tile += bins)
    for (size_t bin = 0; bin < bins; bin += counts[tile + bin] ? span : 1)
      if (counts[tile + bin])
        cost += SKW_BRICK_OVERHEAD + planes_of(layout, counts + tile + bin,
                                               bins - bin < span ? bins - bin : span, planes);
  return cost;
}

/* The widest span of bins that so many planes carry. */
static uint32_t span_of(const skw_tile_layout *layout, uint32_t planes) {
  return (uint32_t)fmin(layout->carried[planes - 1] / layout->thickness,
                        fmin(layout->w_bins_per_stack, UINT8_MAX));
}

void skw_bricks_choose_planes(skw_tile_layout *layout, const uint32_t *counts, int threads) {
  if (layout->span == 1)
    return;
  const uint32_t first_span = layout->span, first_planes = layout->planes;
  double least = INFINITY;
  for (uint32_t planes = 1; planes <= SKW_TILING_MAX_PLANES; planes++) {
    /* Rounding must not rule out the layout as it was chosen. */
    const uint32_t span =
        (uint32_t)fmax(span_of(layout, planes), planes == first_planes ? first_span : 0);
    if (span == 0)
      continue;
    const double cost = cost_of_bricks(layout, counts, span, planes, threads);
    if (cost < least) {
      least = cost;
      layout->planes = planes;
      layout->span = span;
    }
  }
}

/* How many bins a brick takes that starts in the first of these. It is thin if it is crowded. */
static uint32_t span_from(const skw_tile_layout *layout, const uint32_t *counts, uint32_t bins) {
  if (layout->dense == 0 || layout->span == 1)
    return layout->span;
  size_t samples = 0;
  for (uint32_t planes = SKW_BANK_PLANES, bin = 0; planes < layout->planes;
       planes += SKW_BANK_PLANES) {
    const uint32_t span = span_of(layout, planes);
    for (; bin < span && span <= bins; bin++)
      samples += counts[bin];
    if (span <= bins && (double)samples > layout->dense * (planes + SKW_BRICK_OVERHEAD))
      return span;
  }
  return layout->span;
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
        end = bin + span_from(layout, counts + tile + bin, bins - bin);
      }
      places[tile + bin] =
          (skw_bin_place){(uint8_t)(bin - first), (uint8_t)(bin - skw_brick_bottom(layout, first))};
    }
}
