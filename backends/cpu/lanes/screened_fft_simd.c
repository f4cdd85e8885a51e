#include "lanes/screened_fft.h"

#include "lanes/butterflies.h"

/* The first stage, whose one group is the whole line. */
SKW_INLINE void window_radix(const lane_fft_stage *stage, size_t radix, lane_window window,
                             skw_complexes *line, bool backward) {
  const size_t stride = stage->stride;
  const skw_complex *twiddles = stage->twiddles;
  skw_complexes outside = {0};
  for (size_t j = 0; j < stride; j++, twiddles += radix - 1) {
    skw_complexes x[LARGEST_RADIX], *places[LARGEST_RADIX];
    SKW_UNROLL
    for (size_t q = 0; q < radix; q++) {
      const size_t i = j + q * stride - window.first;
      places[q] = i < window.count ? window.elements + i : &outside;
      x[q] = fetch_element(backward ? line + j + q * stride : places[q]);
    }
    butterfly(x, radix, twiddles, true, backward);
    SKW_UNROLL
    for (size_t q = 0; q < radix; q++)
      put_element(backward ? places[q] : line + j + q * stride, x[q]);
  }
}

SKW_INLINE void window_stage(const lane_fft_stage *stage, lane_window window, skw_complexes *line,
                             bool backward) {
  if (stage->radix == 8)
    window_radix(stage, 8, window, line, backward);
  else if (stage->radix == 4)
    window_radix(stage, 4, window, line, backward);
  else if (stage->radix == 5)
    window_radix(stage, 5, window, line, backward);
  else
    window_radix(stage, 3, window, line, backward);
}

/* The last stage, which has no twiddles. */
SKW_INLINE void screen_radix(size_t radix, size_t length, lane_screen screen, bool conjugate,
                             bool add, skw_complexes *line, bool backward) {
  for (size_t first = 0; first < length; first += radix) {
    const skw_complexes *phases = screen.phases + first;
    skw_complexes x[LARGEST_RADIX], *sum = screen.sum + first;
    SKW_UNROLL
    for (size_t q = 0; q < radix; q++)
      x[q] = !backward   ? fetch_element(line + first + q)
             : conjugate ? skw_multiply(sum[q], phases[q])
                         : skw_multiply_conjugate(sum[q], phases[q]);
    butterfly(x, radix, NULL, false, backward);
    SKW_UNROLL
    for (size_t q = 0; q < radix; q++) {
      if (backward) {
        put_element(line + first + q, x[q]);
        continue;
      }
      const skw_floats re = phases[q].re, im = conjugate ? -phases[q].im : phases[q].im;
      put_element(sum + q,
                  (skw_complexes){(add ? sum[q].re + x[q].re * re : x[q].re * re) - x[q].im * im,
                                  (add ? sum[q].im + x[q].im * re : x[q].im * re) + x[q].re * im});
    }
  }
}

SKW_INLINE void screen_stage(const lane_fft_stage *stage, size_t length, lane_screen screen,
                             bool add, skw_complexes *line, bool backward) {
  if (stage->radix == 8 && screen.conjugate)
    screen_radix(8, length, screen, true, add, line, backward);
  else if (stage->radix == 8)
    screen_radix(8, length, screen, false, add, line, backward);
  else if (screen.conjugate)
    screen_radix(4, length, screen, true, add, line, backward);
  else
    screen_radix(4, length, screen, false, add, line, backward);
}

void SKW_VARIANT(screened_fft_forward)(const lane_fft *fft, lane_window from, lane_screen to,
                                       bool add, skw_complexes *line) {
  const lane_fft_stage *stage = fft->stages;
  window_stage(stage, from, line, false);
  for (stage++; stage->stride > 1; stage++)
    SKW_VARIANT(lane_fft_stage_forward)(stage, line, fft->length);
  if (add)
    screen_stage(stage, fft->length, to, true, line, false);
  else
    screen_stage(stage, fft->length, to, false, line, false);
}

void SKW_VARIANT(screened_fft_backward)(const lane_fft *fft, lane_screen from, lane_window to,
                                        skw_complexes *line) {
  const lane_fft_stage *stage = fft->stages;
  while (stage->stride > 1)
    stage++;
  screen_stage(stage, fft->length, from, false, line, true);
  for (stage--; stage > fft->stages; stage--)
    SKW_VARIANT(lane_fft_stage_backward)(stage, line, fft->length);
  window_stage(stage, to, line, true);
}
