/* What the two files that draw components share. */
#ifndef SKW_SKY_DRAW_PARTS_H
#define SKW_SKY_DRAW_PARTS_H

#include <stdbool.h>

#include "sky/draw.h"

/* In pixels. (cosine, sine) is the direction of the major axis; the axes are deviations. */
typedef struct skw_pixel_shape {
  double x, y, major, minor, cosine, sine;
} skw_pixel_shape;

typedef struct skw_stroke {
  long first, count;
  float weights[SKW_LONGEST_SINC + 2];
} skw_stroke;

/* The weights of the pixels about `at`, which add up to one. `at` is within the `size` pixels. */
void skw_stroke_make(skw_pen pen, double at, uint32_t size, skw_stroke *s);

/* draw_narrow.c. Adds Gaussians that are too narrow to be sampled at the pixels. */
typedef struct skw_narrow_gaussian {
  skw_pixel_shape shape;
  double flux;
} skw_narrow_gaussian;

skw_status skw_draw_narrow(const skw_services *services, const skw_geometry *geometry, skw_pen pen,
                           size_t count, const skw_narrow_gaussian *gaussians, float *image);

#endif
