/* How much host memory a padded grid takes. More padding allows a narrower, faster kernel. */
#include "gridding/tiling/idg.h"
#include "gridding/tiling/kernel.h"
#include "gridding/tiling/tiling.h"

/* A tight tolerance needs more padding, too. */
enum { BYTES_A_PIXEL = SKW_BY_PRECISION(14, 72), SMALL_GRID_BYTES = 32 << 20, RIM = 384 };

/* A grid's side is rounded up to a length that transforms well. */
static const double rounding_up = 1.08, most_padding = 3;

double skw_grid_ceiling(const skw_geometry *geometry) {
  return SMALL_GRID_BYTES + (double)BYTES_A_PIXEL * geometry->width * geometry->height;
}

/* Only the occupied columns are held, each at least as tall as the image. */
static double bytes_with_padding(const skw_geometry *g, double reach, double padding) {
  const double width = RIM + rounding_up * padding * g->width * fmin(1, 2 * reach * g->pixel_l);
  const double height = RIM + rounding_up * padding * g->height * fmin(1, 2 * reach * g->pixel_m);
  return width * fmax(height, g->height) * sizeof(skw_complex);
}

skw_grid_bytes skw_grid_memory(const skw_geometry *geometry, double tolerance, double reach) {
  double least_padding = most_padding;
  for (int support = 1; support <= SKW_TILING_MAX_SUPPORT; support++) {
    const skw_kernel_design *kernel = skw_kernel_find(support, tolerance);
    least_padding = kernel ? fmin(least_padding, kernel->oversampling) : least_padding;
  }
  const double least = bytes_with_padding(geometry, reach, least_padding);
  const double most =
      fmin(skw_grid_ceiling(geometry), bytes_with_padding(geometry, reach, most_padding));
  return (skw_grid_bytes){least, fmax(least, most)};
}

skw_grid_bytes skw_idg_grid_memory(const skw_geometry *geometry, double tolerance, double reach) {
  const double bytes = bytes_with_padding(geometry, reach, skw_idg_padding(tolerance));
  return (skw_grid_bytes){bytes, bytes};
}
