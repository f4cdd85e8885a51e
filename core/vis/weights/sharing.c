#include "vis/weights/sharing.h"

#include <string.h>

enum { CELLS_AT_ONCE = 1 << 20 };

/* The smallest box that holds every rank's. False if none has a sample. */
static skw_status unite_boxes(skw_weight_grid *grid, skw_ranks *ranks, bool *any) {
  double edges[4] = {0, -0.5 * grid->width, 0.5 * grid->width, 0};
  if (grid->density)
    memcpy(edges, (double[]){1, -grid->box.left, grid->box.right, grid->box.top}, sizeof edges);
  SKW_TRY(skw_ranks_reduce(ranks, SKW_MAX_DOUBLES, edges, 4));
  *any = edges[0] > 0;
  if (*any)
    grid->box = (skw_cell_box){(int32_t)-edges[1], (int32_t)edges[2], 0, (int32_t)edges[3]};
  return SKW_OK;
}

/* Only the box travels, a few of its rows at a time. */
static skw_status sum_box(const skw_weight_grid *grid, skw_ranks *ranks, double *packed) {
  const size_t width = (size_t)(grid->box.right - grid->box.left), top = (size_t)grid->box.top;
  const size_t step = CELLS_AT_ONCE / width, stride = (size_t)grid->width;
  for (size_t first = 0; first < top; first += step) {
    const size_t rows = top - first < step ? top - first : step;
    double *cells = grid->density + first * stride + grid->box.left;
    for (size_t y = 0; y < rows; y++)
      memcpy(packed + y * width, cells + y * stride, width * sizeof *packed);
    SKW_TRY(skw_ranks_reduce(ranks, SKW_SUM_DOUBLES, packed, rows * width));
    for (size_t y = 0; y < rows; y++)
      memcpy(cells + y * stride, packed + y * width, width * sizeof *packed);
  }
  return SKW_OK;
}

skw_status skw_weight_grid_combine(skw_weight_grid *grid, skw_ranks *ranks) {
  bool any = false;
  if (skw_rank_count(ranks) > 1)
    SKW_TRY(unite_boxes(grid, ranks, &any));
  if (!any)
    return SKW_OK;
  if (!grid->density)
    grid->density = skw_allocate_zeroed((size_t)grid->width * (size_t)grid->height, sizeof(double));
  if (!grid->density)
    return SKW_ERROR_MEMORY;
  if (grid->weighting.scheme == SKW_WEIGHT_NATURAL)
    return SKW_OK;
  double *packed = skw_allocate(CELLS_AT_ONCE, sizeof *packed);
  const skw_status status = packed ? sum_box(grid, ranks, packed) : SKW_ERROR_MEMORY;
  skw_release(packed);
  return status;
}

/* As doubles, which count exactly up to 9e15. */
skw_status skw_sample_counts_combine(skw_sample_counts *counts, skw_ranks *ranks) {
  double numbers[SKW_DROP_CAUSES + 1] = {[SKW_DROP_CAUSES] = (double)counts->used};
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    numbers[cause] = (double)counts->dropped[cause];
  SKW_TRY(skw_ranks_reduce(ranks, SKW_SUM_DOUBLES, numbers, SKW_DROP_CAUSES + 1));
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    counts->dropped[cause] = (uint64_t)numbers[cause];
  counts->used = (uint64_t)numbers[SKW_DROP_CAUSES];
  return SKW_OK;
}

skw_status skw_weight_sums_combine(skw_weight_sums *sums, skw_ranks *ranks) {
  double totals[3] = {sums->imaging, sums->data, sums->wavenumbers};
  double largest[2] = {sums->largest, sums->longest_baseline};
  SKW_TRY(skw_ranks_reduce(ranks, SKW_SUM_DOUBLES, totals, 3));
  SKW_TRY(skw_ranks_reduce(ranks, SKW_MAX_DOUBLES, largest, 2));
  *sums = (skw_weight_sums){totals[0], totals[1], largest[0], largest[1], totals[2], sums->counts};
  return skw_sample_counts_combine(&sums->counts, ranks);
}
