/* Points and Gaussians as pixels, at their exact positions.
 *
 * A point between pixels becomes a windowed sinc. Its transform is the point's own, to about
 * exp(-sharpness), up to 1/2 - sharpness / (2 pi reach) turns a pixel. */
#ifndef SKW_SKY_DRAW_H
#define SKW_SKY_DRAW_H

#include "skyweft/backend.h"

enum { SKW_LONGEST_SINC = 1023 };

typedef struct skw_pen {
  double reach; /* half the window, in pixels; less near an edge, so that no flux is lost */
  double sharpness;
} skw_pen;

/* How far inside the outermost pixels' centres a component lies, in pixels; negative outside. */
double skw_draw_clearance(const skw_geometry *geometry, const skw_component *component);

/* Replaces the image by the components, in Jy a pixel. Pixels must be square. */
skw_status skw_draw_components(const skw_services *services, const skw_geometry *geometry,
                               skw_pen pen, size_t count, const skw_component *components,
                               const float *fluxes, float *image);

#endif
