#include "operator/beam_passes.h"

#include <string.h>

#include "math/coordinates.h"
#include "operator/beam_sums.h"
#include "operator/beam_terms.h"

/* The tolerance is relative to the data, and a model may leave much less than them to be imaged.
 * Imaging that gets this share of the tolerance, beside the prediction's. */
static const double residual_share = 0.5;

/* A patch of the whole image, and its coarse pixels. */
typedef struct patch_view {
  const skw_beam_plan *plan;
  size_t x, y;
  bool divided; /* by the response */
  const float *model;
  float *image, *coarse;
} patch_view;

static patch_view view_of(const skw_beam_plan *plan) {
  return (patch_view){plan, plan->patch->x, plan->patch->y, .divided = plan->plane->response};
}

static size_t whole_index(const patch_view *view, size_t x, size_t y) {
  return (view->y + y) * view->plan->settings->geometry.width + view->x + x;
}

/* Adds `from` over the response, where that is above the limit. */
static void add_divided(const patch_view *view, size_t x, size_t y, size_t count, const float *from,
                        float *to) {
  const skw_plane_beam *plane = view->plan->plane;
  if (view->divided) {
    const skw_map_use use = {to, from, .divides = true, (float)plane->beams->request.limit};
    skw_plane_beam_row(plane, view->x + x, view->y + y, count, use);
    return;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    to[i] += from[i];
}

static bool is_empty(size_t count, const float *pixels) {
  uint32_t any = 0;
#pragma omp simd reduction(| : any)
  for (size_t i = 0; i < count; i++)
    any |= pixels[i] != 0;
  return any == 0;
}

/* Most of a model is empty, and other imagers leave NaN beyond the horizon. */
static const float *load_sky(const void *user, size_t x, size_t y, size_t count, float *spare) {
  const patch_view *view = user;
  const float *model = view->model + whole_index(view, x, y);
  if (is_empty(count, model))
    return NULL;
  add_divided(view, x, y, count, model, memset(spare, 0, count * sizeof *spare));
  for (size_t i = 0; i < count; i++)
    spare[i] = isnan(model[i]) ? 0 : spare[i];
  return spare;
}

static void store_coarse(const void *user, size_t x, size_t y, size_t count, const float *values) {
  const patch_view *view = user;
  memcpy(view->coarse + y * view->plan->coarse.geometry.width + x, values, count * sizeof *values);
}

static const float *load_coarse(const void *user, size_t x, size_t y, size_t count, float *spare) {
  const patch_view *view = user;
  (void)count, (void)spare;
  return view->coarse + y * view->plan->coarse.geometry.width + x;
}

static void add_to_image(const void *user, size_t x, size_t y, size_t count, const float *values) {
  const patch_view *view = user;
  add_divided(view, x, y, count, values, view->image + whole_index(view, x, y));
}

static skw_status resample(const skw_beam_plan *plan, const skw_resampling *job) {
  return SKW_TIMED(plan->context, "resample",
                   skw_resample(skw_context_services(plan->context), job));
}

/* Finds the arrays of a pass. */
static skw_status begin(skw_beam_plan *plan, skw_beam_scratch *scratch, const skw_beam_terms *terms,
                        skw_term_pass *work) {
  const size_t nodes = plan->nodes.count;
  const size_t pixels =
      plan->tilted.blocks ? skw_tilted_image_room(&plan->tilted) : skw_pixel_count(plan->geometry);
  *work = (skw_term_pass){plan,
                          terms,
                          skw_scratch_get(&scratch->patch_pixels, pixels, sizeof(float)),
                          skw_scratch_get(&scratch->term_pixels, pixels, sizeof(float)),
                          skw_scratch_get(&scratch->patch_values, nodes, sizeof(skw_complex)),
                          skw_scratch_get(&scratch->term_values, nodes, sizeof(skw_complex))};
  return work->pixels && work->spare_pixels && work->values && work->spare_values
             ? SKW_OK
             : SKW_ERROR_MEMORY;
}

/* Into the values, at the plan's nodes. */
static skw_status predict(const skw_term_pass *work, const float *model) {
  const skw_beam_plan *plan = work->plan;
  patch_view view = view_of(plan);
  view.model = model;
  view.coarse = work->pixels;
  bool summed = false;
  SKW_TRY(skw_beam_sum(plan, work->terms, load_sky, &view, work->values, &summed));
  if (summed)
    return SKW_OK;
  SKW_TRY(resample(plan, &(skw_resampling){plan->coarse.coarsen, load_sky, store_coarse, &view}));
  skw_tilted_image_warp(plan->context, &plan->tilted, true, work->pixels, work->spare_pixels);
  SKW_TRY(skw_terms_predict(work));
  skw_tilted_image_rephase(plan->context, &plan->tilted, -1, work->values);
  return SKW_OK;
}

/* From the values. */
static skw_status add_patch(const skw_term_pass *work, double scale, patch_view view,
                            float *image) {
  const skw_beam_plan *plan = work->plan;
  skw_tilted_image_rephase(plan->context, &plan->tilted, 1, work->values);
  SKW_TRY(skw_terms_image(work, scale));
  skw_tilted_image_warp(plan->context, &plan->tilted, false, work->pixels, work->spare_pixels);
  view.coarse = work->pixels;
  view.image = image;
  return resample(plan, &(skw_resampling){plan->coarse.refine, load_coarse, add_to_image, &view});
}

skw_status skw_beam_predict(skw_beam_plan *plan, skw_beam_scratch *scratch, const float *model,
                            skw_complex *values) {
  skw_beam_terms terms;
  skw_term_pass work;
  SKW_TRY(skw_beam_plan_terms(plan, SKW_BEAMS_EXACT, &terms));
  SKW_TRY(begin(plan, scratch, &terms, &work));
  if (terms.count > 0)
    SKW_TRY(predict(&work, model));
  else
    memset(work.values, 0, plan->nodes.count * sizeof *work.values);
  return skw_term_nodes_expand(&plan->nodes, work.values, values);
}

skw_status skw_beam_image(skw_beam_plan *plan, const skw_beam_pass *pass) {
  skw_beam_terms terms;
  skw_term_pass work;
  SKW_TRY(skw_beam_plan_terms(plan, pass->care, &terms));
  if (terms.count == 0)
    return SKW_OK;
  SKW_TRY(begin(plan, pass->scratch, &terms, &work));
  SKW_TRY(pass->model ? predict(&work, pass->model) : SKW_OK);
  double fading = 0;
  SKW_TRY(skw_term_nodes_subtract(&plan->nodes, pass->values, pass->model ? pass->weights : NULL,
                                  work.values, &fading));
  if (!skw_takes_no_shortcut(&plan->settings->gridding))
    skw_beam_terms_loosen(&terms, residual_share * fading);
  return add_patch(&work, pass->scale / plan->plane->peak_square, view_of(plan), pass->image);
}

skw_status skw_beam_psf(skw_beam_plan *plan, const skw_beam_pass *pass) {
  const skw_geometry *whole = &plan->settings->geometry, *patch = &plan->patch->geometry;
  const patch_view centred = {plan, (whole->width - patch->width) / 2,
                              (whole->height - patch->height) / 2, .divided = false};
  skw_term_pass work;
  SKW_TRY(begin(plan, pass->scratch, NULL, &work));
  skw_term_nodes_centre(&plan->nodes, -1, work.values);
  SKW_TRY(skw_term_nodes_subtract(&plan->nodes, NULL, pass->weights, work.values, &(double){0}));
  return add_patch(&work, pass->scale, centred, pass->image);
}
