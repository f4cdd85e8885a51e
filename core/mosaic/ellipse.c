#include "mosaic/ellipse.h"

#include "math/units.h"

enum { SEARCH_STEPS = 56 };

skw_ellipse skw_ellipse_of(skw_restoring_beam beam) {
  const double along = pow(beam.major / SKW_FWHM_PER_SIGMA, 2), east = sin(beam.angle);
  const double across = pow(beam.minor / SKW_FWHM_PER_SIGMA, 2), north = cos(beam.angle);
  return (skw_ellipse){along * east * east + across * north * north,
                       (along - across) * east * north,
                       along * north * north + across * east * east};
}

skw_restoring_beam skw_ellipse_beam(skw_ellipse e) {
  const double mean = (e.ll + e.mm) / 2, spread = hypot((e.mm - e.ll) / 2, e.lm);
  const double angle = spread > 1e-6 * mean ? atan2(2 * e.lm, e.mm - e.ll) / 2 : 0;
  return (skw_restoring_beam){SKW_FWHM_PER_SIGMA * sqrt(fmax(0, mean + spread)),
                              SKW_FWHM_PER_SIGMA * sqrt(fmax(0, mean - spread)),
                              angle < 0 ? angle + M_PI : angle};
}

static double determinant(skw_ellipse e) {
  return e.ll * e.mm - e.lm * e.lm;
}

double skw_ellipse_area(skw_ellipse ellipse) {
  return 2 * M_PI * sqrt(determinant(ellipse));
}

skw_ellipse skw_ellipse_stretched(skw_ellipse e, skw_stretch stretch) {
  const double *l = stretch.matrix[0], *m = stretch.matrix[1];
  return (skw_ellipse){l[0] * l[0] * e.ll + 2 * l[0] * l[1] * e.lm + l[1] * l[1] * e.mm,
                       l[0] * m[0] * e.ll + (l[0] * m[1] + l[1] * m[0]) * e.lm + l[1] * m[1] * e.mm,
                       m[0] * m[0] * e.ll + 2 * m[0] * m[1] * e.lm + m[1] * m[1] * e.mm};
}

skw_stretch skw_stretch_inverse(skw_stretch stretch) {
  const double *l = stretch.matrix[0], *m = stretch.matrix[1], d = l[0] * m[1] - l[1] * m[0];
  return (skw_stretch){{{m[1] / d, -l[1] / d}, {-m[0] / d, l[0] / d}}};
}

/* The root of the larger eigenvalue of `inner` over `outer`. */
double skw_ellipse_excess(skw_ellipse inner, skw_ellipse outer) {
  const double mean = (outer.mm * inner.ll - 2 * outer.lm * inner.lm + outer.ll * inner.mm) /
                      (2 * determinant(outer));
  return sqrt(mean + sqrt(fmax(0, mean * mean - determinant(inner) / determinant(outer))));
}

/* The shapes {1 + u, v, 1 - u} fill the unit disc. Over it, the area of the least ellipse of each
 * shape that encloses the others is quasiconvex, so ternary searches in u and v find the best. */
typedef struct search {
  const skw_ellipse *ellipses;
  size_t count;
  double u;
} search;

static skw_ellipse least_of_shape(search *among, double v) {
  const skw_ellipse shape = {1 + among->u, v, 1 - among->u};
  double factor = 0;
  for (size_t i = 0; i < among->count; i++)
    factor = fmax(factor, skw_ellipse_excess(among->ellipses[i], shape));
  factor *= factor;
  return (skw_ellipse){factor * shape.ll, factor * shape.lm, factor * shape.mm};
}

static skw_ellipse least_within(search *among, double reach, skw_ellipse (*at)(search *, double)) {
  double low = -reach, high = reach;
  for (int step = 0; step < SEARCH_STEPS; step++) {
    const double third = (high - low) / 3;
    if (determinant(at(among, low + third)) < determinant(at(among, high - third)))
      high -= third;
    else
      low += third;
  }
  return at(among, (low + high) / 2);
}

static skw_ellipse least_at_u(search *among, double u) {
  among->u = u;
  return least_within(among, sqrt(1 - u * u), least_of_shape);
}

skw_ellipse skw_ellipses_enclose(const skw_ellipse *ellipses, size_t count) {
  return least_within(&(search){ellipses, count, 0}, 1, least_at_u);
}
