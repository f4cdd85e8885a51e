/* A beam is smooth, so it is held as a map of every few pixels of the image, and interpolated. */
#ifndef SKW_EFFECTS_BEAMS_GRID_H
#define SKW_EFFECTS_BEAMS_GRID_H

#include "gridding/effect.h"
#include "math/rotation.h"
#include "runtime/range.h"
#include "skyweft/simd.h"

enum { SKW_BEAM_LONGEST_STRIDE = 128, SKW_BEAM_SPAN = 1024 };

/* A map is [rows][columns] floats. Its point (i, j) lies at pixel (i - 1, j - 1) * stride. */
typedef struct skw_beam_grid {
  skw_geometry geometry;
  const skw_rotation *frame; /* from the samples' to that of the geometry; NULL if they are one */
  size_t stride, columns, rows;
  skw_isa isa;
  float taps[4][SKW_BEAM_LONGEST_STRIDE + 16]; /* with room to read a whole vector from the last */
} skw_beam_grid;

/* Frequencies at even steps, between which the beam is interpolated. There are 1, or 4 or more. */
typedef struct skw_beam_knots {
  size_t count;
  double lowest, step;
} skw_beam_knots;

/* `step` is the widest in l or m that is allowed between points. */
void skw_beam_grid_init(skw_beam_grid *grid, const skw_geometry *geometry, double step,
                        skw_isa isa);

static inline size_t skw_beam_grid_size(const skw_beam_grid *grid) {
  return grid->columns * grid->rows;
}

/* Where a point looks, in the samples' frame. */
void skw_beam_grid_direction(const skw_beam_grid *grid, size_t column, size_t row, double *l,
                             double *m);

/* The power at some columns of one row of a map. `power` is the whole row. */
skw_status skw_beam_grid_evaluate(const skw_beam_grid *grid, const skw_effects *effects,
                                  const skw_jones_key *key, size_t row, skw_range columns,
                                  float *power);

/* The points of an axis from which `count` pixels are interpolated. */
static inline skw_range skw_beam_grid_points(const skw_beam_grid *grid, size_t first,
                                             size_t count) {
  return (skw_range){first / grid->stride, (first + count - 1) / grid->stride + 4};
}

/* What becomes of a map's values: with no `from` they go into `to`, and otherwise their product
 * with it does, or is added. Or `from` over those that are above `limit` is added. */
typedef struct skw_map_use {
  float *to;
  const float *from;
  bool adds, divides;
  float limit;
} skw_map_use;

typedef void skw_beam_grid_function(const skw_beam_grid *grid, const float *map, skw_range pixels,
                                    const skw_map_use *use);
SKW_DECLARE_VARIANTS(skw_beam_grid_function, skw_beam_grid_loop);

/* Interpolates a map at `count` pixels from `first` on, numbered row after row. The arrays of `use`
 * begin at that pixel. */
static inline void skw_beam_grid_apply(const skw_beam_grid *grid, const float *map, size_t first,
                                       size_t count, skw_map_use use) {
  skw_beam_grid_function *loop = SKW_PICK_VARIANT(grid->isa, skw_beam_grid_loop);
  loop(grid, map, (skw_range){first, first + count}, &use);
}

/* No step is more than `fraction` of the lowest frequency. */
skw_beam_knots skw_beam_knots_between(double lowest, double highest, double fraction);

/* Gives the four knots that stand in for a frequency, and their weights. */
void skw_beam_knots_at(const skw_beam_knots *knots, double frequency, size_t indices[4],
                       double weights[4]);

static inline double skw_beam_knot(const skw_beam_knots *knots, size_t index) {
  return knots->lowest + (double)index * knots->step;
}

#endif
