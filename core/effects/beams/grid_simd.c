/* From a map's points to pixels. */
#include "effects/beams/grid.h"

#include <math.h>

static float in_column(const skw_beam_grid *grid, const float *point, size_t phase) {
  float sum = 0;
  for (size_t t = 0; t < 4; t++)
    sum += grid->taps[t][phase] * point[t * grid->columns];
  return sum;
}

/* Writes whole vectors, and so a little past the last value. */
static void expand_in_row(const skw_beam_grid *grid, const float *map, size_t x, size_t y,
                          size_t count, float *restrict values) {
  const size_t stride = grid->stride, phase = y % stride;
  const float *point = map + y / stride * grid->columns + x / stride;
  float b = in_column(grid, point, phase), c = in_column(grid, point + 1, phase),
        d = in_column(grid, point + 2, phase);
  for (size_t from = x % stride; count > 0; from = 0, point++) {
    const float a = b;
    b = c;
    c = d;
    d = in_column(grid, point + 3, phase);
    const size_t length = stride - from < count ? stride - from : count;
    for (size_t i = 0; i < length; i += SKW_LANES)
      skw_store(values + i, a * skw_load(grid->taps[0] + from + i) +
                                b * skw_load(grid->taps[1] + from + i) +
                                c * skw_load(grid->taps[2] + from + i) +
                                d * skw_load(grid->taps[3] + from + i));
    values += length;
    count -= length;
  }
}

SKW_INLINE void use_factors(const skw_map_use *use, size_t first, size_t count,
                            const float *factors) {
  float *to = use->to + first;
  if (!use->from) {
    memcpy(to, factors, count * sizeof *to);
    return;
  }
  const float *from = use->from + first, limit = use->limit;
  if (use->divides) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      to[i] += from[i] / (factors[i] > limit ? factors[i] : INFINITY);
    return;
  }
  if (use->adds) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      to[i] += from[i] * factors[i];
    return;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    to[i] = from[i] * factors[i];
}

void SKW_VARIANT(skw_beam_grid_loop)(const skw_beam_grid *grid, const float *map, skw_range pixels,
                                     const skw_map_use *use) {
  enum { PIECE = 512 };
  const size_t width = grid->geometry.width;
  float factors[PIECE + SKW_LANES];
  for (size_t at = pixels.first, count = 0; at < pixels.end; at += count) {
    const size_t x = at % width;
    count = width - x < pixels.end - at ? width - x : pixels.end - at;
    count = count < PIECE ? count : PIECE;
    expand_in_row(grid, map, x, at / width, count, factors);
    use_factors(use, at - pixels.first, count, factors);
  }
}
