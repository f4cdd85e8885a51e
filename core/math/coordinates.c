#include "math/coordinates.h"

#include "runtime/error.h"

skw_status skw_wavenumber_range(const skw_block *block, double ends[2]) {
  ends[0] = INFINITY;
  ends[1] = 0;
  for (size_t c = 0; c < block->channels; c++) {
    const double wavenumber = block->wavenumbers[c];
    if (!(wavenumber > 0 && isfinite(wavenumber)))
      return skw_fail(SKW_ERROR_ARGUMENT, "channel %zu has a frequency of %g Hz", c,
                      wavenumber * SKW_SPEED_OF_LIGHT);
    ends[0] = fmin(ends[0], wavenumber);
    ends[1] = fmax(ends[1], wavenumber);
  }
  return SKW_OK;
}

skw_status skw_geometry_check(const skw_geometry *geometry) {
  const skw_geometry *g = geometry;
  if (g->width == 0 || g->height == 0 || g->width % 2 || g->height % 2 ||
      g->width > SKW_LONGEST_SIDE || g->height > SKW_LONGEST_SIDE)
    return skw_fail(SKW_ERROR_ARGUMENT, "an image's sides must be even, from 2 to %d: not %u x %u",
                    SKW_LONGEST_SIDE, g->width, g->height);
  if (!(g->pixel_l > 0 && g->pixel_m > 0 && isfinite(g->pixel_l + g->pixel_m)))
    return skw_fail(SKW_ERROR_ARGUMENT, "a pixel's size must be positive: not %g x %g radians",
                    g->pixel_l, g->pixel_m);
  const double radius2 = g->centre_l * g->centre_l + g->centre_m * g->centre_m;
  if (!(radius2 < 1))
    return skw_fail(SKW_ERROR_ARGUMENT, "the image's centre (l = %g, m = %g) is beyond the horizon",
                    g->centre_l, g->centre_m);
  return SKW_OK;
}
