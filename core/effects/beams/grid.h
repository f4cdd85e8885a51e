/* A beam is smooth, so it is held as a map of every few pixels of the image, and interpolated. */
#ifndef SKW_EFFECTS_BEAMS_GRID_H
#define SKW_EFFECTS_BEAMS_GRID_H

#include "gridding/effect.h"

enum { SKW_BEAM_LONGEST_STRIDE = 128, SKW_BEAM_SPAN = 1024 };

/* A map is [rows][columns] floats. Its point (i, j) lies at pixel (i - 1, j - 1) * stride. */
typedef struct skw_beam_grid {
  skw_geometry geometry;
  size_t stride, columns, rows;
  float taps[4][SKW_BEAM_LONGEST_STRIDE];
} skw_beam_grid;

/* Frequencies at even steps, between which the beam is interpolated. There are 1, or 4 or more. */
typedef struct skw_beam_knots {
  size_t count;
  double lowest, step;
} skw_beam_knots;

/* `step` is the widest in l or m that is allowed between points. */
void skw_beam_grid_init(skw_beam_grid *grid, const skw_geometry *geometry, double step);

static inline size_t skw_beam_grid_size(const skw_beam_grid *grid) {
  return grid->columns * grid->rows;
}

/* The power along one row of a map. */
skw_status skw_beam_grid_evaluate(const skw_beam_grid *grid, const skw_effects *effects,
                                  const skw_jones_key *key, size_t row, float *power);

/* Interpolates a map at `count` pixels from `first` on, numbered row after row. */
void skw_beam_grid_expand(const skw_beam_grid *grid, const float *map, size_t first, size_t count,
                          float *values);

/* No step is more than `fraction` of the lowest frequency. */
skw_beam_knots skw_beam_knots_between(double lowest, double highest, double fraction);

/* Gives the four knots that stand in for a frequency, and their weights. */
void skw_beam_knots_at(const skw_beam_knots *knots, double frequency, size_t indices[4],
                       double weights[4]);

static inline double skw_beam_knot(const skw_beam_knots *knots, size_t index) {
  return knots->lowest + (double)index * knots->step;
}

#endif
