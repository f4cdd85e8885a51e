#include "gridding/tiling/tiling.h"

#include <string.h>

#include "gridding/tiling/bricks.h"
#include "gridding/tiling/budget.h"
#include "gridding/tiling/depth.h"
#include "gridding/tiling/idg.h"
#include "gridding/tiling/phasors.h"
#include "gridding/tiling/sort.h"
#include "gridding/tiling/towers.h"
#include "runtime/context.h"

enum { TOWERS_A_THREAD = 16, MIN_CROWD = 1 << 13, MAX_CROWD = 1 << 17, MIN_BURST = 128 };

static const double loosest_tolerance = 1e-2;

typedef struct owned_tiling {
  skw_tiling tiling;
  skw_geometry geometry;
} owned_tiling;

static skw_status check_request(const skw_tiling_request *request) {
  const uint32_t side = request->subgrid;
  if (!(request->tolerance > 0 && request->tolerance <= loosest_tolerance))
    return skw_fail(SKW_ERROR_ARGUMENT, "a tolerance must be above 0 and at most %g: not %g",
                    loosest_tolerance, request->tolerance);
  if (skw_coordinates_count(request->coordinates) > SKW_MAX_SAMPLES)
    return skw_fail(SKW_ERROR_ARGUMENT, "one gridder takes at most %zu samples", SKW_MAX_SAMPLES);
  if ((request->patch != 8 && request->patch != 16) ||
      (side != 0 && side != 64 && side != 96 && side != 128 && side != 192 && side != 256))
    return skw_fail(SKW_ERROR_ARGUMENT, "no tiling has a patch of %u and a subgrid of %u",
                    request->patch, side);
  if (request->image_domain && sizeof(skw_real) > sizeof(float))
    return skw_fail(SKW_ERROR_UNSUPPORTED, "image-domain gridding has only single precision");
  return SKW_OK;
}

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

/* Margins are estimated while choosing. If the winner's turns out too thin, choose more warily. */
static skw_status settle_layout(const skw_services *services, const skw_tiling_request *request,
                                const skw_tile_survey *survey, skw_tile_layout *layout,
                                skw_tiling *tiling) {
  static const double cautions[] = {1, 1.1, 1.25, 1.5, 2, 3, INFINITY};
  for (const double *caution = cautions;; caution++) {
    SKW_TRY(skw_tile_layout_choose(request, tiling, survey, *caution, services->threads, layout));
    SKW_TRY(adopt_layout(layout, request->tolerance, tiling));
    const double reach = 0.5 * layout->w_bins_per_stack * layout->thickness;
    if (!layout->collapsed ||
        skw_field_margin_holds(tiling, layout->kernel, reach, request->tolerance))
      return SKW_OK;
  }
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

static skw_status design(const skw_services *services, const skw_tiling_request *request,
                         skw_tile_layout *layout, skw_tiling *tiling) {
  skw_tile_survey survey;
  skw_status status = skw_tile_survey_make(request, tiling, services->threads, &survey);
  if (status == SKW_OK)
    status = request->image_domain ? skw_idg_design(request, &survey, layout, tiling)
                                   : settle_layout(services, request, &survey, layout, tiling);
  skw_release(survey.probes);
  if (status != SKW_OK || request->image_domain)
    return status;

  SKW_TRY(add_narrower(layout, request->tolerance, tiling));
  skw_bricks_thin_bins(layout, survey.sample_count);
  tiling->patch = request->patch;
  /* n additions lose about sqrt(n) times the rounding of one. */
  const double spare = request->tolerance / (16.7 * SKW_EPSILON);
  tiling->burst = (uint32_t)fmin(MAX_CROWD, MIN_BURST * fmax(1, spare * spare));
  tiling->correction_x = corrections(layout->kernel, tiling->geometry->width, layout->grid[0]);
  tiling->correction_y = corrections(layout->kernel, tiling->geometry->height, layout->grid[1]);
  return tiling->correction_x && tiling->correction_y ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status order_bricks(const skw_services *services, const skw_tiling_request *request,
                               const skw_tile_layout *layout, skw_tiling *tiling) {
  skw_brick_extent *extents = skw_allocate(tiling->brick_count, sizeof *extents);
  skw_status status = extents ? skw_sort_by_patch(services, tiling, extents) : SKW_ERROR_MEMORY;
  if (status == SKW_OK && request->narrows)
    status = skw_thin_bricks_make(layout, extents, request->tolerance, tiling);
  skw_release(extents);
  return status;
}

static skw_status arrange(const skw_services *services, const skw_tiling_request *request,
                          skw_tile_layout *layout, skw_tiling *tiling) {
  uint32_t *key_ends = skw_allocate(skw_tile_layout_keys(layout), sizeof *key_ends);
  if (!key_ends)
    return SKW_ERROR_MEMORY;
  skw_status status = skw_sort_by_key(services, request, layout, tiling, key_ends);
  /* A brick's samples reach half its thickness beyond its own w. */
  for (uint32_t n = 0; n < tiling->narrower_count; n++)
    tiling->narrower[n].reach -= 0.5 * layout->span * layout->thickness;
  if (status == SKW_OK && !request->image_domain)
    skw_w_planes_fill((int)layout->planes, layout->span * layout->thickness,
                      skw_field_depth_range(tiling), request->tolerance, tiling);
  if (status == SKW_OK) {
    const double share = (double)tiling->sample_count / (services->threads * TOWERS_A_THREAD);
    const double most = fmin(MAX_CROWD, (double)tiling->burst * tiling->burst);
    const double crowd = request->image_domain ? SKW_IDG_CROWD : fmax(MIN_CROWD, fmin(most, share));
    status = skw_towers_build(layout, key_ends, (uint32_t)crowd, tiling);
  }
  skw_release(key_ends);
  SKW_TRY(status);
  return request->image_domain ? skw_idg_add_screens(services, request, tiling)
                               : order_bricks(services, request, layout, tiling);
}

static skw_status add_phasors(const skw_services *services, const skw_coordinates *coordinates,
                              skw_tiling *tiling) {
  skw_real *turns = skw_allocate(skw_coordinates_count(coordinates), sizeof *turns);
  skw_complex *phasors = turns ? skw_allocate(tiling->sample_count, sizeof *phasors) : NULL;
  skw_phasor_function *fill = SKW_PICK_VARIANT(services->isa, skw_fill_phasors);
  if (phasors)
    fill(services->threads, coordinates, tiling, turns, phasors);
  skw_release(turns);
  tiling->phasors = phasors;
  return phasors ? SKW_OK : SKW_ERROR_MEMORY;
}

static void log_choice(const skw_services *services, const skw_tiling *tiling) {
  size_t columns = 0;
  for (size_t l = 0; l < tiling->layer_count; l++)
    columns += tiling->layers[l].width;
  if (tiling->pixels) {
    services->log(services, SKW_LOG_VERBOSE,
                  "IDG: %zu samples on a grid of %u x %u; %zu subgrids of %u, %zu screens, %zu "
                  "layers",
                  tiling->sample_count, tiling->grid_width, tiling->grid_height,
                  tiling->tower_count, tiling->subgrid, tiling->screen_count, tiling->layer_count);
    return;
  }
  double of_brick = 0, of_sample = 0;
  for (size_t b = 0; b < tiling->brick_count; b++) {
    const double planes = tiling->thin_bricks ? tiling->thin_bricks[b].planes : tiling->planes;
    of_brick += planes / (double)tiling->brick_count;
    of_sample += planes * tiling->bricks[b].sample_count / (double)tiling->sample_count;
  }
  services->log(
      services, SKW_LOG_VERBOSE,
      "Gridder: %zu samples, support %u on a grid of %u x %u; tiles of %u in subgrids of "
      "%u; %zu bricks of %.2g planes (%.2g a sample), %zu towers, %zu %s layers with %zu columns",
      tiling->sample_count, tiling->support, tiling->grid_width, tiling->grid_height, tiling->tile,
      tiling->subgrid, tiling->brick_count, of_brick, of_sample, tiling->tower_count,
      tiling->layer_count, tiling->subgrid_depth ? "collapsed" : "plain", columns);
}

static skw_status fill_tiling(const skw_services *services, const skw_tiling_request *request,
                              skw_tiling *tiling) {
  skw_tile_layout layout;
  services->span_begin(services, "choose");
  skw_status status = design(services, request, &layout, tiling);
  services->span_end(services);
  SKW_TRY(status);
  services->span_begin(services, "sort");
  status = arrange(services, request, &layout, tiling);
  if (status == SKW_OK && (tiling->geometry->centre_l != 0 || tiling->geometry->centre_m != 0))
    status = add_phasors(services, request->coordinates, tiling);
  services->span_end(services);
  SKW_TRY(status);
  log_choice(services, tiling);
  return SKW_OK;
}

skw_status skw_tiling_create(const skw_services *services, const skw_tiling_request *request,
                             skw_tiling **tiling) {
  /* An older plugin's request is shorter. */
  skw_tiling_request whole = {0};
  memcpy(&whole, request,
         request->struct_size < sizeof whole ? request->struct_size : sizeof whole);
  *tiling = NULL;
  SKW_TRY(check_request(&whole));
  owned_tiling *owned = skw_allocate_zeroed(1, sizeof *owned);
  if (!owned)
    return SKW_ERROR_MEMORY;
  owned->geometry = *request->geometry;
  owned->tiling.struct_size = sizeof owned->tiling;
  owned->tiling.past_horizon = whole.past_horizon;
  skw_status status = skw_field_start(&owned->geometry, &owned->tiling);
  if (!whole.max_grid_bytes)
    whole.max_grid_bytes = (size_t)fmin(skw_grid_ceiling(request->geometry),
                                        (double)skw_grid_budget(skw_context_of(services)));
  if (status == SKW_OK)
    status = fill_tiling(services, &whole, &owned->tiling);
  if (status == SKW_OK)
    *tiling = &owned->tiling;
  else
    skw_tiling_destroy(&owned->tiling);
  return status;
}

void skw_tiling_destroy(skw_tiling *tiling) {
  if (!tiling)
    return;
  const void *const parts[] = {tiling->subgrid_depth, tiling->correction_x, tiling->correction_y,
                               tiling->layers,        tiling->towers,       tiling->bricks,
                               tiling->samples,       tiling->phasors,      tiling->patch_ends,
                               tiling->pixels,        tiling->pairs,        tiling->gains,
                               tiling->thin_bricks,   tiling->plane_sets};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    skw_release((void *)parts[i]);
  for (uint32_t n = 0; n < tiling->narrower_count; n++)
    skw_release((void *)tiling->narrower[n].subgrid_depth);
  skw_release(tiling);
}
