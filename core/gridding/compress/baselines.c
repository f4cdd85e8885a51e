#include "gridding/compress/baselines.h"

#include <stdbool.h>
#include <stdlib.h>

#include "math/ordering.h"
#include "runtime/error.h"
#include "runtime/memory.h"

/* With fewer baselines, the interpolation matrices would outweigh the rows. */
enum { FEWEST_STEPS = 6, FEWEST_BASELINES = 128 };

/* How many stations there are, or 0 if some rows have none. */
static size_t count_stations(const skw_coordinates *nodes, size_t *rows) {
  uint32_t highest = 0;
  *rows = 0;
  for (const skw_block *block = nodes->blocks; block < nodes->blocks + nodes->block_count;
       block++) {
    if (!block->stations || !block->times)
      return 0;
#pragma omp simd reduction(max : highest)
    for (size_t i = 0; i < 2 * block->rows; i++)
      highest = (uint32_t)block->stations[i] > highest ? (uint32_t)block->stations[i] : highest;
    *rows += block->rows;
  }
  return highest < UINT16_MAX ? highest + 1 : 0;
}

static size_t baseline_of(const skw_block *block, size_t row, size_t stations) {
  return (size_t)block->stations[2 * row] * stations + (size_t)block->stations[2 * row + 1];
}

static uint32_t kind_of(const skw_block *blocks, size_t b) {
  uint32_t kind = 0;
  while (blocks[kind].wavenumbers != blocks[b].wavenumbers ||
         blocks[kind].channels != blocks[b].channels)
    kind++;
  return kind;
}

/* A counting sort. Returns the most rows that a baseline has. */
static uint32_t group_rows(const skw_coordinates *nodes, size_t stations, skw_baselines *all) {
  const skw_block *blocks = nodes->blocks;
  for (size_t b = 0, first = 0; b < nodes->block_count; b++) {
    all->first_nodes[b] = first;
    first += blocks[b].rows * blocks[b].channels;
    for (size_t r = 0; r < blocks[b].rows; r++)
      all->ends[baseline_of(&blocks[b], r, stations)]++;
  }
  uint32_t most = 0;
  for (uint32_t i = 0, start = 0; i < all->count; i++) {
    const uint32_t rows = all->ends[i];
    most = rows > most ? rows : most;
    all->ends[i] = start;
    start += rows;
  }
  for (uint32_t b = 0; b < nodes->block_count; b++) {
    const uint32_t kind = kind_of(blocks, b);
    for (uint32_t r = 0; r < blocks[b].rows; r++)
      all->rows[all->ends[baseline_of(&blocks[b], r, stations)]++] = (skw_track_row){b, r, 0, kind};
  }
  return most;
}

static skw_status list_times(uint32_t most, skw_baselines *all) {
  if (!(all->times = skw_allocate(most, sizeof *all->times)))
    return SKW_ERROR_MEMORY;
  uint32_t start = 0;
  for (const uint32_t *end = all->ends; *end - start < most; end++)
    start = *end;
  for (uint32_t i = 0; i < most; i++)
    all->times[i] = all->blocks[all->rows[start + i].block].times[all->rows[start + i].row];
  qsort(all->times, most, sizeof *all->times, skw_compare_doubles);
  for (uint32_t i = 0; i < most; i++)
    if (all->times[i] > (all->step_count ? all->times[all->step_count - 1] : 0) &&
        all->times[i] < 1e12)
      all->times[all->step_count++] = all->times[i];
  return SKW_OK;
}

static uint64_t key_of(const skw_track_row *row) {
  return (uint64_t)row->kind << 32 | row->step;
}

static int by_kind_and_step(const void *left, const void *right) {
  return (key_of(left) > key_of(right)) - (key_of(left) < key_of(right));
}

static bool is_masked(const skw_baselines *all, const skw_track_row *row, const float *mask) {
  mask += skw_row_node(all, row);
  for (size_t c = 0; c < all->blocks[row->block].channels; c++)
    if (mask[c] != 0)
      return false;
  return true;
}

/* A masked row's uvw may be anything. It is given a kind that puts it last. */
static void order_rows(const skw_baselines *all, const float *mask, skw_track_row *rows,
                       size_t count) {
  bool ordered = true;
  for (size_t i = 0, next = 0; i < count; i++) {
    const double time = all->blocks[rows[i].block].times[rows[i].row];
    if (next >= all->step_count || all->times[next] != time)
      next = skw_count_up_to(all->times, all->step_count, time) - 1;
    rows[i].step =
        next < all->step_count && all->times[next] == time ? (uint32_t)next : SKW_NO_STEP;
    next++;
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (!mask || !is_masked(all, &rows[i], mask)) {
      ordered &= kept == 0 || key_of(&rows[kept - 1]) <= key_of(&rows[i]);
      rows[kept++] = rows[i];
    }
  for (size_t i = kept; i < count; i++)
    rows[i].kind = SKW_MASKED_KIND;
  if (!ordered)
    qsort(rows, kept, sizeof *rows, by_kind_and_step);
}

skw_status skw_baselines_sort(int threads, const skw_coordinates *nodes, const float *mask,
                              skw_baselines *all) {
  size_t rows = 0;
  const size_t stations = count_stations(nodes, &rows), count = stations * stations;
  *all = (skw_baselines){.blocks = nodes->blocks};
  if (count < FEWEST_BASELINES || count > rows || rows > UINT32_MAX)
    return SKW_OK;
  all->first_nodes = skw_allocate(nodes->block_count, sizeof *all->first_nodes);
  all->ends = skw_allocate_zeroed(count, sizeof *all->ends);
  all->rows = skw_allocate(rows, sizeof *all->rows);
  if (!all->first_nodes || !all->ends || !all->rows)
    return SKW_ERROR_MEMORY;
  all->count = count;
  SKW_TRY(list_times(group_rows(nodes, stations, all), all));
  if (all->step_count < FEWEST_STEPS || rows < FEWEST_BASELINES * all->step_count)
    skw_baselines_clear(all);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
  for (size_t i = 0; i < all->count; i++) {
    const uint32_t start = i ? all->ends[i - 1] : 0;
    order_rows(all, mask, all->rows + start, all->ends[i] - start);
  }
  return SKW_OK;
}

void skw_baselines_clear(skw_baselines *baselines) {
  skw_release(baselines->first_nodes);
  skw_release(baselines->ends);
  skw_release(baselines->rows);
  skw_release(baselines->times);
  *baselines = (skw_baselines){0};
}
