/* Where an image's pixels look, and checks on the coordinates that callers hand in. */
#ifndef SKW_MATH_COORDINATES_H
#define SKW_MATH_COORDINATES_H

#include <math.h>

#include "skyweft/types.h"

enum { SKW_LONGEST_SIDE = 1 << 17 };

static inline size_t skw_pixel_count(const skw_geometry *g) {
  return (size_t)g->width * g->height;
}

/* Between zero-based pixels and direction cosines, as skw_geometry defines them. */
static inline double skw_pixel_l(const skw_geometry *g, double x) {
  return g->centre_l + (0.5 * g->width - x) * g->pixel_l;
}

static inline double skw_pixel_m(const skw_geometry *g, double y) {
  return g->centre_m + (y - 0.5 * g->height) * g->pixel_m;
}

static inline double skw_pixel_x(const skw_geometry *g, double l) {
  return 0.5 * g->width - (l - g->centre_l) / g->pixel_l;
}

static inline double skw_pixel_y(const skw_geometry *g, double m) {
  return 0.5 * g->height + (m - g->centre_m) / g->pixel_m;
}

/* From l² + m², in a form that does not cancel near the phase centre. */
static inline double skw_n_less_one(double radius_squared) {
  return -radius_squared / (1 + sqrt(1 - radius_squared));
}

/* The l, m and n - 1 of the image's middle. */
static inline void skw_centre_direction(const skw_geometry *g, double direction[3]) {
  direction[0] = g->centre_l;
  direction[1] = g->centre_m;
  direction[2] = skw_n_less_one(g->centre_l * g->centre_l + g->centre_m * g->centre_m);
}

/* The lowest and the highest wavenumber. Fails unless all are positive and finite. */
skw_status skw_wavenumber_range(const skw_block *block, double ends[2]);

/* Fails unless the sides are even and not absurd, the pixels positive, and the centre in the sky.
 */
skw_status skw_geometry_check(const skw_geometry *geometry);

#endif
