/* Where the samples lie, as the planner needs to know it. */
#ifndef SKW_GRIDDING_TILING_SURVEY_H
#define SKW_GRIDDING_TILING_SURVEY_H

#include <math.h>

#include "skyweft/services.h"

/* A row's position for a wavenumber of one: turns of phase a pixel along x and y, and w. The
 * tangent plane of n is folded into x and y, and a row with negative w is mirrored. */
typedef struct skw_row_position {
  double x, y, w;
} skw_row_position;

static inline skw_row_position skw_position_of(const skw_tiling *tiling, const double uvw[3]) {
  const double sign = copysign(1, uvw[2] + 0.0); /* no branch to mispredict, and no minus zero */
  return (skw_row_position){sign * (tiling->slope_x * uvw[2] - tiling->geometry->pixel_l * uvw[0]),
                            sign * (tiling->slope_y * uvw[2] + tiling->geometry->pixel_m * uvw[1]),
                            sign * uvw[2]};
}

typedef struct skw_tile_survey {
  size_t sample_count; /* not masked; an estimate */
  /* Bounds on x, y and w. Where x or y wraps round the grid they are -1/2 and 1/2. */
  double low[3], high[3];
  size_t probe_count;
  float (*probes)[3]; /* random samples, measured from `low`; the caller releases them */
} skw_tile_survey;

skw_status skw_tile_survey_make(const skw_tiling_request *request, const skw_tiling *tiling,
                                int threads, skw_tile_survey *survey);

/* Estimates how many boxes of a lattice hold a sample. `per_unit` is boxes for a unit of each
 * coordinate, and `table` is scratch of SKW_SURVEY_TABLE words for each probe. */
enum { SKW_SURVEY_TABLE = 4 };
double skw_tile_survey_occupied(const skw_tile_survey *survey, const double per_unit[3],
                                uint32_t *table);

#endif
