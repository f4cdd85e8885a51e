#include "api/plan_work.h"

#include <math.h>

#include "api/plan_pixels.h"
#include "devices/transform.h"
#include "gridding/compress.h"

struct skw_plan_work {
  skw_context *context;
  const skw_geometry *geometry;
  bool divide_by_n;
  const uint8_t *mask;
  skw_compressor *compressor;
  skw_packing *packing;
  skw_transform *transform;
  float *node_mask;
  skw_complex *node_values; /* NULL while the transform has worked on the caller's own arrays */
};

static skw_status choose_nodes(skw_plan_work *work, const skw_plan_options *options,
                               double tolerance) {
  SKW_TRY(skw_compressor_create(skw_context_services(work->context), options->geometry, tolerance,
                                options->past_horizon ? SKW_COMPRESS_NOTHING : SKW_COMPRESS_ONE_WAY,
                                &work->compressor));
  double *wavenumbers = skw_allocate(options->channels, sizeof *wavenumbers);
  if (!wavenumbers)
    return SKW_ERROR_MEMORY;
  for (size_t c = 0; c < options->channels; c++)
    wavenumbers[c] = options->frequencies[c] / SKW_SPEED_OF_LIGHT;
  const skw_block rows = {options->rows, options->channels, options->uvw, wavenumbers, NULL, NULL};
  skw_span_begin(work->context, "choose nodes");
  const skw_status status = skw_packing_create(work->compressor, &rows, &work->packing);
  skw_span_end(work->context);
  skw_release(wavenumbers);
  return status;
}

static size_t node_count(const skw_plan_work *work) {
  return skw_coordinates_count(skw_packing_nodes(work->packing));
}

static skw_status mask_nodes(skw_plan_work *work) {
  work->node_mask = skw_allocate(node_count(work), sizeof *work->node_mask);
  return work->node_mask ? skw_packing_mask(work->packing, work->mask, work->node_mask)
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

static skw_status create(skw_context *context, const skw_plan_options *options,
                         skw_plan_work **made) {
  skw_plan_work *work = *made = skw_allocate(1, sizeof *work);
  if (!work)
    return SKW_ERROR_MEMORY;
  *work =
      (skw_plan_work){context, options->geometry, options->divide_by_n != 0, .mask = options->mask};
  SKW_TRY(choose_nodes(work, options, options->tolerance));
  if (work->mask)
    SKW_TRY(mask_nodes(work));
  const double share = skw_packing_compresses(work->packing) ? SKW_GRIDDER_SHARE : 1;
  const skw_gridding gridding = {.method = SKW_BY_PRECISION(SKW_GRIDDING_W, SKW_GRIDDING_DOUBLE),
                                 .coarsens = true,
                                 .past_horizon = options->past_horizon};
  return blame_row(options,
                   skw_transform_create(context, work->geometry, share * options->tolerance,
                                        skw_packing_nodes(work->packing), work->node_mask, gridding,
                                        &work->transform));
}

static void destroy(skw_plan_work *work) {
  if (!work)
    return;
  skw_transform_destroy(work->transform);
  skw_packing_destroy(work->packing);
  skw_compressor_destroy(work->compressor);
  skw_release(work->node_mask);
  skw_release(work->node_values);
  skw_release(work);
}

static void copy_uvw(const skw_plan_work *work, double *uvw) {
  skw_packing_copy_uvw(work->packing, uvw);
}

static skw_real *allocate_image(const skw_plan_work *work) {
  return skw_allocate((size_t)work->geometry->width * work->geometry->height, sizeof(skw_real));
}

static bool serve_as_nodes(const skw_plan_work *work, const skw_sample_arrays *samples) {
  return !skw_packing_compresses(work->packing) && !samples->narrow && !samples->mask;
}

static skw_status need_node_values(skw_plan_work *work) {
  if (!work->node_values)
    work->node_values = skw_allocate_zeroed(node_count(work), sizeof *work->node_values);
  return work->node_values ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status image_samples(skw_plan_work *work, const skw_sample_arrays *samples,
                                skw_real *image) {
  if (serve_as_nodes(work, samples))
    return skw_transform_image_arrays(work->transform, samples->values, samples->weights, image);
  SKW_TRY(need_node_values(work));
  skw_span_begin(work->context, "compress");
  const skw_status status = skw_packing_compress_arrays(work->packing, samples, work->node_values);
  skw_span_end(work->context);
  return status == SKW_OK
             ? skw_transform_image_arrays(work->transform, work->node_values, NULL, image)
             : status;
}

static skw_status predict_samples(skw_plan_work *work, const skw_real *model,
                                  const skw_sample_arrays *samples) {
  if (serve_as_nodes(work, samples) && !samples->weights)
    return skw_transform_predict_arrays(work->transform, model, samples->values);
  SKW_TRY(need_node_values(work));
  SKW_TRY(skw_transform_predict_arrays(work->transform, model, work->node_values));
  skw_span_begin(work->context, "expand");
  const skw_status status = skw_packing_expand_arrays(work->packing, work->node_values, samples);
  skw_span_end(work->context);
  return status;
}

static skw_pixel_form form_of(const skw_plan_work *work, bool narrow) {
  return (skw_pixel_form){work->geometry, narrow, work->divide_by_n,
                          skw_context_threads(work->context)};
}

static skw_status make_image(skw_plan_work *work, bool narrow, const void *values,
                             const void *weights, void *image) {
  const skw_sample_arrays samples = {narrow, (void *)values, weights, work->mask};
  skw_real *pixels = narrow ? allocate_image(work) : image;
  const skw_status status = pixels ? image_samples(work, &samples, pixels) : SKW_ERROR_MEMORY;
  if (status == SKW_OK && (narrow || work->divide_by_n))
    skw_pixels_to_caller(form_of(work, narrow), pixels, image);
  if (narrow)
    skw_release(pixels);
  return status;
}

static skw_status predict(skw_plan_work *work, bool narrow, const void *model, const void *weights,
                          void *values) {
  const skw_sample_arrays samples = {narrow, values, weights, work->mask};
  if (!narrow && !work->divide_by_n)
    return predict_samples(work, model, &samples);
  skw_real *pixels = allocate_image(work);
  if (!pixels)
    return SKW_ERROR_MEMORY;
  skw_pixels_from_caller(form_of(work, narrow), model, pixels);
  const skw_status status = predict_samples(work, pixels, &samples);
  skw_release(pixels);
  return status;
}

const skw_plan_functions skw_planning = {create, destroy, copy_uvw, make_image, predict};
