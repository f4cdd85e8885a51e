/* Mixed-radix butterflies, depth first so that a long transform soon fits in the cache. */
#include "lanes/butterflies.h"
#include "lanes/lane_fft.h"

SKW_INLINE void in_place(skw_complexes *data, size_t radix, size_t stride,
                         const skw_complex *twiddles, bool twiddled, bool backward) {
  skw_complexes x[LARGEST_RADIX];
  SKW_UNROLL
  for (size_t q = 0; q < radix; q++)
    x[q] = fetch_element(data + q * stride);
  butterfly(x, radix, twiddles, twiddled, backward);
  SKW_UNROLL
  for (size_t q = 0; q < radix; q++)
    put_element(data + q * stride, x[q]);
}

SKW_INLINE void sweep_radix(const lane_fft_stage *stage, size_t radix, skw_complexes *data,
                            size_t length, bool backward) {
  const size_t stride = stage->stride;
  const skw_complex *twiddles = stage->twiddles;
  for (skw_complexes *group = data; group < data + length; group += radix * stride) {
    in_place(group, radix, stride, NULL, false, backward);
    for (size_t j = 1; j < stride; j++)
      in_place(group + j, radix, stride, twiddles + j * (radix - 1), true, backward);
  }
}

/* One stage over `length` elements, which may hold several of its groups. */
SKW_INLINE void sweep(const lane_fft_stage *stage, skw_complexes *data, size_t length,
                      bool backward) {
  if (stage->radix == 8)
    sweep_radix(stage, 8, data, length, backward);
  else if (stage->radix == 4)
    sweep_radix(stage, 4, data, length, backward);
  else if (stage->radix == 5)
    sweep_radix(stage, 5, data, length, backward);
  else if (stage->radix == 3)
    sweep_radix(stage, 3, data, length, backward);
  else
    sweep_radix(stage, 2, data, length, backward);
}

void SKW_VARIANT(lane_fft_stage_forward)(const lane_fft_stage *stage, skw_complexes *data,
                                         size_t length) {
  sweep(stage, data, length, false);
}

void SKW_VARIANT(lane_fft_stage_backward)(const lane_fft_stage *stage, skw_complexes *data,
                                          size_t length) {
  sweep(stage, data, length, true);
}

/* Pieces of this many elements stay in the first-level cache, and go through a stage whole. */
enum { CACHED_LENGTH = 32768 / sizeof(skw_complexes) };

static size_t piece_length(const lane_fft_stage *stage, size_t length) {
  return length <= CACHED_LENGTH ? length : stage->stride;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as there are stages */
static void forward_from(const lane_fft_stage *stage, skw_complexes *data, size_t length) {
  SKW_VARIANT(lane_fft_stage_forward)(stage, data, length);
  const size_t piece = piece_length(stage, length);
  for (size_t start = 0; stage->stride > 1 && start < length; start += piece)
    forward_from(stage + 1, data + start, piece);
}

static void backward_to(const lane_fft_stage *stage, skw_complexes *data, size_t length) {
  const size_t piece = piece_length(stage, length);
  for (size_t start = 0; stage->stride > 1 && start < length; start += piece)
    backward_to(stage + 1, data + start, piece);
  SKW_VARIANT(lane_fft_stage_backward)(stage, data, length);
}
/* NOLINTEND(misc-no-recursion) */

void SKW_VARIANT(lane_fft_forward)(const lane_fft *fft, skw_complexes *data) {
  forward_from(fft->stages, data, fft->length);
}

void SKW_VARIANT(lane_fft_backward)(const lane_fft *fft, skw_complexes *data) {
  backward_to(fft->stages, data, fft->length);
}
