/* The uv grid from which imaging weights come: first the density of the samples' own weights, then
 * a factor for each cell. It is WSClean's, with a half plane of cells found by rounding down. */
#ifndef SKW_VIS_WEIGHTS_GRID_H
#define SKW_VIS_WEIGHTS_GRID_H

#include "vis/slab.h"
#include "vis/weights/weighting.h"

/* Cells from (left, bottom) up to, but not including, (right, top). */
typedef struct skw_cell_box {
  int32_t left, right, bottom, top;
} skw_cell_box;

typedef struct skw_weight_grid {
  skw_context *context;
  skw_weighting weighting;
  int32_t width, height;   /* of the half plane; u = 0 is at width / 2, and v = 0 at 0 */
  double scale_u, scale_v; /* cells in a wavelength */
  skw_cell_box box;        /* holds every sample that was added, used or not */
  double *density;         /* [height][width]; pages outside the box are never touched */
  float *factors;          /* the box, row by row; NULL where they are all one */
} skw_weight_grid;

/* With w a sample's own weight and W its imaging weight, over the samples that are used. */
typedef struct skw_weight_sums {
  double imaging, data;    /* of W, and of w */
  double largest;          /* W */
  double longest_baseline; /* wavelengths */
  double wavenumbers;      /* the sum of W times the wavenumber */
  skw_sample_counts counts;
} skw_weight_sums;

/* Checks the settings, and sizes a grid that holds no memory yet. Copy it to get more. */
skw_status skw_weight_grid_init(skw_context *context, const skw_weighting *weighting,
                                const skw_geometry *geometry, skw_weight_grid *grid);
void skw_weight_grid_clear(skw_weight_grid *grid);

/* If false, the grid can be applied as it is. Otherwise add every sample, then finish it. */
bool skw_weight_grid_needs_samples(const skw_weight_grid *grid);

/* The most that it holds until it is finished, and afterwards. */
size_t skw_weight_grid_peak_bytes(const skw_weight_grid *grid);
size_t skw_weight_grid_bytes(const skw_weight_grid *grid);

skw_status skw_weight_grid_add(skw_weight_grid *grid, const skw_slab_view *view);
skw_status skw_weight_grid_finish(skw_weight_grid *grid);

/* Turns the view's weights into imaging weights, zero for dropped samples, and adds to the sums. */
void skw_weight_grid_apply(const skw_weight_grid *grid, const skw_slab_view *view,
                           skw_weight_sums *sums);

#endif
