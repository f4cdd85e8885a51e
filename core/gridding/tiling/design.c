#include "gridding/tiling/design.h"

#include "gridding/tiling/bricks.h"
#include "gridding/tiling/budget.h"
#include "gridding/tiling/depth.h"
#include "gridding/tiling/idg.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { MIN_BURST = 128 };

/* A sort and its memory cost as much as spreading into some 60 cells, and serve about 8 passes. */
static const double sorting_cells = 8;

static skw_status adopt_layout(const skw_tile_layout *layout, double tolerance,
                               skw_tiling *tiling) {
  tiling->grid_width = layout->grid[0];
  tiling->grid_height = layout->grid[1];
  tiling->tile = layout->tile;
  tiling->margin = layout->margin;
  tiling->subgrid = layout->subgrid;
  skw_kernel_fill(layout->kernel, tolerance, tiling);
  skw_release((void *)tiling->subgrid_depth);
  tiling->subgrid_depth = NULL;
  if (!layout->collapsed)
    return SKW_OK;
  double *depth = skw_allocate((size_t)layout->subgrid * layout->subgrid, sizeof *depth);
  if (!depth)
    return SKW_ERROR_MEMORY;
  skw_field_subgrid_depth(tiling, tolerance, depth);
  tiling->subgrid_depth = depth;
  return SKW_OK;
}

static bool margin_holds(const skw_tile_layout *layout, double tolerance,
                         const skw_tiling *tiling) {
  const double reach = 0.5 * layout->w_bins_per_stack * layout->thickness;
  return !layout->collapsed || skw_field_margin_holds(tiling, layout->kernel, reach, tolerance);
}

/* Margins are estimated while choosing. If the winner's turns out too thin, choose more warily. */
static skw_status settle_layout(const skw_services *services, const skw_tiling_request *request,
                                const skw_tile_survey *survey, skw_tile_layout *layout,
                                skw_tiling *tiling) {
  static const double cautions[] = {1.1, 1.25, 1.5, 2, 3, INFINITY};
  for (const double *caution = cautions;; caution++) {
    SKW_TRY(adopt_layout(layout, request->tolerance, tiling));
    if (margin_holds(layout, request->tolerance, tiling))
      return SKW_OK;
    SKW_TRY(skw_tile_layout_choose(request, tiling, survey, *caution, services->threads, layout));
  }
}

/* Takes the layout of the request's `like`, unless its own would repay another sort. */
static skw_status try_borrowing(const skw_tiling_request *request, const skw_tile_survey *survey,
                                skw_owned_tiling *owned) {
  skw_owned_tiling *lender = (skw_owned_tiling *)request->like;
  lender = lender->lender ? lender->lender : lender;
  skw_tiling *tiling = &owned->tiling;
  skw_tile_layout loose = lender->chosen;
  SKW_TRY(skw_tile_layout_loosen(request, tiling, survey, &loose));
  const double sort = sorting_cells * request->costs->spread_cell * (double)survey->sample_count;
  if (loose.cost > owned->layout.cost + sort)
    return SKW_OK;
  /* Kernels of odd and of even support have their middles half a cell apart. */
  tiling->shift = (skw_fixed)((lender->chosen.kernel->support - loose.kernel->support) % 2)
                  << (SKW_TILED_FRACTION_BITS - 1);
  SKW_TRY(adopt_layout(&loose, request->tolerance, tiling));
  if (!margin_holds(&loose, request->tolerance, tiling)) {
    tiling->shift = 0;
    return SKW_OK;
  }
  owned->layout = loose;
  owned->lender = lender;
  lender->borrowers++;
  return SKW_OK;
}

static skw_status choose_layout(const skw_services *services, const skw_tiling_request *request,
                                const skw_tile_survey *survey, skw_owned_tiling *owned) {
  if (request->image_domain)
    return skw_idg_design(request, survey, &owned->layout, &owned->tiling);
  SKW_TRY(skw_tile_layout_choose(request, &owned->tiling, survey, 1, services->threads,
                                 &owned->layout));
  if (request->like && request->narrows)
    SKW_TRY(try_borrowing(request, survey, owned));
  return owned->lender ? SKW_OK
                       : settle_layout(services, request, survey, &owned->layout, &owned->tiling);
}

/* Measures the reach of each narrower subgrid, as far as the first that has little. */
static skw_status add_narrower(const skw_tile_layout *layout, double tolerance,
                               skw_tiling *tiling) {
  for (uint32_t n = 0; n < layout->narrower_count; n++) {
    skw_tiling narrow = *tiling;
    narrow.subgrid = layout->narrower_side[n];
    narrow.margin -= (tiling->subgrid - narrow.subgrid) / 2;
    double *depth = skw_allocate((size_t)narrow.subgrid * narrow.subgrid, sizeof *depth);
    if (!depth)
      return SKW_ERROR_MEMORY;
    skw_field_subgrid_depth(&narrow, tolerance, depth);
    narrow.subgrid_depth = depth;
    double reach = layout->narrower_reach[n];
    for (int tries = 1;
         reach > 0 && !skw_field_margin_holds(&narrow, layout->kernel, reach, tolerance); tries++)
      reach = tries < 4 ? 0.8 * reach : 0;
    if (reach == 0) {
      skw_release(depth);
      break;
    }
    tiling->narrower[tiling->narrower_count++] =
        (skw_narrow_subgrid){narrow.subgrid, narrow.margin, reach, depth};
  }
  return SKW_OK;
}

static const skw_real *corrections(const skw_kernel_design *kernel, uint32_t pixels,
                                   uint32_t grid) {
  skw_real *values = skw_allocate(pixels, sizeof *values);
  for (uint32_t x = 0; values && x <= pixels / 2; x++) {
    values[x] = (skw_real)skw_kernel_correction(kernel, (0.5 * pixels - x) / grid);
    values[x ? pixels - x : 0] = values[x];
  }
  return values;
}

skw_status skw_tiling_design(const skw_services *services, const skw_tiling_request *request,
                             skw_owned_tiling *owned) {
  skw_tiling *tiling = &owned->tiling;
  skw_tile_layout *layout = &owned->layout;
  skw_tile_survey survey;
  skw_status status = skw_tile_survey_make(request, tiling, services->threads, &survey);
  if (status == SKW_OK)
    status = choose_layout(services, request, &survey, owned);
  skw_release(survey.probes);
  if (status != SKW_OK || request->image_domain)
    return status;

  SKW_TRY(add_narrower(layout, request->tolerance, tiling));
  if (!owned->lender) { /* a borrower keeps its lender's bins */
    owned->chosen = *layout;
    skw_bricks_thin_bins(layout, survey.sample_count);
  }
  tiling->patch = request->patch;
  /* n additions lose about sqrt(n) times the rounding of one. */
  const double spare = request->tolerance / (16.7 * SKW_EPSILON);
  tiling->burst = (uint32_t)fmin(SKW_MAX_CROWD, MIN_BURST * fmax(1, spare * spare));
  tiling->correction_x = corrections(layout->kernel, tiling->geometry->width, layout->grid[0]);
  tiling->correction_y = corrections(layout->kernel, tiling->geometry->height, layout->grid[1]);
  return tiling->correction_x && tiling->correction_y ? SKW_OK : SKW_ERROR_MEMORY;
}
