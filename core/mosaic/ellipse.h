/* Gaussian beams as covariances, which add when they are convolved. */
#ifndef SKW_MOSAIC_ELLIPSE_H
#define SKW_MOSAIC_ELLIPSE_H

#include "clean/restore.h"

/* Square radians, with l to the east and m to the north. */
typedef struct skw_ellipse {
  double ll, lm, mm;
} skw_ellipse;

/* A linear map of (l, m). */
typedef struct skw_stretch {
  double matrix[2][2];
} skw_stretch;

skw_ellipse skw_ellipse_of(skw_restoring_beam beam);
/* An axis of negative variance has a width of zero. */
skw_restoring_beam skw_ellipse_beam(skw_ellipse ellipse);
double skw_ellipse_area(skw_ellipse ellipse);

skw_ellipse skw_ellipse_stretched(skw_ellipse ellipse, skw_stretch stretch);
skw_stretch skw_stretch_inverse(skw_stretch stretch);

/* The least factor by which `outer` must be widened to enclose `inner`. */
double skw_ellipse_excess(skw_ellipse inner, skw_ellipse outer);

/* The ellipse of least area that encloses them all. */
skw_ellipse skw_ellipses_enclose(const skw_ellipse *ellipses, size_t count);

#endif
