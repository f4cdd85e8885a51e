/* The cost model: which kernel, tiles, bins and layers meet the tolerance soonest. */
#ifndef SKW_GRIDDING_TILING_CHOOSE_H
#define SKW_GRIDDING_TILING_CHOOSE_H

#include <stdbool.h>

#include "gridding/tiling/kernel.h"
#include "gridding/tiling/survey.h"

/* What a brick costs beside the transforms of its planes, and a tower beside its bricks, in such
 * transforms. */
#define SKW_BRICK_OVERHEAD 1.5
#define SKW_TOWER_OVERHEAD 1.5

enum { SKW_BANK_PLANES = 4 }; /* a backend may spread into so many at the cost of one */

typedef struct skw_tile_layout {
  const skw_kernel_design *kernel;
  uint32_t grid[2];
  uint32_t tile, margin, subgrid;
  bool collapsed; /* or each plane of each bin is a layer of its own */

  double first_w, thickness;              /* of the bins */
  uint32_t planes, span;                  /* of a brick, which spans so many bins */
  double carried[SKW_TILING_MAX_PLANES];  /* the range of w that one plane can carry, two, ... */
  uint32_t stack_count, w_bins_per_stack; /* a stack is the bins that share a layer */
  bool thins;   /* each brick will take only the planes that its samples need */
  double dense; /* so many samples, with a bank fewer, save the cost of a transform; or 0 */

  int32_t first_tile[2];
  uint32_t tile_count[2];
  /* Smaller subgrids, with an estimate of the largest |w| from a layer's that each can take. */
  uint32_t narrower_count, narrower_side[SKW_TILING_MAX_NARROWER];
  double narrower_reach[SKW_TILING_MAX_NARROWER];
  double cost; /* nanoseconds */
} skw_tile_layout;

/* What to add to a position in cells, so that its floor counts from the first cell of tile 0. */
static inline double skw_tile_layout_offset(const skw_tile_layout *layout) {
  return 1 - 0.5 * layout->kernel->support - layout->margin;
}

/* Samples are sorted by stack, then tile row, tile column and bin. */
static inline size_t skw_tile_layout_keys(const skw_tile_layout *layout) {
  return (size_t)layout->stack_count * layout->tile_count[1] * layout->tile_count[0] *
         layout->w_bins_per_stack;
}

/* The fewest planes that carry a range of w, or else the most that a brick can have. */
static inline uint32_t skw_tile_layout_planes(const skw_tile_layout *layout, double thickness) {
  uint32_t planes = 1;
  while (planes < SKW_TILING_MAX_PLANES && layout->carried[planes - 1] < thickness)
    planes++;
  return planes;
}

/* The least side of a padded grid that the transforms and the tiles allow. */
uint32_t skw_grid_side(uint32_t pixels, double oversampling);
/* Sets the first tile and the count of tiles along each axis. */
void skw_tile_layout_cover(const skw_tile_survey *survey, skw_tile_layout *layout);
/* Of step 4, in nanoseconds. */
double skw_layer_cost(const skw_tiling_request *request, const skw_tile_layout *layout);

/* `caution` multiplies the estimated margins; infinity rules out collapsing. The request must
 * have a max_grid_bytes. */
skw_status skw_tile_layout_choose(const skw_tiling_request *request, const skw_tiling *tiling,
                                  const skw_tile_survey *survey, double caution, int threads,
                                  skw_tile_layout *layout);
/* Keeps the grid, tiles and bins that were chosen for a tighter tolerance, and gives them the
 * request's kernel, planes and subgrids. The cost is infinite if they cannot be kept. */
skw_status skw_tile_layout_loosen(const skw_tiling_request *request, const skw_tiling *tiling,
                                  const skw_tile_survey *survey, skw_tile_layout *layout);

#endif
