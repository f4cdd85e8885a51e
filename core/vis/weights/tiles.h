/* The weight grid's loops over samples, compiled for each instruction set. */
#ifndef SKW_VIS_WEIGHTS_TILES_H
#define SKW_VIS_WEIGHTS_TILES_H

#include "skyweft/simd.h"
#include "vis/weights/grid.h"

enum { SKW_WEIGHT_TILE_SAMPLES = 2048 };

/* A tile is a view of at most that many samples. */
typedef struct skw_weight_loops {
  /* Any number of threads may add to one grid at once. */
  void (*add)(const skw_weight_grid *grid, const skw_slab_view *tile);
  void (*apply)(const skw_weight_grid *grid, const skw_slab_view *tile, skw_weight_sums *sums);
} skw_weight_loops;

SKW_DECLARE_VARIANTS(const skw_weight_loops, skw_weight_loops);

#endif
