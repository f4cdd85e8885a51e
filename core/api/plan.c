/* The arrays interface: its options, and which precision does the work. */
#include <math.h>

#include "api/plan_work.h"
#include "devices/transform.h"
#include "math/coordinates.h"
#include "runtime/sized.h"

struct skw_plan {
  skw_context *context;
  skw_plan_options options; /* without uvw */
  skw_geometry geometry;
  skw_plan_work *work[2]; /* for each precision that has been needed */
  double frequencies[];
};

static const skw_plan_functions *const functions[2] = {&skw_planning, &skw_planning_double};

static skw_status copy_options(const skw_plan_options *from, skw_plan_options *to) {
  if (!from || from->struct_size < offsetof(skw_plan_options, mask))
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs options with a struct_size");
  return skw_copy_sized("skw_plan_options", from, to, sizeof *to);
}

static skw_status check_options(const skw_plan_options *options) {
  if ((options->rows && !options->uvw) || (options->channels && !options->frequencies))
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs its rows' uvw and its channels' frequencies");
  if (options->tolerance != 0 &&
      !(options->tolerance >= SKW_DOUBLE_TOLERANCE && options->tolerance <= 1e-2))
    return skw_fail(SKW_ERROR_ARGUMENT, "the tolerance must be from 1e-13 to 1e-2, not %g",
                    options->tolerance);
  if (options->precision > SKW_PRECISION_DOUBLE)
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan has no precision %zu", options->precision);
  if (options->past_horizon && options->divide_by_n)
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan cannot both go past the horizon and divide by n");
  return skw_geometry_check(options->geometry);
}

/* A pixel's phase has up to half as many turns as it lies pixels from the phase centre. */
static void warn_of_rounding(const skw_plan *plan) {
  const skw_geometry *g = &plan->geometry;
  const double side = fmax(g->width + 2 * fabs(g->centre_l) / g->pixel_l,
                           g->height + 2 * fabs(g->centre_m) / g->pixel_m);
  const double error = 0x1p-53 * side;
  if (error > plan->options.tolerance)
    skw_log(plan->context, SKW_LOG_WARNING,
            "on so large an image, rounding the phases to double precision may leave errors of "
            "%.0e, which is above the tolerance",
            error);
}

static bool meets_horizon(const skw_geometry *g) {
  return hypot(fabs(g->centre_l) + 0.5 * g->width * g->pixel_l,
               fabs(g->centre_m) + 0.5 * g->height * g->pixel_m) >= 1;
}

static bool works_in_double(const skw_plan *plan, size_t precision) {
  return precision == SKW_PRECISION_DOUBLE || plan->options.tolerance < SKW_SINGLE_TOLERANCE ||
         plan->options.past_horizon;
}

static skw_status add_work(skw_plan *plan, bool doubles, const double *uvw) {
  skw_plan_options options = plan->options;
  options.uvw = uvw;
  skw_plan_work *work = NULL;
  const skw_status status = functions[doubles]->create(plan->context, &options, &work);
  if (status == SKW_OK)
    plan->work[doubles] = work;
  else
    functions[doubles]->destroy(work);
  return status;
}

static skw_status need_work(skw_plan *plan, bool doubles) {
  if (plan->work[doubles])
    return SKW_OK;
  double *uvw = skw_allocate_zeroed(plan->options.rows, 3 * sizeof *uvw);
  if (!uvw)
    return SKW_ERROR_MEMORY;
  functions[!doubles]->copy_uvw(plan->work[!doubles], uvw);
  const skw_status status = add_work(plan, doubles, uvw);
  skw_release(uvw);
  return status;
}

skw_status skw_plan_create(skw_context *context, const skw_plan_options *options, skw_plan **plan) {
  *plan = NULL;
  skw_plan_options whole = {0};
  SKW_TRY(copy_options(options, &whole));
  if (!whole.geometry)
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs a geometry");
  SKW_TRY(check_options(&whole));
  skw_expect_images(context, whole.geometry->width, whole.geometry->height);
  SKW_TRY(skw_primary(context, &(const skw_processor *){NULL}));
  skw_plan *made = skw_allocate(sizeof *made / sizeof(double) + 1 + whole.channels, sizeof(double));
  if (!made)
    return SKW_ERROR_MEMORY;
  *made = (skw_plan){context, whole, *whole.geometry, {0}};
  for (size_t c = 0; c < whole.channels; c++)
    made->frequencies[c] = whole.frequencies[c];
  made->options.geometry = &made->geometry;
  made->options.frequencies = made->frequencies;
  made->options.uvw = NULL;
  made->options.tolerance = whole.tolerance != 0 ? whole.tolerance : 1e-4;
  made->options.past_horizon = whole.past_horizon && meets_horizon(whole.geometry);
  warn_of_rounding(made);
  const skw_status status = add_work(made, works_in_double(made, whole.precision), whole.uvw);
  if (status == SKW_OK)
    *plan = made;
  else
    skw_release(made);
  return status;
}

void skw_plan_destroy(skw_plan *plan) {
  for (int doubles = 0; plan && doubles < 2; doubles++)
    functions[doubles]->destroy(plan->work[doubles]);
  skw_release(plan);
}

skw_status skw_plan_image_as(skw_plan *plan, skw_precision precision, const void *values,
                             const void *weights, void *image) {
  const bool doubles = works_in_double(plan, precision);
  SKW_TRY(need_work(plan, doubles));
  return functions[doubles]->image(
      plan->work[doubles], doubles && precision != SKW_PRECISION_DOUBLE, values, weights, image);
}

skw_status skw_plan_predict_as(skw_plan *plan, skw_precision precision, const void *model,
                               const void *weights, void *values) {
  const bool doubles = works_in_double(plan, precision);
  SKW_TRY(need_work(plan, doubles));
  return functions[doubles]->predict(
      plan->work[doubles], doubles && precision != SKW_PRECISION_DOUBLE, model, weights, values);
}

skw_status skw_plan_image(skw_plan *plan, const skw_complex *values, const float *weights,
                          float *image) {
  return skw_plan_image_as(plan, SKW_PRECISION_SINGLE, values, weights, image);
}

skw_status skw_plan_predict(skw_plan *plan, const float *model, skw_complex *values) {
  return skw_plan_predict_as(plan, SKW_PRECISION_SINGLE, model, NULL, values);
}
