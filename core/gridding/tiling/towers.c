#include "gridding/tiling/towers.h"

#include "gridding/tiling/bricks.h"
#include "runtime/memory.h"

typedef struct builder {
  const skw_tile_layout *layout;
  const uint32_t *key_ends;
  uint32_t crowd;
  skw_tiling *tiling;
  skw_layer *layers;
  skw_tower *towers;
  skw_brick *bricks;
} builder;

static uint32_t key_start(const builder *b, size_t key) {
  return key ? b->key_ends[key - 1] : 0;
}

static uint32_t pieces_of(const builder *b, size_t key) {
  const uint32_t count = b->key_ends[key] - key_start(b, key);
  return count > b->crowd ? (count + b->crowd - 1) / b->crowd : count > 0;
}

static void add_tile(builder *b, size_t first_key, int32_t u, int32_t v) {
  skw_tiling *tiling = b->tiling;
  const uint32_t w_bins = b->layout->w_bins_per_stack;
  skw_tower *tower = NULL;
  uint32_t held = 0;
  for (uint32_t w_bin = 0; w_bin < w_bins; w_bin++) {
    const size_t key = first_key + w_bin, start = key_start(b, key);
    const size_t count = b->key_ends[key] - start, pieces = pieces_of(b, key);
    for (size_t piece = 0; piece < pieces; piece++) {
      const size_t from = count * piece / pieces, to = count * (piece + 1) / pieces;
      if (!tower || held >= b->crowd || !b->layout->collapsed) {
        tower = &b->towers[tiling->tower_count++];
        *tower = (skw_tower){u, v, (uint32_t)tiling->brick_count, 0};
        held = 0;
      }
      const double middle = skw_brick_bottom(b->layout, w_bin) + 0.5 * b->layout->span;
      b->bricks[tiling->brick_count++] =
          (skw_brick){(middle - 0.5 * w_bins) * b->layout->thickness, (uint32_t)(start + from),
                      (uint32_t)(to - from)};
      tower->brick_count++;
      held += (uint32_t)(to - from);
    }
  }
}

static void add_layers(builder *b, uint32_t stack, uint32_t first_tower) {
  const skw_tile_layout *layout = b->layout;
  skw_tiling *tiling = b->tiling;
  const skw_tower *first = &b->towers[first_tower], *last = &b->towers[tiling->tower_count - 1];
  int32_t left = first->u, right = first->u;
  for (const skw_tower *tower = first; tower <= last; tower++) {
    left = tower->u < left ? tower->u : left;
    right = tower->u > right ? tower->u : right;
  }
  const double w = layout->first_w + (stack + 0.5) * layout->w_bins_per_stack * layout->thickness;
  for (uint32_t plane = 0; plane < (layout->collapsed ? 1 : layout->planes); plane++)
    b->layers[tiling->layer_count++] =
        (skw_layer){.w = layout->collapsed ? w : w + tiling->plane_offsets[plane],
                    .plane = layout->collapsed ? -1 : (int32_t)plane,
                    .u = left,
                    .v = first->v,
                    .width = (uint32_t)(right - left) + layout->subgrid,
                    .height = (uint32_t)(last->v - first->v) + layout->subgrid,
                    .first_tower = first_tower,
                    .tower_count = (uint32_t)tiling->tower_count - first_tower};
}

skw_status skw_towers_build(const skw_tile_layout *layout, const uint32_t *key_ends, uint32_t crowd,
                            skw_tiling *tiling) {
  builder b = {.layout = layout, .key_ends = key_ends, .crowd = crowd, .tiling = tiling};
  const size_t keys = skw_tile_layout_keys(layout);
  size_t bricks = 0;
  for (size_t key = 0; key < keys; key++)
    bricks += pieces_of(&b, key);
  const size_t stacks = layout->stack_count < bricks ? layout->stack_count : bricks;
  tiling->bricks = b.bricks = skw_allocate(bricks, sizeof *b.bricks);
  tiling->towers = b.towers = skw_allocate(bricks, sizeof *b.towers);
  tiling->layers = b.layers = skw_allocate(stacks * layout->planes, sizeof *b.layers);
  if (!b.bricks || !b.towers || !b.layers)
    return SKW_ERROR_MEMORY;

  const int32_t tile = (int32_t)layout->tile;
  size_t key = 0;
  for (uint32_t stack = 0; stack < layout->stack_count; stack++) {
    const uint32_t first_tower = (uint32_t)tiling->tower_count;
    for (int32_t row = 0; row < (int32_t)layout->tile_count[1]; row++)
      for (int32_t column = 0; column < (int32_t)layout->tile_count[0]; column++) {
        add_tile(&b, key, (layout->first_tile[0] + column) * tile,
                 (layout->first_tile[1] + row) * tile);
        key += layout->w_bins_per_stack;
      }
    if (tiling->tower_count > first_tower)
      add_layers(&b, stack, first_tower);
  }
  return SKW_OK;
}
