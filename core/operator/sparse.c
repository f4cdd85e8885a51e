#include "operator/sparse.h"

#include <string.h>

#include "devices/pool.h"
#include "math/coordinates.h"

/* What a predicting pass of the CPU's gridder costs at the least, in terms of the direct sum: for
 * each pixel, and for each node. */
static const double pixel_cost = 10, node_cost = 60;

enum { SPAN = 64, NODES_A_THREAD = 8192 };

static bool is_empty(const float *pixels, size_t count) {
  int any = 0;
  for (size_t i = 0; i < count; i++)
    any |= pixels[i] != 0;
  return !any;
}

static bool list_pixels(const skw_geometry *g, const float *pixels, size_t most,
                        skw_sparse_model *model) {
  const size_t count = skw_pixel_count(g);
  for (size_t first = 0; first < count; first += SPAN) {
    if (first + SPAN <= count && is_empty(pixels + first, SPAN))
      continue;
    for (size_t i = first; i < first + SPAN && i < count; i++) {
      if (pixels[i] == 0)
        continue;
      if (model->count == most)
        return false;
      const size_t y = i / g->width;
      model->fluxes[model->count] = pixels[i];
      model->components[model->count++] = (skw_component){
          .l = skw_pixel_l(g, (double)(i % g->width)), .m = skw_pixel_m(g, (double)y)};
    }
  }
  return true;
}

skw_status skw_sparse_find(const skw_operator_settings *settings, const skw_mirror *image,
                           const skw_coordinates *nodes, skw_sparse_model *model) {
  *model = (skw_sparse_model){0};
  const skw_processor *primary = image->processor;
  if (!settings->sums_sparse_models || !skw_is_cpu(primary) ||
      skw_context_pool(primary->context)->count > 1)
    return SKW_OK;
  const size_t count = skw_coordinates_count(nodes);
  /* The sum takes one block at a time, and small ones would leave threads idle. */
  if (count <
      nodes->block_count * NODES_A_THREAD * (size_t)(skw_context_threads(primary->context) - 1))
    return SKW_OK;
  const double pixels = (double)skw_pixel_count(&settings->geometry);
  const size_t most = (size_t)fmin(node_cost + pixel_cost * pixels / (double)(count + 64), 1 << 16);
  model->components = skw_allocate(most, sizeof *model->components);
  model->fluxes = skw_allocate(most, sizeof *model->fluxes);
  if (!model->components || !model->fluxes)
    return SKW_ERROR_MEMORY;
  model->found = list_pixels(&settings->geometry, image->host, most, model);
  return SKW_OK;
}

void skw_sparse_release(skw_sparse_model *model) {
  skw_release(model->components);
  skw_release(model->fluxes);
  *model = (skw_sparse_model){0};
}

static skw_status predict_block(skw_context *context, const skw_sparse_model *model,
                                const skw_block *block, double tolerance, skw_complex *values) {
  float *fluxes = skw_allocate(model->count * block->channels, sizeof *fluxes);
  if (!fluxes)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < model->count * block->channels; i++)
    fluxes[i] = model->fluxes[i / block->channels];
  const skw_component_request request = {.struct_size = sizeof request,
                                         .tolerance = tolerance,
                                         .block = block,
                                         .component_count = model->count,
                                         .components = model->components,
                                         .fluxes = fluxes};
  const skw_status status = skw_predict_components(context, &request, values);
  skw_release(fluxes);
  return status;
}

skw_status skw_sparse_predict(skw_context *context, const skw_sparse_model *model,
                              const skw_coordinates *nodes, double tolerance, skw_complex *values) {
  skw_status status = SKW_OK;
  skw_span_begin(context, "sum components");
  for (size_t b = 0; status == SKW_OK && b < nodes->block_count; b++) {
    const skw_block *block = &nodes->blocks[b];
    if (model->count == 0)
      memset(values, 0, block->rows * block->channels * sizeof *values);
    else
      status = predict_block(context, model, block, tolerance, values);
    values += block->rows * block->channels;
  }
  return skw_end_stage(context, status);
}
