#include "vis/weights/tiles.h"

#include <math.h>

enum { BEYOND = -1, PREFETCH_DISTANCE = 16, GROUP = 16 };

/* Each sample's cell, numbered within a box; or BEYOND. */
SKW_INLINE void locate(const skw_weight_grid *grid, skw_cell_box box, const skw_block *block,
                       int32_t *restrict cells) {
  const double middle = 0.5 * grid->width, *wavenumbers = block->wavenumbers;
  const double left = box.left, right = box.right, bottom = box.bottom, top = box.top;
  const size_t channels = block->channels;
  for (size_t r = 0; r < block->rows; r++, cells += channels) {
    const double *uvw = block->uvw + 3 * r;
    const double u = copysign(1, uvw[1] + 0.0) * uvw[0] * grid->scale_u;
    const double v = fabs(uvw[1]) * grid->scale_v;
#pragma omp simd
    for (size_t c = 0; c < channels; c++) {
      const double x = u * wavenumbers[c] + middle, y = v * wavenumbers[c];
      const bool inside = (x >= left) & (x < right) & (y >= bottom) & (y < top);
      const int32_t i = (int32_t)(inside ? x : left + BEYOND), j = (int32_t)(inside ? y : bottom);
      cells[c] = (j - box.bottom) * (box.right - box.left) + (i - box.left);
    }
  }
}

/* Marks add nothing. */
SKW_INLINE double usable_sum(size_t count, const float *weights) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; i++)
    sum += (double)weights[i] + fabsf(weights[i]);
  return 0.5 * sum;
}

/* Neighbouring channels mostly share a cell, and each run of them is added once. */
typedef struct runs {
  size_t last;
  int32_t cell;
  double sum;
  int32_t *cells;
  double *sums;
} runs;

SKW_INLINE void extend(runs *found, int32_t cell, double weight) {
  const int same = cell == found->cell;
  found->last += !same;
  found->sums[found->last] = found->sum = found->sum * same + weight;
  found->cells[found->last] = found->cell = cell;
}

/* A row is a straight line, so the channels between two in one cell are in it too. */
SKW_INLINE void extend_by_row(runs *found, size_t channels, const int32_t *cells,
                              const float *weights) {
  size_t c = 0;
  for (; c + GROUP <= channels; c += GROUP)
    if (cells[c] == cells[c + GROUP - 1] && cells[c] != BEYOND)
      extend(found, cells[c], usable_sum(GROUP, weights + c));
    else
      for (size_t i = c; i < c + GROUP; i++)
        extend(found, cells[i], usable_sum(1, weights + i));
  for (; c < channels; c++)
    extend(found, cells[c], usable_sum(1, weights + c));
}

SKW_INLINE void add_tile(const skw_weight_grid *grid, const skw_slab_view *tile) {
  int32_t cells[SKW_WEIGHT_TILE_SAMPLES], run_cells[SKW_WEIGHT_TILE_SAMPLES + 1];
  double run_sums[SKW_WEIGHT_TILE_SAMPLES + 1];
  locate(grid, (skw_cell_box){0, grid->width, 0, grid->height}, &tile->block, cells);
  runs found = {0, BEYOND, 0, run_cells, run_sums};
  const size_t channels = tile->block.channels;
  for (size_t r = 0; r < tile->block.rows; r++)
    extend_by_row(&found, channels, cells + r * channels, tile->weights + r * tile->row_stride);
  const size_t last = found.last;
  for (size_t run = 1; run <= last; run++) {
    if (run + PREFETCH_DISTANCE <= last && run_cells[run + PREFETCH_DISTANCE] != BEYOND)
      __builtin_prefetch(grid->density + run_cells[run + PREFETCH_DISTANCE], 1);
    if (run_cells[run] != BEYOND && run_sums[run] > 0) {
#pragma omp atomic
      grid->density[run_cells[run]] += run_sums[run];
    }
  }
}

SKW_INLINE void add_to_sums(size_t count, const float *own, const float *imaging,
                            skw_weight_sums *sums) {
  double imaging_sum = 0, data_sum = 0;
  float largest = 0;
  int32_t used = 0;
#pragma omp simd reduction(+ : imaging_sum, data_sum, used) reduction(max : largest)
  for (size_t i = 0; i < count; i++) {
    const float weight = imaging[i], data_weight = own[i];
    imaging_sum += weight > 0 ? weight : 0;
    data_sum += weight > 0 ? data_weight : 0;
    largest = weight > largest ? weight : largest;
    used += weight > 0;
  }
  sums->imaging += imaging_sum;
  sums->data += data_sum;
  sums->largest = largest > sums->largest ? largest : sums->largest;
  sums->counts.used += (uint64_t)used;
  int32_t unexplained = (int32_t)count - used;
  for (int cause = 0; cause < SKW_DROP_CAUSES && unexplained; cause++) {
    const float mark = skw_drop_mark((skw_drop_cause)cause);
    int32_t dropped = 0;
#pragma omp simd reduction(+ : dropped)
    for (size_t i = 0; i < count; i++)
      dropped += imaging[i] == mark;
    sums->counts.dropped[cause] += (uint64_t)dropped;
    unexplained -= dropped;
  }
}

SKW_INLINE double longest_baseline(const skw_slab_view *tile) {
  double longest = 0;
  for (size_t r = 0; r < tile->block.rows; r++) {
    const double *uvw = tile->block.uvw + 3 * r;
    size_t end = tile->block.channels;
    while (end > 0 && tile->weights[r * tile->row_stride + end - 1] == 0)
      end--;
    const double k = end ? tile->block.wavenumbers[end - 1] : 0;
    const double square = (uvw[0] * uvw[0] + uvw[1] * uvw[1] + uvw[2] * uvw[2]) * k * k;
    longest = square > longest ? square : longest;
  }
  return sqrt(longest);
}

SKW_INLINE double mean_wavenumber(const skw_slab_view *tile) {
  float columns[SKW_WEIGHT_TILE_SAMPLES];
  const size_t channels = tile->block.channels;
  const float share = 1 / (float)tile->block.rows; /* so that no sum overflows */
  for (size_t c = 0; c < channels; c++)
    columns[c] = 0;
  for (size_t r = 0; r < tile->block.rows; r++)
#pragma omp simd
    for (size_t c = 0; c < channels; c++)
      columns[c] += share * tile->weights[r * tile->row_stride + c];
  double sum = 0, weight = 0;
#pragma omp simd reduction(+ : sum, weight)
  for (size_t c = 0; c < channels; c++) {
    sum += columns[c] * tile->block.wavenumbers[c];
    weight += columns[c];
  }
  return weight > 0 ? sum / weight : 0;
}

SKW_INLINE void apply_to_tile(const skw_weight_grid *grid, const skw_slab_view *tile,
                              skw_weight_sums *sums) {
  int32_t cells[SKW_WEIGHT_TILE_SAMPLES];
  float own[SKW_WEIGHT_TILE_SAMPLES], imaging[SKW_WEIGHT_TILE_SAMPLES];
  const size_t channels = tile->block.channels, count = tile->block.rows * channels;
  locate(grid, grid->box, &tile->block, cells);
  if (grid->factors)
    for (size_t i = 0; i < count; i++)
      imaging[i] = grid->factors[cells[i] == BEYOND ? 0 : cells[i]];
  else
    for (size_t i = 0; i < count; i++)
      imaging[i] = 1;

  for (size_t r = 0, first = 0; r < tile->block.rows; r++, first += channels) {
    float *weights = tile->weights + r * tile->row_stride;
#pragma omp simd
    for (size_t c = 0; c < channels; c++) {
      const float weight = weights[c], product = weight * imaging[first + c];
      float marked = product > 0 ? product : skw_drop_mark(SKW_DROP_UV_LIMITS);
      marked = cells[first + c] == BEYOND ? skw_drop_mark(SKW_DROP_BEYOND_GRID) : marked;
      marked = weight > 0 ? marked : weight;
      own[first + c] = weight;
      imaging[first + c] = marked;
      weights[c] = marked > 0 ? marked : 0;
    }
  }
  const double before = sums->imaging;
  add_to_sums(count, own, imaging, sums);
  sums->wavenumbers += (sums->imaging - before) * mean_wavenumber(tile);
  sums->longest_baseline = fmax(sums->longest_baseline, longest_baseline(tile));
}

/* A tile of one channel is a column of its slab. Copied, it is in the cache, and the compiler knows
 * that its loops over channels are none. */
SKW_INLINE skw_slab_view copy_column(const skw_slab_view *tile, float *weights) {
  for (size_t r = 0; r < tile->block.rows; r++)
    weights[r] = tile->weights[r * tile->row_stride];
  skw_slab_view copy = {.block = tile->block, .row_stride = 1, .weights = weights};
  copy.block.channels = 1;
  return copy;
}

static void add(const skw_weight_grid *grid, const skw_slab_view *tile) {
  if (tile->block.channels > 1) {
    add_tile(grid, tile);
    return;
  }
  float weights[SKW_WEIGHT_TILE_SAMPLES];
  const skw_slab_view column = copy_column(tile, weights);
  add_tile(grid, &column);
}

static void apply(const skw_weight_grid *grid, const skw_slab_view *tile, skw_weight_sums *sums) {
  if (tile->block.channels > 1) {
    apply_to_tile(grid, tile, sums);
    return;
  }
  float weights[SKW_WEIGHT_TILE_SAMPLES];
  const skw_slab_view column = copy_column(tile, weights);
  apply_to_tile(grid, &column, sums);
  for (size_t r = 0; r < tile->block.rows; r++)
    tile->weights[r * tile->row_stride] = weights[r];
}

const skw_weight_loops SKW_VARIANT(skw_weight_loops) = {add, apply};
