/* A tiling's kernels and w-screens, in the forms that single precision can use. */
#include <string.h>

#include "gridder.h"

_Static_assert(LANES == SKW_TILING_MAX_SUPPORT && LANES == SKW_TILING_MAX_PLANES &&
                   TERMS == SKW_TILING_MAX_TERMS && FRACTION_BITS == SKW_TILED_FRACTION_BITS &&
                   CONJUGATE_BIT == SKW_TILED_CONJUGATE && BLOCK == SKW_TILING_ALIGNMENT,
               "the kernels are written for these");

static skw_status send_polynomials(skw_gridder *gridder, const skw_tiling *tiling) {
  polynomials fits = {0};
  for (int term = 0; term < TERMS; term++)
    for (int copy = 0; copy < 2; copy++)
      memcpy(fits.uv[term][copy], tiling->kernel[term], sizeof tiling->kernel[term]);
  memcpy(fits.plane, tiling->plane_weight, sizeof fits.plane);
  for (uint32_t lane = 0; lane < LANES; lane++) {
    for (uint32_t term = 0; term < tiling->kernel_terms; term++)
      fits.by_lane[term][lane][0] = fits.uv[term][0][lane];
    for (uint32_t term = 0; term < tiling->plane_terms; term++)
      for (int part = 0; part < 2; part++)
        fits.by_lane[term][lane][1 + part] = fits.plane[term][part][lane];
  }
  return accel_send(gridder->device, &fits, sizeof fits, &gridder->tables[POLYNOMIALS]);
}

static skw_status send_subgrid_screens(skw_gridder *gridder, const skw_tiling *tiling) {
  skw_device *device = gridder->device;
  const size_t area = (size_t)tiling->subgrid * tiling->subgrid;
  wide *depths = device->services->allocate(area, sizeof *depths);
  skw_complex *screens = device->services->allocate(area * tiling->planes, sizeof *screens);
  skw_status status = SKW_ERROR_MEMORY;
  if (depths && screens) {
#pragma omp parallel for num_threads(device->services->threads)
    for (size_t cell = 0; cell < area; cell++) {
      depths[cell] = widen(tiling->subgrid_depth[cell]);
      for (uint32_t k = 0; k < tiling->planes; k++) {
        const double angle = -2 * M_PI * tiling->plane_offsets[k] * tiling->subgrid_depth[cell];
        screens[k * area + cell] =
            (skw_complex){(float)(cos(angle) / (double)area), (float)(sin(angle) / (double)area)};
      }
    }
    status = accel_send(device, depths, area * sizeof *depths, &gridder->tables[DEPTHS]);
  }
  if (status == SKW_OK)
    status = accel_send(device, screens, area * tiling->planes * sizeof *screens,
                        &gridder->tables[PLANE_PHASORS]);
  device->services->release(depths);
  device->services->release(screens);
  return status;
}

static bool is_visible(const skw_tiling *tiling, int64_t x, uint32_t y) {
  const skw_geometry *g = tiling->geometry;
  return !isnan(skw_tiling_depth(tiling, (double)x - 0.5 * g->width, y - 0.5 * g->height));
}

/* The last visible pixel of row y, on the way from a visible one to one outside the image. */
static int64_t visible_edge(const skw_tiling *tiling, int64_t inside, int64_t outside, uint32_t y) {
  while (outside - inside > 1 || inside - outside > 1) {
    const int64_t middle = (inside + outside) / 2;
    *(is_visible(tiling, middle, y) ? &inside : &outside) = middle;
  }
  return inside;
}

/* The horizon is found here in double precision, so that every backend blanks the same pixels. */
static axis_terms row_terms(const skw_tiling *tiling, uint32_t y) {
  const skw_geometry *g = tiling->geometry;
  const double Y = y - 0.5 * g->height, dm = Y * g->pixel_m;
  axis_terms row = {widen(dm * (2 * g->centre_m + dm)), widen(tiling->slope_y * Y),
                    tiling->correction_y[y], 0, 0};
  const double meridian = rint(0.5 * g->width + g->centre_l / g->pixel_l);
  const int64_t highest = (int64_t)fmin(fmax(meridian, 0), g->width - 1);
  if (is_visible(tiling, highest, y)) {
    row.first_visible = visible_edge(tiling, highest, -1, y);
    row.end_visible = visible_edge(tiling, highest, g->width, y) + 1;
  }
  return row;
}

static skw_status send_axes(skw_gridder *gridder, const skw_tiling *tiling) {
  const skw_geometry *g = tiling->geometry;
  const size_t count = (size_t)g->width + g->height;
  axis_terms *axes = gridder->device->services->allocate(count, sizeof *axes);
  if (!axes)
    return SKW_ERROR_MEMORY;
  for (uint32_t x = 0; x < g->width; x++) {
    const double X = x - 0.5 * g->width, dl = -X * g->pixel_l;
    axes[x] = (axis_terms){widen(dl * (2 * g->centre_l + dl)), widen(tiling->slope_x * X),
                           tiling->correction_x[x], 0, 0};
  }
  for (uint32_t y = 0; y < g->height; y++)
    axes[g->width + y] = row_terms(tiling, y);
  const skw_status status =
      accel_send(gridder->device, axes, count * sizeof *axes, &gridder->tables[AXES]);
  gridder->device->services->release(axes);
  return status;
}

skw_status gridder_send_tables(skw_gridder *gridder, const skw_tiling *tiling) {
  SKW_TRY(tiling->pixels ? gridder_send_sums(gridder, tiling) : send_polynomials(gridder, tiling));
  if (tiling->subgrid_depth)
    SKW_TRY(send_subgrid_screens(gridder, tiling));
  return send_axes(gridder, tiling);
}
