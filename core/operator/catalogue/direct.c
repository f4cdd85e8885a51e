/* The direct sum of a view's sources, so many at a time that their fluxes stay small. */
#include "operator/catalogue/view.h"

enum { MOST_FLUXES = 1 << 20 };

typedef struct batch {
  size_t count, capacity;
  size_t *sources;
  skw_component *components;
  float *fluxes;
  skw_complex *spare; /* for values that are to be added */
} batch;

static skw_status sum_block(const skw_view *view, const batch *b, const skw_block *block,
                            bool adding, skw_complex *values) {
  size_t failures = 0;
#pragma omp parallel for num_threads(skw_context_threads(view->context)) reduction(+ : failures) if (b->count * block->channels > 16384)
  for (size_t s = 0; s < b->count; s++)
    failures +=
        skw_view_fluxes(view, b->sources[s], block, b->fluxes + s * block->channels) != SKW_OK;
  SKW_TRY(skw_effects_outcome(failures));
  const skw_component_request request = {.struct_size = sizeof request,
                                         .tolerance = view->request->tolerance,
                                         .block = block,
                                         .component_count = b->count,
                                         .components = b->components,
                                         .fluxes = b->fluxes};
  SKW_TRY(skw_predict_components(view->context, &request, adding ? b->spare : values));
  if (!adding)
    return SKW_OK;
#pragma omp parallel for num_threads(skw_context_threads(view->context))
  for (size_t i = 0; i < block->rows * block->channels; i++)
    values[i] = (skw_complex){values[i].re + b->spare[i].re, values[i].im + b->spare[i].im};
  return SKW_OK;
}

static skw_status sum_batches(const skw_view *view, skw_route route, batch *b,
                              const skw_coordinates *coordinates, bool adding,
                              skw_complex *values) {
  for (size_t next = 0; next < view->request->sky->count; adding = true) {
    for (b->count = 0; next < view->request->sky->count && b->count < b->capacity; next++)
      if (view->sources[next].route == route) {
        b->sources[b->count] = next;
        b->components[b->count++] = view->sources[next].component;
      }
    skw_complex *to = values;
    for (size_t i = 0; b->count && i < coordinates->block_count; i++) {
      const skw_block *block = &coordinates->blocks[i];
      SKW_TRY(sum_block(view, b, block, adding, to));
      to += block->rows * block->channels;
    }
  }
  return SKW_OK;
}

skw_status skw_view_sum(const skw_view *view, skw_route route, const skw_coordinates *coordinates,
                        bool adding, skw_complex *values) {
  const size_t count = skw_view_count(view, route);
  size_t channels = 1, samples = 0;
  for (size_t i = 0; i < coordinates->block_count; i++) {
    const skw_block *block = &coordinates->blocks[i];
    channels = block->channels > channels ? block->channels : channels;
    samples = block->rows * block->channels > samples ? block->rows * block->channels : samples;
  }
  batch b = {.capacity = count * channels < MOST_FLUXES ? count + 1 : 1 + MOST_FLUXES / channels};
  b.sources = skw_allocate(b.capacity, sizeof *b.sources);
  b.components = skw_allocate(b.capacity, sizeof *b.components);
  b.fluxes = skw_allocate(b.capacity * channels, sizeof *b.fluxes);
  b.spare = skw_allocate(adding || count > b.capacity ? samples : 0, sizeof *b.spare);
  const skw_status status = b.sources && b.components && b.fluxes && b.spare
                                ? sum_batches(view, route, &b, coordinates, adding, values)
                                : SKW_ERROR_MEMORY;
  skw_release(b.sources);
  skw_release(b.components);
  skw_release(b.fluxes);
  skw_release(b.spare);
  return status;
}
