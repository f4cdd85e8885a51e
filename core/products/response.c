#include "products/response.h"

#include <string.h>

#include "products/earlier/stored_beam.h"

skw_status skw_response_open(skw_context *context, const skw_product_settings *settings,
                             const skw_plane *plane, skw_response *response) {
  *response = (skw_response){&settings->response, plane->response, NULL};
  if (!settings->response.reused)
    return SKW_OK;
  return skw_stored_beam_load(context, settings, plane->index, &response->stored);
}

void skw_response_close(skw_response *response) {
  skw_release(response->stored);
  response->stored = NULL;
}

static void fill(float value, size_t count, float *values) {
  for (size_t i = 0; i < count; i++)
    values[i] = value;
}

static void beam_at(const skw_response *response, size_t first, size_t count, float *values) {
  if (response->stored)
    memcpy(values, response->stored + first, count * sizeof *values);
  else if (response->settings->grid)
    skw_beam_grid_apply(response->settings->grid, response->map, first, count,
                        (skw_map_use){.to = values});
  else
    fill(1, count, values);
}

void skw_response_at(const skw_response *response, size_t first, size_t count, float *values) {
  const skw_response_settings *settings = response->settings;
  beam_at(response, first, count, values);
  if (!settings->facets)
    return;
  for (size_t i = 0; settings->grid && i < count; i++)
    values[i] = values[i] > (float)settings->limit ? values[i] : 0;
  skw_facet_map_scale(settings->facets, response->map + settings->layout.factors, first, count,
                      values);
}

void skw_make_quotient(const void *quotient, size_t first, size_t count, float *values) {
  const skw_quotient *wanted = quotient;
  const skw_response_settings *settings = wanted->response->settings;
  const float limit = skw_response_limit(settings), low = wanted->below_limit;
  if (wanted->product == SKW_PRODUCT_MODEL_FPB) {
    fill(1, count, values);
    skw_facet_map_scale(settings->facets, wanted->response->map + settings->layout.roots, first,
                        count, values);
  } else if (wanted->product > SKW_PRODUCT_BEAM) {
    beam_at(wanted->response, first, count, values);
  } else {
    skw_response_at(wanted->response, first, count, values);
  }
  if (!wanted->pixels) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      values[i] = values[i] > 0 ? values[i] : 0; /* interpolation can undershoot at a null */
    return;
  }
  const float *pixels = wanted->pixels + first;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    values[i] = pixels[i] / (values[i] > limit ? values[i] : low);
}
