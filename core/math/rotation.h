/* From the (u, v, w) axes of one phase centre to those of another. */
#ifndef SKW_MATH_ROTATION_H
#define SKW_MATH_ROTATION_H

#include <math.h>

/* The last column is the old centre's (l, m, n) as seen from the new one. */
typedef struct skw_rotation {
  double matrix[3][3];
} skw_rotation;

static inline skw_rotation skw_rotation_between(double old_ra, double old_dec, double new_ra,
                                                double new_dec) {
  const double sa = sin(old_ra - new_ra), ca = cos(old_ra - new_ra);
  const double so = sin(old_dec), co = cos(old_dec), sn = sin(new_dec), cn = cos(new_dec);
  return (skw_rotation){{{ca, -so * sa, co * sa},
                         {sn * sa, sn * so * ca + cn * co, cn * so - sn * co * ca},
                         {-cn * sa, sn * co - cn * so * ca, cn * co * ca + sn * so}}};
}

/* Its rows are the axes of a phase centre, as J2000 vectors. */
static inline skw_rotation skw_rotation_from_equator(double ra, double dec) {
  const double sa = sin(ra), ca = cos(ra), sd = sin(dec), cd = cos(dec);
  return (skw_rotation){{{-sa, ca, 0}, {-sd * ca, -sd * sa, cd}, {cd * ca, cd * sa, sd}}};
}

/* Returns the path, in the unit of uvw, whose phase carries a visibility to the new centre. */
static inline double skw_rotate(const skw_rotation *rotation, double uvw[3]) {
  const double u = uvw[0], v = uvw[1], w = uvw[2];
  for (int i = 0; i < 3; i++)
    uvw[i] = rotation->matrix[i][0] * u + rotation->matrix[i][1] * v + rotation->matrix[i][2] * w;
  return w - uvw[2];
}

#endif
