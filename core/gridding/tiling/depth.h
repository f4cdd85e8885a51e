/* The shape of the sky across an image, and how far a w-term smears a sample over the uv grid. */
#ifndef SKW_GRIDDING_TILING_DEPTH_H
#define SKW_GRIDDING_TILING_DEPTH_H

#include <stdbool.h>

#include "gridding/tiling/kernel.h"

/* Sets the tiling's geometry and tangent plane. Fails if the geometry is not a usable one. */
skw_status skw_field_start(const skw_geometry *geometry, skw_tiling *tiling);

/* Depth lies between minus this and zero, at every pixel above the horizon. */
double skw_field_depth_range(const skw_tiling *tiling);

/* An estimate of how many cells of such a grid one wavelength of w moves a sample, at most.
 * Infinite if the field is too near the horizon for the planes to be collapsed. */
double skw_field_smear(const skw_tiling *tiling, const uint32_t grid[2], double tolerance);

/* Fills a subgrid's depths. They are true inside the image; in the padding they are bent so as to
 * be smooth and periodic, which keeps the smear compact. */
void skw_field_subgrid_depth(const skw_tiling *tiling, double tolerance, double *depth);

/* Measures whether the tiling's margin holds the smear of a w-term of `reach` wavelengths. */
bool skw_field_margin_holds(const skw_tiling *tiling, const skw_kernel_design *design, double reach,
                            double tolerance);

#endif
