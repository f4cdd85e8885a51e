/* Loops over the cells of a file's rows, compiled for each instruction set. */
#ifndef SKW_VIS_CELLS_H
#define SKW_VIS_CELLS_H

#include "skyweft/simd.h"
#include "vis/stokes.h"

/* Rows of `correlations` numbers a channel, as a file has them. */
typedef struct skw_cells {
  size_t rows, row_stride, channels, correlations;
  const skw_complex *data;
  const float *weights;
} skw_cells;

typedef struct skw_cell_loops {
  /* Subtracts the model, unless it is NULL, then puts an skw_drop_mark in place of the weight of
   * each number that cannot be used. Without data, every number counts as finite. */
  void (*apply_flags)(size_t count, const uint8_t *flags, const skw_complex *model,
                      skw_complex *data, float *weights);
  /* Forms one polarisation from cells whose flags have been applied; without values, its weights.
   */
  void (*combine)(const skw_cells *cells, const skw_recipe *recipe, size_t row_stride,
                  skw_complex *values, float *weights);
  /* Multiplies each value by exp(2 pi i path wavenumber). */
  void (*turn)(size_t count, double path, const double *wavenumbers, skw_complex *values);
  /* Puts each value, times the share of each correlation, into a channel of a row. */
  void (*spread)(size_t channels, size_t correlations, const skw_complex *shares,
                 const skw_complex *values, bool adding, skw_complex *cells);
} skw_cell_loops;

SKW_DECLARE_VARIANTS(const skw_cell_loops, skw_cell_loops);

#endif
