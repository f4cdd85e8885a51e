/* The functions that spread a sample: along u and v, and over a brick's planes. */
#ifndef SKW_GRIDDING_TILING_KERNEL_H
#define SKW_GRIDDING_TILING_KERNEL_H

#include "skyweft/tiling.h"

/* The image is tapered by a stretched Kaiser-Bessel transform, and the kernel is whatever fits
 * that taper best. This is several times more accurate than the Kaiser-Bessel kernel itself. */
typedef struct skw_kernel_design {
  int support;
  double oversampling;
  double beta_per_cell, stretch;
  double error; /* along one axis: RMS over the samples, at the worst pixel */
} skw_kernel_design;

/* The least oversampled design of this support that meets the tolerance, or NULL. */
const skw_kernel_design *skw_kernel_find(int support, double tolerance);
/* The narrowest design that meets it on a grid that is already chosen, or NULL. */
const skw_kernel_design *skw_kernel_find_within(double oversampling, double tolerance);

/* What undoes the taper at `x` turns a cell. */
double skw_kernel_correction(const skw_kernel_design *design, double x);

/* Fill in the tiling's series and counts. */
void skw_kernel_fill(const skw_kernel_design *design, double tolerance, skw_tiling *tiling);
void skw_w_planes_fill(int planes, double thickness, double depth_range, double tolerance,
                       skw_tiling *tiling);
void skw_w_planes_design(int planes, double thickness, double depth_range, double tolerance,
                         skw_plane_set *set);

/* The thickest bin of w that so many planes can carry, when depth spans `depth_range`. */
double skw_w_planes_thickness(int planes, double depth_range, double tolerance);

#endif
