/* An image's value between its pixels. Images hold no fringe that is finer than two pixels, so a
 * windowed sinc finds it. */
#ifndef SKW_PRODUCTS_PHOTOMETRY_SAMPLER_H
#define SKW_PRODUCTS_PHOTOMETRY_SAMPLER_H

#include "io/pixels.h"

enum { SKW_SAMPLER_TAPS = 32, SKW_SAMPLER_PHASES = 64 };

typedef struct skw_stencil {
  int first, count; /* of its pixels, from the one at or before the position */
  float weights[SKW_SAMPLER_TAPS];
} skw_stencil;

/* For each axis: the stencils of the pixels near either end, and of those between. */
typedef struct skw_sampler {
  skw_stencil stencils[2][SKW_SAMPLER_TAPS][SKW_SAMPLER_PHASES];
} skw_sampler;

void skw_sampler_init(skw_sampler *sampler, size_t width, size_t height);

/* The nearest coordinate that has a stencil of its own. */
double skw_sampler_round(double coordinate);

/* The image has the sampler's size, and the position lies within its outer pixels' centres. */
float skw_sampler_at(const skw_sampler *sampler, const skw_pixels *image, double x, double y);

#endif
