/* The w-gridder on the CPU. It carries out the steps of skyweft/tiling.h. */
#ifndef SKW_CPU_GRIDDER_H
#define SKW_CPU_GRIDDER_H

#include "cpu.h"
#include "lanes/padded_fft.h"

enum { LARGEST_SUBGRID = 256, HAS_IDG = SKW_BY_PRECISION(true, false) };

struct skw_gridder {
  const cpu_gridding *functions; /* first, as the rest depends on the precision */
  skw_device *device;
  const skw_services *services;
  skw_tiling *tiling;
  size_t value_count; /* masked samples too */
  lane_fft subgrid_fft;
  padded_fft grid_fft[2];

  /* In bands of the rows that a subgrid's transform has in one vector. Columns keep their order. */
  double *subgrid_depth;
  uint8_t depth_places[LARGEST_SUBGRID]; /* a column with the depth of each transformed element */
  /* For each plane set, those of the first half of its planes, in the transform's order; the others
   * are their conjugates. */
  void *w_plane_phases[SKW_TILING_MAX_PLANES];
  void *subgrid_pixels;   /* for image-domain gridding, in place of the above */
  uint32_t *pixel_places; /* where the transform has the real part of each, in floats */

  struct narrow_gridder *narrower; /* beside the tiling's */
};

/* What a tower needs, with a narrower subgrid in place of the usual one. The tiling is a copy. */
typedef struct narrow_gridder {
  skw_gridder gridder;
  skw_tiling tiling;
} narrow_gridder;

/* With a model alone it predicts, with an image alone it images, and with both it does both. */
typedef struct gridder_pass {
  const skw_gridder *gridder;
  skw_complex *values;
  const skw_real *weights;
  const skw_real *model;
  skw_real *image;
  skw_real scale;
  bool accumulate, without_screens;
} gridder_pass;

/* At least so many bytes of the device's scratch, or NULL. */
void *gridder_scratch(const skw_gridder *gridder, size_t bytes);

typedef skw_status gridder_prepare_function(skw_gridder *gridder);
typedef skw_status gridder_run_function(const gridder_pass *pass);
SKW_DECLARE_VARIANTS(gridder_prepare_function, gridder_prepare_phases);
SKW_DECLARE_VARIANTS(gridder_prepare_function, gridder_prepare_sums);
SKW_DECLARE_VARIANTS(gridder_run_function, gridder_run);

#endif
