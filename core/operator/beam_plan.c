#include "operator/beam_plan.h"

#include <math.h>

#include "math/coordinates.h"

/* Shares of the tolerance: for the terms that are left out, for each looser tier's errors, and for
 * each interpolation along an axis. */
static const double left_out = 0.7, each_tier = 0.3, each_axis = 0.15;
/* Of the loosest transform, of rough terms, and of a residual however faint. */
static const double loosest = 1e-2, rough = 3e-2, loosest_residual = 2e-3;

size_t skw_beam_plan_bytes(const skw_beams *beams, size_t pointing_set) {
  enum { TAP_BYTES = 640, MAPS = 32 }; /* of both resamplers, for a pixel of a side; of both fits */
  if (!skw_beams_are_gridded(beams))
    return 0;
  const skw_geometry *g = &beams->patches[pointing_set].geometry;
  const size_t points = skw_range_size(skw_beam_grid_points(&beams->grid, 0, g->width)) *
                        skw_range_size(skw_beam_grid_points(&beams->grid, 0, g->height));
  return TAP_BYTES * ((size_t)g->width + g->height) + MAPS * points * sizeof(float);
}

skw_status skw_node_beams_add(skw_node_beams *beams, const skw_plane_beam *plane,
                              const skw_slab *slab, const skw_coordinates *added) {
  if (!skw_beams_are_gridded(plane->beams))
    return SKW_OK;
  size_t *longer =
      skw_grow(beams->pointings, beams->block_count + added->block_count, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  const size_t pointing = skw_beams_pointing(plane->beams, slab);
  beams->plane = plane;
  beams->pointing_set = plane->beams->pointing_sets[pointing];
  beams->pointings = longer;
  for (size_t b = 0; b < added->block_count; b++)
    longer[beams->block_count++] = pointing;
  return SKW_OK;
}

static skw_status list_members(const skw_node_beams *beams, skw_beam_plan *plan) {
  if (!(plan->members = skw_allocate(beams->block_count, sizeof *plan->members)))
    return SKW_ERROR_MEMORY;
  for (size_t b = 0; b < beams->block_count; b++) {
    size_t member = plan->member_count;
    while (member > 0 && plan->members[member - 1] != beams->pointings[b])
      member--;
    if (member == 0)
      plan->members[plan->member_count++] = beams->pointings[b];
  }
  return SKW_OK;
}

static skw_status fill_plan(const skw_node_beams *beams, const skw_coordinates *nodes,
                            const float *mask, skw_beam_plan *plan) {
  const skw_operator_settings *settings = plan->settings;
  const skw_beams *all = plan->plane->beams;
  const skw_geometry *patch = &plan->patch->geometry;
  const bool plain = skw_takes_no_shortcut(&settings->gridding);
  SKW_TRY(list_members(beams, plan));
  SKW_TRY(skw_term_nodes_create(&(skw_term_request){plan->context, patch, nodes, beams->pointings,
                                                    mask, settings->tolerance,
                                                    plain ? INFINITY : skw_beams_delay(all)},
                                &plan->nodes));
  const int threads = skw_context_threads(plan->context);
  const skw_coarse_request request = {patch,
                                      &plan->nodes.coordinates,
                                      plan->nodes.mask,
                                      plain ? INFINITY : all->bandwidth,
                                      each_axis * settings->tolerance,
                                      SKW_RESAMPLE_MOST_TAPS};
  SKW_TRY(skw_coarse_image_create(threads, &request, &plan->coarse));
  SKW_TRY(skw_tilted_image_create(threads, &request, &plan->coarse,
                                  skw_pixel_count(&settings->geometry), &plan->tilted));
  const bool tilted = plan->tilted.blocks;
  plan->tilted.centred = tilted && skw_transform_can_centre(plan->context, settings->gridding);
  plan->geometry = tilted ? &plan->tilted.geometry : &plan->coarse.geometry;
  plan->coordinates = tilted ? &plan->tilted.nodes : &plan->nodes.coordinates;
  skw_log(plan->context, SKW_LOG_VERBOSE,
          "%zu pointings see %u x %u pixels; their terms take %zu nodes to %u x %u%s",
          plan->member_count, patch->width, patch->height, plan->nodes.count, plan->geometry->width,
          plan->geometry->height, tilted ? ", tilted" : "");
  return SKW_OK;
}

skw_status skw_node_beams_plan(skw_node_beams *beams, skw_context *context,
                               const skw_operator_settings *settings, const skw_coordinates *nodes,
                               const float *mask) {
  if (!(beams->plan = skw_allocate(1, sizeof *beams->plan)))
    return SKW_ERROR_MEMORY;
  *beams->plan = (skw_beam_plan){context, settings, beams->plane,
                                 .patch = &beams->plane->beams->patches[beams->pointing_set]};
  return SKW_TIMED(context, "plan", fill_plan(beams, nodes, mask, beams->plan));
}

void skw_node_beams_drop_plan(skw_node_beams *beams) {
  skw_beam_plan *plan = beams->plan;
  if (!plan)
    return;
  for (int tier = 0; tier < SKW_BEAM_TIERS; tier++)
    skw_transform_destroy(plan->transforms[tier]);
  for (int care = 0; care < 2; care++) {
    skw_beam_expansion_clear(&plan->fits[care].expansion);
    skw_release(plan->fits[care].coefficients);
  }
  skw_tilted_image_clear(&plan->tilted);
  skw_coarse_image_clear(&plan->coarse);
  skw_term_nodes_clear(&plan->nodes);
  skw_release(plan->members);
  skw_release(plan);
  beams->plan = NULL;
}

void skw_node_beams_clear(skw_node_beams *beams) {
  skw_node_beams_drop_plan(beams);
  skw_release(beams->pointings);
  *beams = (skw_node_beams){0};
}

/* An update's errors show in an image that is divided by the response, however low that is. */
static skw_status fit_terms(const skw_beam_plan *plan, double tolerance, bool relative,
                            skw_term_fit *fit) {
  const skw_term_nodes *nodes = &plan->nodes;
  const skw_expansion_request request = {.plane = plan->plane,
                                         .geometry = plan->geometry,
                                         .frame =
                                             plan->tilted.blocks ? &plan->tilted.rotation : NULL,
                                         .member_count = plan->member_count,
                                         .members = plan->members,
                                         .tolerance = left_out * tolerance,
                                         .relative = relative};
  skw_beam_expansion_clear(&fit->expansion);
  SKW_TRY(skw_beam_expansion_fit(plan->context, &request, &fit->expansion));
  fit->coefficients = skw_allocate(fit->expansion.rank * nodes->channels, sizeof(float));
  if (!fit->coefficients)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(skw_context_threads(plan->context)) schedule(dynamic, 8)
  for (size_t b = 0; b < nodes->coordinates.block_count; b++)
    skw_beam_expansion_at(&fit->expansion, nodes->places[b].pointing, &nodes->blocks[b],
                          nodes->channels, fit->coefficients + nodes->places[b].first_channel);
  return SKW_OK;
}

skw_status skw_beam_plan_terms(skw_beam_plan *plan, skw_beam_care care, skw_beam_terms *terms) {
  skw_term_fit *fit = &plan->fits[care];
  const double tolerance = care == SKW_BEAMS_EXACT ? plan->settings->tolerance : rough;
  if (!fit->coefficients)
    SKW_TRY(fit_terms(plan, tolerance, care == SKW_BEAMS_ROUGH, fit));
  *terms = (skw_beam_terms){fit, fit->expansion.rank, tolerance};
  return SKW_OK;
}

void skw_beam_terms_loosen(skw_beam_terms *terms, double factor) {
  terms->tolerance = fmax(terms->tolerance, fmin(factor * terms->tolerance, loosest_residual));
  while (terms->count > 1 &&
         terms->fit->expansion.tails[terms->count - 1] <= left_out * terms->tolerance)
    terms->count--;
}

static double tolerance_of(const skw_beam_plan *plan, int tier) {
  const double tightest = SKW_GRIDDER_SHARE * plan->settings->tolerance;
  return fmin(loosest, tightest * pow(loosest / tightest, tier / (SKW_BEAM_TIERS - 1.0)));
}

/* The terms of one transform share its errors, which therefore scale with their sum. */
static int tier_of(const skw_beam_plan *plan, const skw_beam_terms *terms, size_t term) {
  int tier = plan->has_tiers && terms ? SKW_BEAM_TIERS - 1 : 0;
  while (tier > 0 && tolerance_of(plan, tier) > terms->tolerance &&
         tolerance_of(plan, tier) * terms->fit->expansion.tails[term] >
             each_tier * terms->tolerance)
    tier--;
  return tier;
}

skw_status skw_beam_plan_transform(skw_beam_plan *plan, const skw_beam_terms *terms, size_t term,
                                   skw_transform **transform) {
  const int tier = tier_of(plan, terms, term);
  skw_gridding gridding = plan->settings->gridding;
  gridding.centred = plan->tilted.centred;
  for (int tighter = 0; tighter < tier; tighter++)
    gridding.like = plan->transforms[tighter] ? plan->transforms[tighter] : gridding.like;
  if (!plan->transforms[tier])
    SKW_TRY(SKW_TIMED(plan->context, "plan",
                      skw_transform_create(plan->context, plan->geometry, tolerance_of(plan, tier),
                                           plan->coordinates, plan->nodes.mask, gridding,
                                           &plan->transforms[tier])));
  *transform = plan->transforms[tier];
  return SKW_OK;
}
