#include "vis/gains/loops.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "vis/counts.h"

static void invert(size_t count, float *amplitudes, float *turns) {
  for (size_t i = 0; i < count; i += SKW_LANES) {
    const skw_floats angle = skw_load(turns + i), size = 1 / skw_load(amplitudes + i);
    const skw_complexes phasor = skw_phasor(((angle + 0x1.8p23F) - 0x1.8p23F) - angle);
    const skw_floats re = size * phasor.re, im = size * phasor.im;
    const skw_ints usable = re * re + im * im <= FLT_MAX;
    skw_store(amplitudes + i, skw_select(usable, re, skw_splat(0)));
    skw_store(turns + i, skw_select(usable, im, skw_splat(0)));
  }
}

SKW_INLINE void correct_row(skw_gain_row row, bool subtracts) {
  const float *first_im = row.first + row.count, *second_im = row.second + row.count;
  const float *first_powers = first_im + row.count, *second_powers = second_im + row.count;
#pragma omp simd
  for (size_t i = 0; i < row.count; i++) {
    const float re = row.first[i] * row.second[i] + first_im[i] * second_im[i];
    const float im = first_im[i] * row.second[i] - row.first[i] * second_im[i];
    const float weight = row.weights[i];
    float value_re = row.data[i].re * re - row.data[i].im * im;
    float value_im = row.data[i].re * im + row.data[i].im * re;
    if (subtracts) {
      value_re -= row.model[i].re;
      value_im -= row.model[i].im;
    }
    row.data[i].re = value_re;
    row.data[i].im = value_im;
    float marked = weight * first_powers[i] * second_powers[i];
    const float size = fabsf(value_re) + fabsf(value_im) + 4 * marked;
    marked = marked > 0 ? marked : skw_drop_mark(SKW_DROP_NO_WEIGHT);
    marked = size <= FLT_MAX ? marked : skw_drop_mark(SKW_DROP_NOT_FINITE);
    marked = fabsf(re) + fabsf(im) > 0 ? marked : skw_drop_mark(SKW_DROP_NO_GAIN);
    row.weights[i] = weight > 0 ? marked : weight;
  }
}

static void correct(const skw_gain_row *row) {
  if (row->model)
    correct_row(*row, true);
  else
    correct_row(*row, false);
}

const skw_gain_loops SKW_VARIANT(skw_gain_loops) = {invert, correct};
