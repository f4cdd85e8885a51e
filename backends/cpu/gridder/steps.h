/* The steps of a pass, and their work space. For the files that are compiled in variants. */
#ifndef SKW_CPU_GRIDDER_STEPS_H
#define SKW_CPU_GRIDDER_STEPS_H

#include <omp.h>

#include "gridder/gridder.h"
#include "gridder/sweep.h"
#include "gridder/w_term.h"

enum { BANK_PLANES = 4, BANK_REALS = 2 * BANK_PLANES, BANKS = SKW_TILING_MAX_PLANES / BANK_PLANES };
enum { CELL_REALS = 64 / sizeof(skw_real), CELL_PARTS = CELL_REALS / SKW_LANES };
enum { ALL_REALS = BANKS * BANK_REALS, SHEETS = ALL_REALS / CELL_REALS };

/* One uv cell of a brick, in banks: four planes' real parts, then their imaginary ones. That is one
 * cache line, so a sample reaches all its planes with one aligned update for each cell. Narrower
 * vectors pass over a bank that is not in use. In double precision a line holds one bank, and a
 * brick has a sheet of cells for each. */
typedef struct brick_cell {
  skw_floats parts[CELL_PARTS];
} brick_cell;

/* Where a plane's real part is, counting through the sheets. The imaginary one is BANK_PLANES
 * further on. */
SKW_INLINE size_t real_part_of(size_t plane) {
  return plane / BANK_PLANES * BANK_REALS + plane % BANK_PLANES;
}

SKW_INLINE size_t banks_for(size_t planes) {
  return (planes + BANK_PLANES - 1) / BANK_PLANES;
}

SKW_INLINE size_t sheets_used(size_t banks) {
  return SHEETS == 1 ? 1 : banks;
}

/* In each sheet. */
SKW_INLINE size_t parts_used(size_t banks) {
  return CELL_PARTS == 1 || SHEETS > 1 ? CELL_PARTS : banks * BANK_REALS / SKW_LANES;
}

/* Where one vector holds two banks and a brick needs only one, the spare bank stands for the cell
 * in the next row. A sample then visits only every other row. */
SKW_INLINE bool pairs_rows(size_t banks) {
  return SKW_LANES == 2 * BANK_REALS && banks == 1;
}

/* A brick's memory covers whole vectors of the subgrid's columns, but only the tile's rows. */
typedef struct brick_shape {
  size_t first_column; /* in the subgrid */
  size_t inset;        /* of the tile's first column */
  size_t pitch, rows;
} brick_shape;

SKW_INLINE brick_shape brick_shape_of(const skw_tiling *tiling) {
  const size_t inset = tiling->margin % SKW_LANES,
               rows = tiling->tile + skw_tiling_overhang(tiling);
  /* An odd pitch spreads a patch's rows over the sets of the cache. */
  const size_t pitch = (inset + rows + SKW_LANES - 1) / SKW_LANES * SKW_LANES + 1;
  return (brick_shape){tiling->margin - inset, inset, pitch, rows};
}

SKW_INLINE size_t sheet_cells(const skw_tiling *tiling) {
  const brick_shape shape = brick_shape_of(tiling);
  return shape.rows * shape.pitch;
}

SKW_INLINE size_t subgrid_vectors(const skw_tiling *tiling) {
  return (size_t)tiling->subgrid * tiling->subgrid / SKW_LANES;
}

/* One thread's memory. Subgrids are [subgrid / SKW_LANES][subgrid]: in the uv plane the lanes run
 * along u and the elements along v, and after a transform it is the other way round. */
typedef struct workspace {
  brick_cell *source, *target; /* to predict from; and to spread into, zero between bricks */
  brick_cell *burst;           /* a patch at a brick's pitch, zero between bursts */
  skw_complexes *model_tower, *image_tower, *brick_sum;
  skw_complexes *halves; /* two w planes, transformed along v only, for just the columns in use;
                          * scratch for image-domain gridding */
  skw_complexes *line;   /* as long as a side of the grid, or of the subgrid */
  skw_floats *pixels;    /* SKW_LANES rows of the image, one in each lane */
  w_term_column *w_columns;
} workspace;

/* SKW_LANES columns of the padded grid, of which rows `low` up to `high` are under a tower. */
typedef struct grid_band {
  uint32_t low, high;
  uint32_t cleared; /* the image's rows from here on hold nothing yet */
  omp_lock_t lock;
} grid_band;

/* A layer's box of the padded grid, band after band. Transforms along v are done in place. */
typedef struct padded_grid {
  const skw_layer *layer;
  grid_band *bands;
  const bool *occupied; /* for each band */
  size_t pitch;
  skw_complexes *cells;
  skw_complexes *turned; /* the same bands with the image's rows, between the two transforms */
  sweep_mark *marks;
} padded_grid;

/* Rows are cleared only as they are needed, when they are about to be in the cache anyway. */
SKW_INLINE void clear_band(const padded_grid *grid, size_t band, size_t end) {
  const size_t cleared = grid->bands[band].cleared;
  if (cleared >= end)
    return;
  lane_zero(grid->cells + band * grid->pitch + cleared, end - cleared);
  grid->bands[band].cleared = (uint32_t)end;
}

/* The functions below exist once for each variant. */
#define visit_samples SKW_VARIANT(visit_samples)
#define sum_tower SKW_VARIANT(sum_tower)
#define process_tower SKW_VARIANT(process_tower)
#define grid_to_image SKW_VARIANT(grid_to_image)
#define image_to_grid SKW_VARIANT(image_to_grid)

/* Predicts a brick's samples from work->source, spreads them into work->target, or both. */
void visit_samples(const gridder_pass *pass, size_t brick, bool add_to_values,
                   const workspace *work);

/* Image-domain gridding: predicts a tower's samples from work->model_tower, sums them into
 * work->image_tower, or both. */
void sum_tower(const gridder_pass *pass, const skw_tower *tower, const workspace *work);

/* Takes a tower from the model's grid to its samples, from them to the image's grid, or both. It
 * may be inset from its tile's `row` of the grid. */
void process_tower(const gridder_pass *pass, const skw_tower *tower, int32_t row,
                   const padded_grid *model, const padded_grid *image, const workspace *work);

/* Every thread calls these. */
void grid_to_image(const gridder_pass *pass, const padded_grid *grid, bool add,
                   const workspace *work);
void image_to_grid(const gridder_pass *pass, const padded_grid *grid, const workspace *work);

#endif
