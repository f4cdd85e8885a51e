/* A line for each lane, so that the outputs of one step are neighbours. */
#include "math/warp.h"

#include <math.h>

enum { VECTORS = SKW_WARP_TAPS / SKW_LANES, STEPS = 64 };

/* Where some consecutive outputs of one line find their inputs, and their taps. */
typedef struct places {
  int32_t input[STEPS], phase[STEPS];
  float fraction[STEPS];
} places;

static void find_places(const skw_warp *warp, size_t line, size_t first, places *found) {
  const skw_warp_line at = warp->lines[line];
  const double last = (double)warp->inputs - SKW_WARP_TAPS, phases = (double)warp->phases;
#pragma omp simd
  for (int32_t i = 0; i < STEPS; i++) {
    const double t = at.first + ((double)first + i) * at.step, depth = at.square - t * t;
    double place = at.offset + at.slope * t + at.factor * sqrt(depth > 0 ? depth : 0) -
                   (0.5 * SKW_WARP_TAPS - 1);
    place = place > 0 ? place : 0;
    place = place < last ? place : last;
    const int32_t input = (int32_t)place;
    const double among = (place - input) * phases * (1 - 1e-15);
    found->input[i] = input;
    found->phase[i] = (int32_t)among;
    found->fraction[i] = (float)(among - (int32_t)among);
  }
}

SKW_INLINE skw_floats taps_at(const skw_warp *warp, const places *at, size_t i, size_t vector) {
  const float *taps = warp->taps + (size_t)at->phase[i] * SKW_WARP_TAPS + vector * SKW_LANES;
  const skw_floats below = skw_load(taps);
  return below + at->fraction[i] * (skw_load(taps + SKW_WARP_TAPS) - below);
}

SKW_INLINE void gather(const skw_warp *warp, const places *at, size_t i, size_t lines,
                       const float *from, float *to) {
  skw_floats sums[SKW_LANES];
  SKW_UNROLL
  for (size_t line = 0; line < SKW_LANES; line++) {
    const size_t own = line < lines ? line : 0;
    const float *inputs = from + own * warp->inputs + at[own].input[i];
    sums[line] = taps_at(warp, &at[own], i, 0) * skw_load(inputs);
    SKW_UNROLL
    for (size_t v = 1; v < VECTORS; v++)
      sums[line] += taps_at(warp, &at[own], i, v) * skw_load(inputs + v * SKW_LANES);
  }
  /* Each round adds the halves of two vectors, and interleaves them. */
  SKW_UNROLL
  for (int round = 1; round <= __builtin_ctz(SKW_LANES); round++) {
    const size_t half = SKW_LANES >> round;
    SKW_UNROLL
    for (size_t j = 0; j < half; j++)
      sums[j] = SKW_SHUFFLE(sums[j], sums[j + half], SKW_ZIP_LOW) +
                SKW_SHUFFLE(sums[j], sums[j + half], SKW_ZIP_HIGH);
  }
  if (lines == SKW_LANES)
    skw_store(to, sums[0]);
  else
    memcpy(to, sums, lines * sizeof *to);
}

SKW_INLINE void scatter(const skw_warp *warp, const places *at, size_t i, size_t lines,
                        const float *from, float *to) {
  for (size_t line = 0; line < lines; line++) {
    const float value = from[line];
    if (value == 0)
      continue;
    float *inputs = to + line * warp->inputs + at[line].input[i];
    SKW_UNROLL
    for (size_t v = 0; v < VECTORS; v++)
      skw_store(inputs + v * SKW_LANES,
                skw_load(inputs + v * SKW_LANES) + value * taps_at(warp, &at[line], i, v));
  }
}

void SKW_VARIANT(skw_warp_lines)(int threads, const skw_warp *warp, bool transposed,
                                 const float *from, float *to) {
#pragma omp parallel for num_threads(threads) schedule(dynamic, 32 / SKW_LANES)
  for (size_t line = 0; line < warp->line_count; line += SKW_LANES) {
    const size_t lines = warp->line_count - line < SKW_LANES ? warp->line_count - line : SKW_LANES;
    if (transposed)
      memset(to + line * warp->inputs, 0, lines * warp->inputs * sizeof *to);
    for (size_t first = 0; first < warp->outputs; first += STEPS) {
      const size_t steps = warp->outputs - first < STEPS ? warp->outputs - first : STEPS;
      const size_t start = first * warp->line_count + line;
      places at[SKW_LANES];
      for (size_t i = 0; i < steps; i++)
        __builtin_prefetch((transposed ? from : to) + start + i * warp->line_count, 0, 2);
      for (size_t own = 0; own < lines; own++)
        find_places(warp, line + own, first, &at[own]);
      for (size_t i = 0; i < steps; i++)
        if (transposed)
          scatter(warp, at, i, lines, from + start + i * warp->line_count,
                  to + line * warp->inputs);
        else
          gather(warp, at, i, lines, from + line * warp->inputs, to + start + i * warp->line_count);
    }
  }
}
