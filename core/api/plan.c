/* The arrays interface: compression, where it pays, in front of a transform. */
#include "skyweft/plan.h"

#include <math.h>
#include <string.h>

#include "api/plan_pixels.h"
#include "devices/transform.h"
#include "gridding/compress.h"
#include "math/coordinates.h"
#include "runtime/sized.h"

struct skw_plan {
  skw_context *context;
  const skw_processor *primary;
  skw_geometry geometry;
  bool divide_by_n;
  const uint8_t *mask;
  skw_compressor *compressor;
  skw_packing *packing;
  skw_transform *transform;
  float *node_mask;
  skw_complex *node_values; /* NULL while the transform has worked on the caller's own arrays */
};

static skw_status copy_options(const skw_plan_options *from, skw_plan_options *to) {
  if (!from || from->struct_size < offsetof(skw_plan_options, mask))
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs options with a struct_size");
  return skw_copy_sized("skw_plan_options", from, to, sizeof *to);
}

static skw_status check_options(const skw_plan_options *options) {
  if ((options->rows && !options->uvw) || (options->channels && !options->frequencies))
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs its rows' uvw and its channels' frequencies");
  if (options->tolerance != 0 && !(options->tolerance >= 1e-6 && options->tolerance <= 1e-2))
    return skw_fail(SKW_ERROR_ARGUMENT, "the tolerance must be from 1e-6 to 1e-2, not %g",
                    options->tolerance);
  return SKW_OK;
}

static skw_status choose_nodes(skw_plan *plan, const skw_plan_options *options, double tolerance) {
  SKW_TRY(skw_compressor_create(skw_context_services(plan->context), options->geometry, tolerance,
                                SKW_COMPRESS_ONE_WAY, &plan->compressor));
  double *wavenumbers = skw_allocate(options->channels, sizeof *wavenumbers);
  if (!wavenumbers)
    return SKW_ERROR_MEMORY;
  for (size_t c = 0; c < options->channels; c++)
    wavenumbers[c] = options->frequencies[c] / SKW_SPEED_OF_LIGHT;
  const skw_block rows = {options->rows, options->channels, options->uvw, wavenumbers, NULL, NULL};
  skw_span_begin(plan->context, "choose nodes");
  const skw_status status = skw_packing_create(plan->compressor, &rows, &plan->packing);
  skw_span_end(plan->context);
  skw_release(wavenumbers);
  return status;
}

static size_t node_count(const skw_plan *plan) {
  return skw_coordinates_count(skw_packing_nodes(plan->packing));
}

static skw_status mask_nodes(skw_plan *plan) {
  plan->node_mask = skw_allocate(node_count(plan), sizeof *plan->node_mask);
  return plan->node_mask ? skw_packing_mask(plan->packing, plan->mask, plan->node_mask)
                         : SKW_ERROR_MEMORY;
}

/* The transform would name the row by its place among the nodes. */
static skw_status blame_row(const skw_plan_options *options, skw_status status) {
  for (size_t row = 0; status == SKW_ERROR_ARGUMENT && row < options->rows; row++) {
    const double *uvw = options->uvw + 3 * row;
    for (size_t c = 0; !isfinite(uvw[0] + uvw[1] + uvw[2]) && c < options->channels; c++)
      if (!options->mask || options->mask[row * options->channels + c])
        return skw_fail(status, "the uvw of row %zu is not finite", row);
  }
  return status;
}

static skw_status set_up(skw_plan *plan, const skw_plan_options *options) {
  const skw_geometry *geometry = options->geometry;
  if (!geometry)
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs a geometry");
  SKW_TRY(skw_geometry_check(geometry));
  double tolerance = options->tolerance != 0 ? options->tolerance : 1e-4;
  plan->geometry = *geometry;
  plan->divide_by_n = options->divide_by_n != 0;
  plan->mask = options->mask;
  skw_expect_images(plan->context, geometry->width, geometry->height);
  SKW_TRY(skw_primary(plan->context, &plan->primary));
  SKW_TRY(choose_nodes(plan, options, tolerance));
  if (plan->mask)
    SKW_TRY(mask_nodes(plan));
  if (skw_packing_compresses(plan->packing))
    tolerance *= SKW_GRIDDER_SHARE;
  return blame_row(options, skw_transform_create(plan->context, geometry, tolerance,
                                                 skw_packing_nodes(plan->packing), plan->node_mask,
                                                 (skw_gridding){0}, &plan->transform));
}

skw_status skw_plan_create(skw_context *context, const skw_plan_options *options, skw_plan **plan) {
  *plan = NULL;
  skw_plan_options whole = {0};
  SKW_TRY(copy_options(options, &whole));
  SKW_TRY(check_options(&whole));
  skw_plan *made = skw_allocate_zeroed(1, sizeof *made);
  if (!made)
    return SKW_ERROR_MEMORY;
  made->context = context;
  const skw_status status = set_up(made, &whole);
  if (status == SKW_OK)
    *plan = made;
  else
    skw_plan_destroy(made);
  return status;
}

void skw_plan_destroy(skw_plan *plan) {
  if (!plan)
    return;
  skw_transform_destroy(plan->transform);
  skw_packing_destroy(plan->packing);
  skw_compressor_destroy(plan->compressor);
  skw_release(plan->node_mask);
  skw_release(plan->node_values);
  skw_release(plan);
}

static size_t image_bytes(const skw_plan *plan) {
  return sizeof(float) * plan->geometry.width * plan->geometry.height;
}

static skw_status image_nodes(skw_plan *plan, const skw_complex *values, const float *weights,
                              float *image) {
  skw_attachment *attached_values = NULL, *attached_weights = NULL;
  skw_mirror mirror = {0};
  skw_status status = skw_mirror_output(plan->primary, image, image_bytes(plan), &mirror);
  if (status == SKW_OK && values)
    status = skw_transform_attach_values(plan->transform, values, &attached_values);
  if (status == SKW_OK && weights)
    status = skw_transform_attach_weights(plan->transform, weights, &attached_weights);
  const skw_pass pass = {
      .values = attached_values, .weights = attached_weights, .image = mirror.buffer, .scale = 1};
  if (status == SKW_OK)
    status = skw_transform_image(plan->transform, &pass);
  if (status == SKW_OK)
    status = skw_mirror_fetch(&mirror);
  skw_transform_detach(plan->transform, attached_values);
  skw_transform_detach(plan->transform, attached_weights);
  skw_mirror_close(&mirror);
  return status;
}

static skw_status predict_nodes(skw_plan *plan, const float *model, skw_complex *values) {
  skw_mirror mirror = {0};
  skw_status status = skw_mirror_input(plan->primary, model, image_bytes(plan), &mirror);
  if (status == SKW_OK)
    status = skw_transform_predict(plan->transform, mirror.buffer, values);
  skw_mirror_close(&mirror);
  return status;
}

static bool serve_as_nodes(const skw_plan *plan, const skw_sample_arrays *samples) {
  return !skw_packing_compresses(plan->packing) && !samples->doubles && !samples->mask;
}

static skw_status need_node_values(skw_plan *plan) {
  if (!plan->node_values)
    plan->node_values = skw_allocate_zeroed(node_count(plan), sizeof *plan->node_values);
  return plan->node_values ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status image_samples(skw_plan *plan, const skw_sample_arrays *samples, float *image) {
  if (serve_as_nodes(plan, samples))
    return image_nodes(plan, samples->values, samples->weights, image);
  SKW_TRY(need_node_values(plan));
  skw_span_begin(plan->context, "compress");
  const skw_status status = skw_packing_compress_arrays(plan->packing, samples, plan->node_values);
  skw_span_end(plan->context);
  return status == SKW_OK ? image_nodes(plan, plan->node_values, NULL, image) : status;
}

static skw_status predict_samples(skw_plan *plan, const float *model,
                                  const skw_sample_arrays *samples) {
  if (serve_as_nodes(plan, samples) && !samples->weights)
    return predict_nodes(plan, model, samples->values);
  SKW_TRY(need_node_values(plan));
  SKW_TRY(predict_nodes(plan, model, plan->node_values));
  skw_span_begin(plan->context, "expand");
  const skw_status status = skw_packing_expand_arrays(plan->packing, plan->node_values, samples);
  skw_span_end(plan->context);
  return status;
}

static skw_pixel_form form_of(const skw_plan *plan, bool doubles) {
  return (skw_pixel_form){&plan->geometry, doubles, plan->divide_by_n,
                          skw_context_threads(plan->context)};
}

skw_status skw_plan_image_as(skw_plan *plan, skw_precision precision, const void *values,
                             const void *weights, void *image) {
  const bool doubles = precision == SKW_PRECISION_DOUBLE;
  const skw_sample_arrays samples = {doubles, (void *)values, weights, plan->mask};
  float *floats = doubles ? skw_allocate(image_bytes(plan), 1) : image;
  const skw_status status = floats ? image_samples(plan, &samples, floats) : SKW_ERROR_MEMORY;
  if (status == SKW_OK && (doubles || plan->divide_by_n))
    skw_pixels_to_caller(form_of(plan, doubles), floats, image);
  if (doubles)
    skw_release(floats);
  return status;
}

skw_status skw_plan_predict_as(skw_plan *plan, skw_precision precision, const void *model,
                               const void *weights, void *values) {
  const bool doubles = precision == SKW_PRECISION_DOUBLE;
  const skw_sample_arrays samples = {doubles, values, weights, plan->mask};
  if (!doubles && !plan->divide_by_n)
    return predict_samples(plan, model, &samples);
  float *floats = skw_allocate(image_bytes(plan), 1);
  if (!floats)
    return SKW_ERROR_MEMORY;
  skw_pixels_from_caller(form_of(plan, doubles), model, floats);
  const skw_status status = predict_samples(plan, floats, &samples);
  skw_release(floats);
  return status;
}

skw_status skw_plan_image(skw_plan *plan, const skw_complex *values, const float *weights,
                          float *image) {
  return skw_plan_image_as(plan, SKW_PRECISION_SINGLE, values, weights, image);
}

skw_status skw_plan_predict(skw_plan *plan, const float *model, skw_complex *values) {
  return skw_plan_predict_as(plan, SKW_PRECISION_SINGLE, model, NULL, values);
}
