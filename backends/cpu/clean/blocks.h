/* A short list is cut into blocks of 16 points, and those into groups of 16 blocks. Each knows its
 * bounding box, so a component visits only the blocks within its reach. For *_simd.c files. */
#ifndef SKW_CPU_CLEAN_BLOCKS_H
#define SKW_CPU_CLEAN_BLOCKS_H

#include <stdlib.h>

#include "clean/pieces.h"

enum {
  FAN = 16,
  GROUP = FAN * FAN,
  WHOLE_BLOCK = (1 << FAN) - 1,
  MOST_RUNS = 6,
  FAR_AWAY = 1 << 30
};

/* Sixteen points, blocks or groups. An unused one lies far away, with no strength. */
typedef struct node {
  int32_t low_x[FAN], low_y[FAN], high_x[FAN], high_y[FAN];
  float strength[FAN];
  /* Of points: a bit for each that starts a run along a row, or 0 if there are too many runs. */
  _Alignas(64) uint32_t runs;
} node;

/* A component, and where it is being subtracted. */
typedef struct source {
  skw_point position;
  int32_t beyond, reach;
  const float *flux;
  const skw_raster *psf;
  size_t polarizations;
} source;

static const uint32_t member_bits[FAN] = {1,   2,   4,    8,    16,   32,   64,    128,
                                          256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

#define FOR_EACH_BIT(index, bits)                                                                  \
  for (size_t index##_rest = (bits), index;                                                        \
       index##_rest && ((index) = __builtin_ctzll(index##_rest), 1);                               \
       index##_rest &= index##_rest - 1)

static inline void enclose(const node *child, node *parent, size_t member) {
  int32_t low_x = FAR_AWAY, low_y = FAR_AWAY, high_x = -FAR_AWAY, high_y = -FAR_AWAY;
  for (int i = 0; child && i < FAN; i++) {
    low_x = cpu_least(low_x, child->low_x[i]);
    low_y = cpu_least(low_y, child->low_y[i]);
    high_x = cpu_greatest(high_x, child->high_x[i]);
    high_y = cpu_greatest(high_y, child->high_y[i]);
  }
  parent->low_x[member] = low_x;
  parent->low_y[member] = low_y;
  parent->high_x[member] = high_x;
  parent->high_y[member] = high_y;
  parent->strength[member] = 0;
}

static inline uint32_t find_runs(const skw_point *points) {
  uint32_t runs = 1;
  for (int i = 1; i < FAN; i++)
    runs |= (uint32_t)((points[i].y != points[i - 1].y) | (points[i].x != points[i - 1].x + 1))
            << i;
  return __builtin_popcount(runs) <= MOST_RUNS ? runs : 0;
}

/* Fills the FAN blocks of group g, and the group itself. */
static inline void plant_group(const skw_short_list *list, size_t g, node *blocks, node *group) {
  const skw_point *points = cpu_data(list->points);
  for (size_t b = g * FAN; b < (g + 1) * FAN; b++) {
    node *block = &blocks[b % FAN];
    for (size_t i = 0, n = b * FAN; i < FAN; i++, n++) {
      if (n >= list->count) {
        enclose(NULL, block, i);
        continue;
      }
      block->low_x[i] = block->high_x[i] = points[n].x;
      block->low_y[i] = block->high_y[i] = points[n].y;
      block->strength[i] = 0;
    }
    block->runs = (b + 1) * FAN <= list->count ? find_runs(points + b * FAN) : 0;
    enclose(block, group, b % FAN);
  }
}

/* A bit for each member whose box comes within reach. */
SKW_INLINE uint32_t members_in_reach(const node *members, const source *from) {
  const int32_t x = from->position.x, y = from->position.y, reach = from->reach;
  uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
  for (int i = 0; i < FAN; i++)
    bits |= member_bits[i] &
            -(uint32_t)((members->low_x[i] <= x + reach) & (members->high_x[i] >= x - reach) &
                        (members->low_y[i] <= y + reach) & (members->high_y[i] >= y - reach));
  return bits;
}

SKW_INLINE skw_ints load_ints(const int32_t *from) {
  skw_ints loaded;
  memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

/* With one plane and a PSF of whole pixels, a run of points needs one vector of the PSF. Returns
 * false, having done nothing, if such a vector would cross an end of the PSF's memory. */
SKW_INLINE bool take_runs(const source *from, const node *block, float *values) {
  static const int32_t lanes[FAN] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const int32_t width = (int32_t)from->psf->width, height = (int32_t)from->psf->height;
  const int32_t left = from->position.x - width / 2, top = from->position.y - height / 2;
  const float *psf = from->psf->buffer->data;
  skw_floats samples[FAN / SKW_LANES] = {{0}};
  FOR_EACH_BIT(n, block->runs) {
    const int32_t i = block->low_x[n] - left - (int32_t)n, j = block->low_y[n] - top;
    const ptrdiff_t start = (ptrdiff_t)j * width + i;
    if (j < 0 || j >= height || i <= -FAN || i >= width)
      continue;
    if (start < 0 || start + FAN > (ptrdiff_t)width * height)
      return false;
    SKW_UNROLL
    for (int k = 0; k < FAN; k += SKW_LANES)
      samples[k / SKW_LANES] = skw_select(load_ints(lanes + k) >= (int32_t)n,
                                          skw_load(psf + start + k), samples[k / SKW_LANES]);
  }
  SKW_UNROLL
  for (int k = 0; k < FAN; k += SKW_LANES) {
    const skw_ints x = load_ints(block->low_x + k), y = load_ints(block->low_y + k);
    const skw_ints dx = x - from->position.x, dy = y - from->position.y;
    const int32_t reach = from->reach, beyond = from->beyond;
    const skw_ints wanted = (x >= left) & (x < left + width) & (y >= top) & (y < top + height) &
                            (dx <= reach) & (dx >= -reach) & (dy <= reach) & (dy >= -reach) &
                            ((dx > beyond) | (dx < -beyond) | (dy > beyond) | (dy < -beyond));
    const skw_floats old = skw_load(values + k);
    skw_store(values + k, skw_select(wanted, old - *from->flux * samples[k / SKW_LANES], old));
  }
  return true;
}

#endif
