/* Interpolation of each line of a band-limited image at places of its own, and the transpose of
 * that. Two of them, one along each axis, turn an image of the sky into another projection. */
#ifndef SKW_MATH_WARP_H
#define SKW_MATH_WARP_H

#include "math/resample.h"
#include "skyweft/simd.h"

enum { SKW_WARP_TAPS = SKW_RESAMPLE_MOST_TAPS };

/* With t = first + i step, output i lies at input  offset + slope t + factor sqrt(square - t^2). */
typedef struct skw_warp_line {
  double first, step, offset, slope, factor, square;
} skw_warp_line;

/* It takes [line_count][inputs] to [outputs][line_count]. Zeroed, it is empty. */
typedef struct skw_warp {
  size_t line_count, inputs, outputs, phases;
  skw_warp_line *lines;
  float *taps; /* [phases + 1][SKW_WARP_TAPS], for places from one input to the next */
} skw_warp;

/* The caller fills the lines. Waves may be as fast as skw_resampler_band, and places must be half
 * the taps from the ends. Clear it even after a failure. */
skw_status skw_warp_create(size_t line_count, size_t inputs, size_t outputs, double tolerance,
                           skw_warp *warp);
void skw_warp_clear(skw_warp *warp);

void skw_warp_apply(const skw_services *services, const skw_warp *warp, bool transposed,
                    const float *from, float *to);

typedef void skw_warp_function(int threads, const skw_warp *warp, bool transposed,
                               const float *from, float *to);
SKW_DECLARE_VARIANTS(skw_warp_function, skw_warp_lines);

#endif
