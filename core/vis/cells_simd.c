#include "vis/cells.h"

#include <float.h>
#include <math.h>

#include "vis/counts.h"

/* `size` is that of the number. */
SKW_INLINE float marked_weight(float weight, float size, uint8_t flag) {
  float marked = weight > 0 ? weight : skw_drop_mark(SKW_DROP_NO_WEIGHT);
  marked = size + 4 * fabsf(weight) <= FLT_MAX ? marked : skw_drop_mark(SKW_DROP_NOT_FINITE);
  return flag ? skw_drop_mark(SKW_DROP_FLAGGED) : marked;
}

static void apply_flags(size_t count, const uint8_t *flags, const skw_complex *model,
                        skw_complex *data, float *weights) {
  if (!data) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      weights[i] = marked_weight(weights[i], 0, flags[i]);
    return;
  }
  if (model) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      data[i].re -= model[i].re;
      data[i].im -= model[i].im;
    }
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    weights[i] = marked_weight(weights[i], fabsf(data[i].re) + fabsf(data[i].im), flags[i]);
}

SKW_INLINE void combine_values(size_t channels, size_t step, const skw_complex *data,
                               skw_recipe recipe, skw_complex *values) {
  const skw_complex *first = data + recipe.first, *second = data + recipe.second;
#pragma omp simd
  for (size_t c = 0; c < channels; c++) {
    const float re = first[c * step].re + recipe.sign * second[c * step].re;
    const float im = first[c * step].im + recipe.sign * second[c * step].im;
    values[c].re = recipe.factor.re * re - recipe.factor.im * im;
    values[c].im = recipe.factor.re * im + recipe.factor.im * re;
  }
}

SKW_INLINE void combine_weights(size_t channels, size_t step, const float *cells, skw_recipe recipe,
                                float *weights) {
  const float *first = cells + recipe.first, *second = cells + recipe.second;
#pragma omp simd
  for (size_t c = 0; c < channels; c++) {
    const float a = first[c * step], b = second[c * step], lesser = a < b ? a : b;
    weights[c] = lesser * (lesser > 0 ? recipe.weight_factor : 1);
  }
}

SKW_INLINE void combine_rows(const skw_cells *cells, size_t step, skw_recipe recipe,
                             size_t row_stride, skw_complex *values, float *weights) {
  for (size_t r = 0; r < cells->rows; r++) {
    const size_t from = r * cells->row_stride, to = r * row_stride;
    if (values)
      combine_values(cells->channels, step, cells->data + from, recipe, values + to);
    combine_weights(cells->channels, step, cells->weights + from, recipe, weights + to);
  }
}

static void combine(const skw_cells *cells, const skw_recipe *recipe, size_t row_stride,
                    skw_complex *values, float *weights) {
  /* A step that is known while compiling turns gathers into shuffles. */
  if (cells->correlations == 2)
    combine_rows(cells, 2, *recipe, row_stride, values, weights);
  else if (cells->correlations == 4)
    combine_rows(cells, 4, *recipe, row_stride, values, weights);
  else
    combine_rows(cells, cells->correlations, *recipe, row_stride, values, weights);
}

SKW_INLINE void turn_lanes(size_t count, double path, const double *wavenumbers,
                           skw_complex *values) {
  float turns[SKW_LANES] = {0}, re[SKW_LANES], im[SKW_LANES];
  for (size_t i = 0; i < count; i++)
    turns[i] = (float)(path * wavenumbers[i] - skw_round(path * wavenumbers[i]));
  const skw_complexes phasors = skw_phasor(skw_load(turns));
  skw_store(re, phasors.re);
  skw_store(im, phasors.im);
  for (size_t i = 0; i < count; i++)
    values[i] = (skw_complex){values[i].re * re[i] - values[i].im * im[i],
                              values[i].re * im[i] + values[i].im * re[i]};
}

static void turn(size_t count, double path, const double *wavenumbers, skw_complex *values) {
  size_t done = 0;
  for (; done + SKW_LANES <= count; done += SKW_LANES)
    turn_lanes(SKW_LANES, path, wavenumbers + done, values + done);
  if (done < count)
    turn_lanes(count - done, path, wavenumbers + done, values + done);
}

SKW_INLINE void spread_row(size_t channels, size_t correlations, const skw_complex *restrict shares,
                           const skw_complex *restrict values, bool adding,
                           skw_complex *restrict cells) {
  for (size_t c = 0; c < channels; c++)
    for (size_t i = 0; i < correlations; i++) {
      skw_complex *cell = &cells[c * correlations + i];
      const float re = shares[i].re * values[c].re - shares[i].im * values[c].im;
      const float im = shares[i].re * values[c].im + shares[i].im * values[c].re;
      cell->re = adding ? cell->re + re : re;
      cell->im = adding ? cell->im + im : im;
    }
}

static void spread(size_t channels, size_t correlations, const skw_complex *shares,
                   const skw_complex *values, bool adding, skw_complex *cells) {
  if (correlations == 2 && !adding)
    spread_row(channels, 2, shares, values, false, cells);
  else if (correlations == 4 && !adding)
    spread_row(channels, 4, shares, values, false, cells);
  else if (correlations == 4)
    spread_row(channels, 4, shares, values, true, cells);
  else
    spread_row(channels, correlations, shares, values, adding, cells);
}

const skw_cell_loops SKW_VARIANT(skw_cell_loops) = {apply_flags, combine, turn, spread};
