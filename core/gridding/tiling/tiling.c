#include "gridding/tiling/tiling.h"

#include <string.h>

#include "gridding/tiling/depth.h"
#include "gridding/tiling/design.h"
#include "gridding/tiling/idg.h"
#include "gridding/tiling/phasors.h"
#include "gridding/tiling/sort.h"
#include "gridding/tiling/towers.h"
#include "runtime/context.h"

enum { TOWERS_A_THREAD = 16, MIN_CROWD = 1 << 13 };

static const double loosest_tolerance = 1e-2;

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

static skw_status order_bricks(const skw_services *services, const skw_tiling_request *request,
                               skw_owned_tiling *owned) {
  skw_tiling *tiling = &owned->tiling;
  owned->extents = skw_allocate(tiling->brick_count, sizeof *owned->extents);
  SKW_TRY(owned->extents ? skw_sort_by_patch(services, tiling, owned->extents) : SKW_ERROR_MEMORY);
  return request->narrows
             ? skw_thin_bricks_make(&owned->layout, owned->extents, request->tolerance, tiling)
             : SKW_OK;
}

/* Once the bricks' thickness is known. */
static void design_planes(const skw_tile_layout *layout, double tolerance, skw_tiling *tiling) {
  const double thickness = layout->span * layout->thickness;
  /* A brick's samples reach half its thickness beyond its own w. */
  for (uint32_t n = 0; n < tiling->narrower_count; n++)
    tiling->narrower[n].reach -= 0.5 * thickness;
  skw_w_planes_fill((int)layout->planes, thickness, skw_field_depth_range(tiling), tolerance,
                    tiling);
}

static skw_status arrange(const skw_services *services, const skw_tiling_request *request,
                          skw_owned_tiling *owned) {
  skw_tiling *tiling = &owned->tiling;
  skw_tile_layout *layout = &owned->layout;
  uint32_t *key_ends = skw_allocate(skw_tile_layout_keys(layout), sizeof *key_ends);
  if (!key_ends)
    return SKW_ERROR_MEMORY;
  skw_status status = skw_sort_by_key(services, request, layout, tiling, key_ends);
  if (status == SKW_OK && !request->image_domain)
    design_planes(layout, request->tolerance, tiling);
  if (status == SKW_OK) {
    const double share = (double)tiling->sample_count / (services->threads * TOWERS_A_THREAD);
    const double most = fmin(SKW_MAX_CROWD, (double)tiling->burst * tiling->burst);
    const double crowd = request->image_domain ? SKW_IDG_CROWD : fmax(MIN_CROWD, fmin(most, share));
    status = skw_towers_build(layout, key_ends, (uint32_t)crowd, tiling);
  }
  skw_release(key_ends);
  SKW_TRY(status);
  return request->image_domain ? skw_idg_add_screens(services, request, tiling)
                               : order_bricks(services, request, owned);
}

static skw_status add_phasors(const skw_services *services, const skw_tiling_request *request,
                              skw_tiling *tiling) {
  const skw_coordinates *coordinates = request->coordinates;
  skw_real *turns = skw_allocate(skw_coordinates_count(coordinates), sizeof *turns);
  skw_complex *phasors = turns ? skw_allocate(tiling->sample_count, sizeof *phasors) : NULL;
  skw_phasor_function *fill = SKW_PICK_VARIANT(services->isa, skw_fill_phasors);
  if (phasors)
    fill(services->threads, coordinates, request->origin, tiling, turns, phasors);
  skw_release(turns);
  tiling->phasors = phasors;
  return phasors ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status sort_samples(const skw_services *services, const skw_tiling_request *request,
                               skw_owned_tiling *owned) {
  SKW_TRY(arrange(services, request, owned));
  return owned->geometry.centre_l != request->origin[0] ||
                 owned->geometry.centre_m != request->origin[1]
             ? add_phasors(services, request, &owned->tiling)
             : SKW_OK;
}

/* The lender's bricks need fewer planes now. */
static skw_status borrow_samples(double tolerance, skw_owned_tiling *owned) {
  const skw_owned_tiling *lender = owned->lender;
  const skw_tiling *from = &lender->tiling;
  skw_tiling *to = &owned->tiling;
  to->layer_count = from->layer_count;
  to->tower_count = from->tower_count;
  to->brick_count = from->brick_count;
  to->sample_count = from->sample_count;
  to->layers = from->layers;
  to->towers = from->towers;
  to->bricks = from->bricks;
  to->samples = from->samples;
  to->phasors = from->phasors;
  to->patch_ends = from->patch_ends;
  skw_tile_layout *layout = &owned->layout;
  layout->span = lender->layout.span;
  layout->thickness = lender->layout.thickness;
  layout->planes = skw_tile_layout_planes(layout, layout->span * layout->thickness);
  design_planes(layout, tolerance, to);
  SKW_TRY(skw_thin_bricks_make(layout, lender->extents, tolerance, to));
  skw_thin_bricks_join(layout, lender->extents, tolerance, to);
  return SKW_OK;
}

static void log_choice(const skw_services *services, const skw_tiling *tiling, bool borrowed) {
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
  size_t bricks = 0; /* those that are joined count as one */
  for (size_t b = 0; b < tiling->brick_count; b++) {
    const double planes = tiling->thin_bricks ? tiling->thin_bricks[b].planes : tiling->planes;
    const bool counts = !tiling->thin_bricks || tiling->thin_bricks[b].followers == 0;
    bricks += counts;
    of_brick += counts ? planes : 0;
    of_sample += planes * tiling->bricks[b].sample_count / (double)tiling->sample_count;
  }
  services->log(
      services, SKW_LOG_VERBOSE,
      "Gridder: %zu %s, support %u on a grid of %u x %u; tiles of %u in subgrids of "
      "%u; %zu bricks of %.2g planes (%.2g a sample), %zu towers, %zu %s layers with %zu columns",
      tiling->sample_count, borrowed ? "shared samples" : "samples", tiling->support,
      tiling->grid_width, tiling->grid_height, tiling->tile, tiling->subgrid, bricks,
      of_brick / fmax(1, (double)bricks), of_sample, tiling->tower_count, tiling->layer_count,
      tiling->subgrid_depth ? "collapsed" : "plain", columns);
}

static skw_status fill_tiling(const skw_services *services, const skw_tiling_request *request,
                              skw_owned_tiling *owned) {
  services->span_begin(services, "choose");
  skw_status status = skw_tiling_design(services, request, owned);
  services->span_end(services);
  SKW_TRY(status);
  services->span_begin(services, "sort");
  status = owned->lender ? borrow_samples(request->tolerance, owned)
                         : sort_samples(services, request, owned);
  services->span_end(services);
  SKW_TRY(status);
  log_choice(services, &owned->tiling, owned->lender);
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
  skw_owned_tiling *owned = skw_allocate_zeroed(1, sizeof *owned);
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
    status = fill_tiling(services, &whole, owned);
  if (status == SKW_OK)
    *tiling = &owned->tiling;
  else
    skw_tiling_destroy(&owned->tiling);
  return status;
}

static void release_all(const void *const *parts, size_t count) {
  for (size_t i = 0; i < count; i++)
    skw_release((void *)parts[i]);
}

void skw_tiling_destroy(skw_tiling *tiling) {
  for (skw_owned_tiling *owned = (skw_owned_tiling *)tiling, *lender = NULL;
       owned && owned->borrowers-- == 0; owned = lender) {
    const skw_tiling *t = &owned->tiling;
    const void *const lent[] = {t->layers,  t->towers,  t->bricks,
                                t->samples, t->phasors, t->patch_ends};
    const void *const own[] = {
        t->subgrid_depth, t->correction_x, t->correction_y, t->pixels,      t->pairs,
        t->gains,         t->thin_bricks,  t->plane_sets,   owned->extents, owned};
    lender = owned->lender;
    for (uint32_t n = 0; n < t->narrower_count; n++)
      skw_release((void *)t->narrower[n].subgrid_depth);
    release_all(lent, lender ? 0 : sizeof lent / sizeof *lent);
    release_all(own, sizeof own / sizeof *own);
  }
}
