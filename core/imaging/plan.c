/* The arrays interface: compression, where it pays, in front of a transform. */
#include "skyweft/plan.h"

#include <string.h>

#include "runtime/coordinates.h"
#include "runtime/transform.h"
#include "vis/compress.h"

struct skw_plan {
  skw_context *context;
  const skw_processor *primary;
  size_t channels, image_bytes;
  skw_compressor *compressor;
  skw_packing *packing;
  skw_transform *transform;
  skw_complex *node_values; /* NULL where the transform works on the caller's own arrays */
};

static skw_status check_options(const skw_plan_options *options) {
  if (!options || options->struct_size < sizeof *options || !options->geometry)
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs options with a struct_size and a geometry");
  if ((options->rows && !options->uvw) || (options->channels && !options->frequencies))
    return skw_fail(SKW_ERROR_ARGUMENT, "a plan needs its rows' uvw and its channels' frequencies");
  if (options->tolerance != 0 && !(options->tolerance >= 1e-6 && options->tolerance <= 1e-2))
    return skw_fail(SKW_ERROR_ARGUMENT, "the tolerance must be from 1e-6 to 1e-2, not %g",
                    options->tolerance);
  return skw_geometry_check(options->geometry);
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

static skw_status set_up(skw_plan *plan, const skw_plan_options *options) {
  const skw_geometry *geometry = options->geometry;
  double tolerance = options->tolerance != 0 ? options->tolerance : 1e-4;
  plan->channels = options->channels;
  plan->image_bytes = sizeof(float) * geometry->width * geometry->height;
  skw_expect_images(plan->context, geometry->width, geometry->height);
  SKW_TRY(skw_primary(plan->context, &plan->primary));
  SKW_TRY(choose_nodes(plan, options, tolerance));
  const skw_coordinates *nodes = skw_packing_nodes(plan->packing);
  if (skw_packing_compresses(plan->packing)) {
    tolerance *= SKW_GRIDDER_SHARE;
    plan->node_values = skw_allocate(skw_coordinates_count(nodes), sizeof *plan->node_values);
    if (!plan->node_values)
      return SKW_ERROR_MEMORY;
  }
  return skw_transform_create(plan->context, geometry, tolerance, nodes, NULL, &plan->transform);
}

skw_status skw_plan_create(skw_context *context, const skw_plan_options *options, skw_plan **plan) {
  *plan = NULL;
  SKW_TRY(check_options(options));
  skw_plan *made = skw_allocate_zeroed(1, sizeof *made);
  if (!made)
    return SKW_ERROR_MEMORY;
  made->context = context;
  const skw_status status = set_up(made, options);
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
  skw_release(plan->node_values);
  skw_release(plan);
}

static skw_status image_nodes(skw_plan *plan, const skw_complex *values, const float *weights,
                              float *image) {
  skw_attachment *attached_values = NULL, *attached_weights = NULL;
  skw_mirror mirror = {0};
  skw_status status = skw_mirror_output(plan->primary, image, plan->image_bytes, &mirror);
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

skw_status skw_plan_image(skw_plan *plan, const skw_complex *values, const float *weights,
                          float *image) {
  if (!plan->node_values)
    return image_nodes(plan, values, weights, image);
  const skw_channel_span all = {plan->channels, plan->channels, (skw_complex *)values,
                                (float *)weights};
  skw_span_begin(plan->context, "compress");
  const skw_status status = skw_packing_compress(plan->packing, &all, 1, plan->node_values, NULL);
  skw_span_end(plan->context);
  return status == SKW_OK ? image_nodes(plan, plan->node_values, NULL, image) : status;
}

skw_status skw_plan_predict(skw_plan *plan, const float *model, skw_complex *values) {
  skw_mirror mirror = {0};
  skw_status status = skw_mirror_input(plan->primary, model, plan->image_bytes, &mirror);
  if (status == SKW_OK)
    status = skw_transform_predict(plan->transform, mirror.buffer,
                                   plan->node_values ? plan->node_values : values);
  skw_mirror_close(&mirror);
  if (status != SKW_OK || !plan->node_values)
    return status;
  const skw_channel_span all = {plan->channels, plan->channels, values, NULL};
  skw_span_begin(plan->context, "expand");
  status = skw_packing_expand(plan->packing, plan->node_values, &all, 1);
  skw_span_end(plan->context);
  return status;
}
