#include "sky/draw_loops.h"

enum { VECTORS = SKW_DRAW_BLOCK / SKW_LANES };

static void along(long length, float value, const float *weights, float *pixels) {
#pragma omp simd
  for (long i = 0; i < length; i++)
    pixels[i] += value * weights[i];
}

static void up(long count, const skw_drawn_row *rows, long length, long columns, long width,
               float *image) {
  const skw_drawn_row *first = rows, *end = rows;
  for (long y = rows->first; y < rows[count - 1].first + length; y++) {
    while (end < rows + count && end->first <= y)
      end++;
    while (first->first + length <= y)
      first++;
    float *pixels = image + y * width, block[SKW_DRAW_BLOCK];
    for (long i = 0; i < columns; i += 16)
      __builtin_prefetch(pixels + i, 1);
    skw_floats sums[VECTORS] = {0};
    for (const skw_drawn_row *row = first; row < end; row++) {
      const float weight = row->weights[y - row->first];
      SKW_UNROLL
      for (long v = 0; v < VECTORS; v++)
        sums[v] += weight * skw_load(row->values + v * SKW_LANES);
    }
    SKW_UNROLL
    for (long v = 0; v < VECTORS; v++)
      skw_store(block + v * SKW_LANES, sums[v]);
    along(columns, 1, block, pixels);
  }
}

const skw_draw_loops SKW_VARIANT(skw_draw_loops) = {along, up};
