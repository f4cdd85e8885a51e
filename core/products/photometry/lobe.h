/* The middle of a PSF, through which the components near a position count towards its flux.
 *
 * Cleaning takes a component times the PSF off the residual, so adding just that back gives a point
 * source's flux, however its components fell. A Gaussian would miss by several per cent where they
 * are spread over coarse pixels. Further out the lobe becomes that Gaussian, to leave out the
 * sidelobes of neighbours.
 */
#ifndef SKW_PRODUCTS_PHOTOMETRY_LOBE_H
#define SKW_PRODUCTS_PHOTOMETRY_LOBE_H

#include "clean/restore.h"
#include "products/photometry/sampler.h"

enum { SKW_LOBE_STEPS = 20 }; /* from the middle to the rim */

/* Zeroed, it is empty. It holds no pointer, so that it can go wherever its plane does. */
typedef struct skw_lobe {
  double to_steps[2][2]; /* from pixels in x and y to steps along the major and the minor axis */
  double reach[2];       /* pixels in x and y */
  double width;          /* radians: of a circle with the area of its beam */
  float values[SKW_LOBE_STEPS + 1][2 * SKW_LOBE_STEPS + 1]; /* half, since a PSF is even */
} skw_lobe;

/* `beam` is that which fits the PSF. */
void skw_lobe_take(const skw_sampler *sampler, const skw_geometry *geometry, const float *psf,
                   const skw_restoring_beam *beam, skw_lobe *lobe);

/* The model, seen through the lobe, at a position in pixels. */
double skw_lobe_sum(const skw_lobe *lobe, const skw_pixels *model, double x, double y);

#endif
