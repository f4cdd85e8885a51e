#include "effects/beams/grid.h"

#include <math.h>

#include "math/coordinates.h"
#include "runtime/error.h"

/* Lagrange's weights for the points -1, 0, 1 and 2. */
static void cubic_weights(double t, double weights[4]) {
  weights[0] = -t * (t - 1) * (t - 2) / 6;
  weights[1] = (t + 1) * (t - 1) * (t - 2) / 2;
  weights[2] = -(t + 1) * t * (t - 2) / 2;
  weights[3] = (t + 1) * t * (t - 1) / 6;
}

void skw_beam_grid_init(skw_beam_grid *grid, const skw_geometry *geometry, double step,
                        skw_isa isa) {
  const double pixels = step / fmax(geometry->pixel_l, geometry->pixel_m);
  size_t stride = (size_t)fmin(fmax(pixels, 1), SKW_BEAM_LONGEST_STRIDE);
  stride -= stride > 16 ? stride % 4 : 0; /* whole vectors */
  *grid = (skw_beam_grid){.geometry = *geometry,
                          .isa = isa,
                          .stride = stride,
                          .columns = (geometry->width - 1) / stride + 4,
                          .rows = (geometry->height - 1) / stride + 4};
  for (size_t i = 0; i < stride; i++) {
    double weights[4];
    cubic_weights((double)i / (double)stride, weights);
    for (int t = 0; t < 4; t++)
      grid->taps[t][i] = (float)weights[t];
  }
}

void skw_beam_grid_direction(const skw_beam_grid *grid, size_t column, size_t row, double *l,
                             double *m) {
  const double x = skw_pixel_l(&grid->geometry, ((double)column - 1) * (double)grid->stride);
  const double y = skw_pixel_m(&grid->geometry, ((double)row - 1) * (double)grid->stride);
  *l = x;
  *m = y;
  if (!grid->frame)
    return;
  const double(*matrix)[3] = grid->frame->matrix;
  const double z = x * x + y * y < 1 ? sqrt(1 - x * x - y * y) : 0;
  *l = x * matrix[0][0] + y * matrix[1][0] + z * matrix[2][0];
  *m = x * matrix[0][1] + y * matrix[1][1] + z * matrix[2][1];
}

skw_status skw_beam_grid_evaluate(const skw_beam_grid *grid, const skw_effects *effects,
                                  const skw_jones_key *key, size_t row, skw_range columns,
                                  float *power) {
  enum { BATCH = 64 };
  const size_t batch = grid->frame ? 1 : BATCH; /* of points that share their m */
  double l[BATCH], m = 0;
  for (size_t first = columns.first; first < columns.end; first += batch) {
    const size_t count = columns.end - first < batch ? columns.end - first : batch;
    for (size_t i = 0; i < count; i++)
      skw_beam_grid_direction(grid, first + i, row, &l[i], &m);
    SKW_TRY(skw_effects_power(effects, key, count, l, m, power + first));
  }
  return SKW_OK;
}

skw_beam_knots skw_beam_knots_between(double lowest, double highest, double fraction) {
  if (highest <= lowest)
    return (skw_beam_knots){1, lowest, 0};
  const double steps = fmax(3, ceil((highest - lowest) / (fraction * lowest)));
  return (skw_beam_knots){(size_t)steps + 1, lowest, (highest - lowest) / steps};
}

void skw_beam_knots_at(const skw_beam_knots *knots, double frequency, size_t indices[4],
                       double weights[4]) {
  const bool single = knots->count == 1;
  const double place = single ? 1 : (frequency - knots->lowest) / knots->step;
  const double second = single ? 1 : fmin(fmax(floor(place), 1), (double)knots->count - 3);
  cubic_weights(place - second, weights);
  for (size_t t = 0; t < 4; t++)
    indices[t] = single ? 0 : (size_t)second - 1 + t;
}
