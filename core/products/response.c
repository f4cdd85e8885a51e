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

void skw_response_at(const skw_response *response, size_t first, size_t count, float *values) {
  if (response->stored)
    memcpy(values, response->stored + first, count * sizeof *values);
  else
    skw_beam_grid_expand(response->settings->grid, response->map, first, count, values);
}

void skw_make_quotient(const void *quotient, size_t first, size_t count, float *values) {
  const skw_quotient *wanted = quotient;
  const float limit = (float)wanted->response->settings->limit, low = wanted->below_limit;
  skw_response_at(wanted->response, first, count, values);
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
