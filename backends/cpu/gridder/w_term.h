/* A layer's w-term over the image, times the kernels' correction, for the files that are compiled
 * in variants.
 *
 * Depth is a function of x, plus one of y, plus a small cross term. That is a short series in the
 * growth of l squared, so no pixel needs a root, but for near the horizon.
 */
#ifndef SKW_CPU_GRIDDER_W_TERM_H
#define SKW_CPU_GRIDDER_W_TERM_H

#include "skyweft/simd.h"
#include "skyweft/tiling.h"

enum { W_TERM_LONGEST_SERIES = SKW_BY_PRECISION(10, 16) };

typedef struct w_term_column {
  skw_real turns, growth;
} w_term_column;

typedef struct w_term {
  const skw_tiling *tiling;
  double w;
  size_t terms; /* 0 where the series will not do */
  w_term_column *columns;
} w_term;

/* For SKW_LANES rows, one in each lane. */
typedef struct w_term_rows {
  int32_t top; /* from the image's middle */
  skw_floats gain, turns, series[W_TERM_LONGEST_SERIES];
} w_term_rows;

#define w_term_start SKW_VARIANT(w_term_start)
#define w_term_start_rows SKW_VARIANT(w_term_start_rows)
#define w_term_exact SKW_VARIANT(w_term_exact)

/* `columns` has room for the image's width. */
w_term w_term_start(const skw_tiling *tiling, double w, w_term_column *columns);
void w_term_start_rows(const w_term *term, size_t y, skw_real scale, w_term_rows *rows);
/* In turns; NaN beyond the horizon. */
skw_floats w_term_exact(const w_term *term, const w_term_rows *rows, size_t x);

/* Zero beyond the horizon, and in lanes past the last row. */
SKW_INLINE skw_complexes w_term_at(const w_term *term, const w_term_rows *rows, size_t x) {
  skw_floats turns, gain = term->tiling->correction_x[x] * rows->gain;
  if (term->terms) {
    const w_term_column column = term->columns[x];
    turns = rows->series[term->terms - 1];
    for (size_t k = term->terms - 1; k-- > 0;)
      turns = turns * column.growth + rows->series[k];
    turns = turns * column.growth + rows->turns + column.turns;
    turns -= skw_round_lanes(turns);
  } else {
    turns = w_term_exact(term, rows, x);
    gain = skw_select(turns < 1, gain, skw_splat(0));
    turns = skw_select(turns < 1, turns, skw_splat(0));
  }
  const skw_complexes phasor = skw_phasor(turns);
  return (skw_complexes){gain * phasor.re, gain * phasor.im};
}

#endif
