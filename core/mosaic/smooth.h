/* Convolving with a Gaussian, as a product of transforms. That is exact even for the kernels
 * between like beams, which are thinner than a pixel. */
#ifndef SKW_MOSAIC_SMOOTH_H
#define SKW_MOSAIC_SMOOTH_H

#include "devices/processor.h"
#include "mosaic/ellipse.h"

/* It keeps its plan and its array from one image to the next. */
typedef struct skw_smoother {
  skw_processor cpu;
  skw_fft *fft;
  skw_mirror array;
  uint32_t width, height;
} skw_smoother;

/* Close it even after a failure. */
skw_status skw_smoother_open(skw_context *context, skw_smoother *smoother);
void skw_smoother_close(skw_smoother *smoother);

/* How many pixels the kernel reaches along x and y. Zeros if it is too small to matter. */
void skw_kernel_reach(const skw_geometry *geometry, skw_ellipse kernel, size_t reach[2]);

size_t skw_smoother_bytes(const skw_geometry *geometry, skw_ellipse kernel);

/* In place, with a kernel whose sum is `gain`. Pixels within its reach of the edge are spoilt. */
skw_status skw_smooth(skw_smoother *smoother, const skw_geometry *geometry, skw_ellipse kernel,
                      double gain, float *pixels);

#endif
