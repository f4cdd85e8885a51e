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

/* Makes `factors` the inverse of the response, or zero where that is below the limit. */
static void find_factors(const patch_view *view, size_t x, size_t y, size_t count, float *factors) {
  const skw_plane_beam *plane = view->plan->plane;
  const float limit = view->divided ? (float)plane->beams->request.limit : 0;
  if (view->divided)
    skw_plane_beam_row(plane, view->x + x, view->y + y, count, factors);
  for (size_t i = 0; !view->divided && i < count; i++)
    factors[i] = 1;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    factors[i] = 1 / (factors[i] > limit ? factors[i] : INFINITY);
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
  find_factors(view, x, y, count, spare);
  for (size_t i = 0; i < count; i++)
    spare[i] = isnan(model[i]) ? 0 : spare[i] * model[i];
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
  float factors[SKW_RESAMPLE_SPAN], *image = view->image + whole_index(view, x, y);
  find_factors(view, x, y, count, factors);
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    image[i] += factors[i] * values[i];
}

static skw_status resample(const skw_beam_plan *plan, const skw_resampling *job) {
  return SKW_TIMED(plan->context, "resample",
                   skw_resample(skw_context_services(plan->context), job));
}

static skw_status predict_terms(skw_beam_plan *plan, const skw_beam_terms *terms, patch_view *view,
                                skw_complex *values) {
  if (!(view->coarse = skw_allocate(skw_pixel_count(&plan->coarse.geometry), sizeof(float))))
    return SKW_ERROR_MEMORY;
  SKW_TRY(resample(plan, &(skw_resampling){plan->coarse.coarsen, load_sky, store_coarse, view}));
  SKW_TRY(skw_tilted_image_warp(plan->context, &plan->tilted, true, &view->coarse));
  SKW_TRY(skw_terms_predict(plan, terms, view->coarse, values));
  skw_tilted_image_rephase(plan->context, &plan->tilted, -1, values);
  return SKW_OK;
}

/* At the plan's nodes. */
static skw_status predict(skw_beam_plan *plan, const skw_beam_terms *terms, const float *model,
                          skw_complex *values) {
  patch_view view = view_of(plan);
  view.model = model;
  bool summed = false;
  SKW_TRY(skw_beam_sum(plan, terms, load_sky, &view, values, &summed));
  const skw_status status = summed ? SKW_OK : predict_terms(plan, terms, &view, values);
  skw_release(view.coarse);
  return status;
}

skw_status skw_beam_predict(skw_beam_plan *plan, const float *model, skw_complex *values) {
  skw_beam_terms terms;
  SKW_TRY(skw_beam_plan_terms(plan, SKW_BEAMS_EXACT, &terms));
  skw_complex *inner = skw_allocate_zeroed(plan->nodes.count, sizeof *inner);
  skw_status status = inner ? SKW_OK : SKW_ERROR_MEMORY;
  if (status == SKW_OK && terms.count > 0)
    status = predict(plan, &terms, model, inner);
  if (status == SKW_OK)
    status = skw_term_nodes_expand(&plan->nodes, inner, values);
  skw_release(inner);
  return status;
}

/* With no terms, it makes the PSF. */
static skw_status add_patch(skw_beam_plan *plan, skw_beam_terms *terms, const skw_beam_pass *pass,
                            patch_view *view, skw_complex *inner) {
  if (!terms)
    skw_term_nodes_centre(&plan->nodes, -1, inner);
  else if (pass->model)
    SKW_TRY(predict(plan, terms, pass->model, inner));
  double fading = 0;
  SKW_TRY(skw_term_nodes_subtract(&plan->nodes, terms ? pass->values : NULL,
                                  pass->model || !terms ? pass->weights : NULL, inner, &fading));
  if (terms && !skw_takes_no_shortcut(&plan->settings->gridding))
    skw_beam_terms_loosen(terms, residual_share * fading);
  skw_tilted_image_rephase(plan->context, &plan->tilted, 1, inner);
  if (!(view->coarse = skw_allocate(skw_pixel_count(plan->geometry), sizeof(float))))
    return SKW_ERROR_MEMORY;
  const double scale = pass->scale / (terms ? plan->plane->peak_square : 1);
  SKW_TRY(skw_terms_image(plan, terms, inner, scale, view->coarse));
  SKW_TRY(skw_tilted_image_warp(plan->context, &plan->tilted, false, &view->coarse));
  view->image = pass->image;
  return resample(plan, &(skw_resampling){plan->coarse.refine, load_coarse, add_to_image, view});
}

static skw_status run(skw_beam_plan *plan, skw_beam_terms *terms, const skw_beam_pass *pass,
                      patch_view view) {
  skw_complex *inner = skw_allocate(plan->nodes.count, sizeof *inner);
  const skw_status status = inner ? add_patch(plan, terms, pass, &view, inner) : SKW_ERROR_MEMORY;
  skw_release(view.coarse);
  skw_release(inner);
  return status;
}

skw_status skw_beam_image(skw_beam_plan *plan, const skw_beam_pass *pass) {
  skw_beam_terms terms;
  SKW_TRY(skw_beam_plan_terms(plan, pass->care, &terms));
  return terms.count > 0 ? run(plan, &terms, pass, view_of(plan)) : SKW_OK;
}

skw_status skw_beam_psf(skw_beam_plan *plan, const skw_beam_pass *pass) {
  const skw_geometry *whole = &plan->settings->geometry, *patch = &plan->patch->geometry;
  return run(plan, NULL, pass,
             (patch_view){plan, (whole->width - patch->width) / 2,
                          (whole->height - patch->height) / 2, .divided = false});
}
