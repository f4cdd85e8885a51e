#include "gridder/w_term.h"

/* Of the square of a direction cosine, at an offset from its value at the image's middle. */
SKW_INLINE double growth_of(double centre, double offset) {
  return offset * (2 * centre + offset);
}

SKW_INLINE skw_real turns_at(const w_term *term, double X, double Y) {
  const double phase = term->w * skw_tiling_depth(term->tiling, X, Y);
  return (skw_real)(skw_round(phase) - phase);
}

static size_t count_terms(const skw_tiling *tiling, double w) {
  const skw_geometry *g = tiling->geometry;
  const double along_l = growth_of(fabs(g->centre_l), 0.5 * g->width * g->pixel_l);
  const double along_m = growth_of(fabs(g->centre_m), 0.5 * g->height * g->pixel_m);
  const double lowest = tiling->centre_n * tiling->centre_n - along_m, ratio = along_l / lowest;
  double size = 0.25 * fabs(w) * ratio * along_m / lowest; /* of the first term, in turns */
  if (!(lowest > 0 && ratio < 0.25 && size < 1))
    return 0;
  for (size_t terms = 1; terms <= W_TERM_LONGEST_SERIES; terms++)
    if ((size *= ratio) < SKW_BY_PRECISION(1e-8, 1e-16))
      return terms;
  return 0;
}

w_term w_term_start(const skw_tiling *tiling, double w, w_term_column *columns) {
  const skw_geometry *g = tiling->geometry;
  const w_term term = {tiling, w, count_terms(tiling, w), columns};
  for (size_t x = 0; term.terms && x < g->width; x++) {
    const double X = (double)x - 0.5 * g->width;
    columns[x] =
        (w_term_column){turns_at(&term, X, 0), (skw_real)growth_of(g->centre_l, -X * g->pixel_l)};
  }
  return term;
}

void w_term_start_rows(const w_term *term, size_t y, skw_real scale, w_term_rows *rows) {
  const skw_tiling *tiling = term->tiling;
  const skw_geometry *g = tiling->geometry;
  *rows = (w_term_rows){.top = (int32_t)y - (int32_t)(g->height / 2)};
  for (size_t row = 0; row < SKW_LANES && y + row < g->height; row++) {
    rows->gain[row] = scale * tiling->correction_y[y + row];
    if (!term->terms)
      continue;
    const double Y = rows->top + (double)row, middle = tiling->centre_n;
    const double n = sqrt(middle * middle - growth_of(g->centre_m, Y * g->pixel_m));
    rows->turns[row] = turns_at(term, 0, Y);
    /* The binomial series of the root in this row, less that in the middle one. */
    double factor = 0.5 * term->w, here = 1 / n, there = 1 / middle;
    for (size_t k = 0; k < term->terms; k++) {
      rows->series[k][row] = (skw_real)(factor * (here - there));
      factor *= (double)(2 * k + 1) / (double)(2 * k + 4);
      here /= n * n;
      there /= middle * middle;
    }
  }
}

skw_floats w_term_exact(const w_term *term, const w_term_rows *rows, size_t x) {
  const double X = (double)x - 0.5 * term->tiling->geometry->width;
  skw_real turns[SKW_LANES];
#pragma omp simd
  for (int32_t row = 0; row < SKW_LANES; row++)
    turns[row] = turns_at(term, X, rows->top + row);
  return skw_load(turns);
}
