#include "clean/model.h"

#include <stdlib.h>
#include <string.h>

typedef struct addition {
  skw_point position;
  const float *fluxes;
} addition;

void skw_basis_release(skw_model_basis *basis) {
  for (size_t s = 0; s < SKW_MAX_SCALES; s++)
    skw_raster_release(basis->device, &basis->shapes[s]);
}

static void release_components(skw_components *components) {
  skw_release(components->positions);
  skw_release(components->fluxes);
  *components = (skw_components){0};
}

void skw_model_release(skw_model *model) {
  for (size_t s = 0; s < SKW_MAX_SCALES; s++)
    release_components(&model->scales[s]);
}

static skw_status reserve(size_t count, size_t planes, skw_components *components) {
  *components = (skw_components){.positions = skw_allocate(count, sizeof(skw_point)),
                                 .fluxes = skw_allocate_zeroed(count * planes, sizeof(float))};
  if (components->positions && components->fluxes)
    return SKW_OK;
  release_components(components);
  return SKW_ERROR_MEMORY;
}

skw_status skw_model_copy(const skw_model_basis *basis, skw_model *to, const skw_model *from) {
  const size_t planes = skw_basis_planes(basis);
  skw_model_release(to);
  for (size_t s = 0; s < basis->scales->count; s++) {
    const skw_components *original = &from->scales[s];
    if (original->count == 0)
      continue;
    SKW_TRY(reserve(original->count, planes, &to->scales[s]));
    to->scales[s].count = original->count;
    memcpy(to->scales[s].positions, original->positions, original->count * sizeof(skw_point));
    memcpy(to->scales[s].fluxes, original->fluxes, original->count * planes * sizeof(float));
  }
  return SKW_OK;
}

/* An addition starts with its position, so this compares those too. */
static int by_row(const void *first, const void *second) {
  const skw_point *a = first, *b = second;
  return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static void append(skw_components *components, size_t planes, addition next) {
  if (!components->count || by_row(&components->positions[components->count - 1], &next) != 0)
    components->positions[components->count++] = next.position;
  for (size_t p = 0; p < planes; p++)
    components->fluxes[(components->count - 1) * planes + p] += next.fluxes[p];
}

skw_status skw_components_add(skw_components *components, size_t planes,
                              const skw_components *more) {
  addition *additions = skw_allocate(more->count, sizeof *additions);
  if (!additions)
    return SKW_ERROR_MEMORY;
  size_t count = 0;
  for (size_t n = 0; n < more->count; n++) {
    additions[count] = (addition){more->positions[n], more->fluxes + n * planes};
    bool lit = false;
    for (size_t p = 0; p < planes; p++)
      lit |= more->fluxes[n * planes + p] != 0;
    count += lit;
  }
  qsort(additions, count, sizeof *additions, by_row);

  skw_components merged;
  const skw_status status = reserve(components->count + count, planes, &merged);
  if (status == SKW_OK) {
    for (size_t old = 0, added = 0; old < components->count || added < count;) {
      if (old == components->count ||
          (added < count && by_row(&additions[added], &components->positions[old]) < 0)) {
        append(&merged, planes, additions[added++]);
      } else {
        append(&merged, planes,
               (addition){components->positions[old], components->fluxes + old * planes});
        old++;
      }
    }
    release_components(components);
    *components = merged;
  }
  skw_release(additions);
  return status;
}

size_t skw_components_unite(const skw_components *a, const skw_components *b,
                            skw_point *positions) {
  size_t count = 0;
  for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
    const int order = i == a->count   ? 1
                      : j == b->count ? -1
                                      : by_row(&a->positions[i], &b->positions[j]);
    positions[count++] = order <= 0 ? a->positions[i] : b->positions[j];
    i += order <= 0;
    j += order >= 0;
  }
  return count;
}

static skw_status add_in_bands(const skw_model_basis *basis, skw_components *components,
                               const skw_components *found) {
  const size_t layers = basis->layers->count, bands = basis->spectra->bands;
  const size_t spectra = found->count * basis->polarizations;
  const skw_components spread = {found->count, found->positions,
                                 skw_allocate_zeroed(spectra * bands, sizeof(float))};
  if (!spread.fluxes)
    return SKW_ERROR_MEMORY;
  for (size_t n = 0; n < spectra; n++)
    for (size_t b = 0; b < bands; b++)
      for (size_t l = 0; l < layers; l++)
        spread.fluxes[n * bands + b] +=
            basis->layers->to_bands[b * layers + l] * found->fluxes[n * layers + l];
  const skw_status status = skw_components_add(components, skw_basis_planes(basis), &spread);
  skw_release(spread.fluxes);
  return status;
}

skw_status skw_model_add_round(const skw_model_basis *basis, skw_model *model,
                               const skw_model *round) {
  for (size_t s = 0; s < basis->scales->count; s++)
    SKW_TRY(basis->layers->to_bands ? add_in_bands(basis, &model->scales[s], &round->scales[s])
                                    : skw_components_add(&model->scales[s], skw_basis_planes(basis),
                                                         &round->scales[s]));
  return SKW_OK;
}

double skw_model_flux(const skw_model_basis *basis, const skw_model *model) {
  double flux = 0;
  for (size_t s = 0; s < basis->scales->count; s++)
    for (size_t n = 0; n < model->scales[s].count; n++)
      for (size_t b = 0; b < basis->spectra->bands; b++)
        flux +=
            basis->spectra->weights[b] * model->scales[s].fluxes[n * skw_basis_planes(basis) + b];
  return flux;
}

static skw_status prepare_shape(skw_model_basis *basis, size_t scale) {
  skw_raster *shape = &basis->shapes[scale];
  if (shape->buffer)
    return SKW_OK;
  skw_taps taps;
  SKW_TRY(skw_scale_taps(basis->scales, scale, 0, &taps));
  const skw_processor *processor = basis->device->processor;
  *shape = (skw_raster){NULL, 2 * taps.radius + 1, 2 * taps.radius + 1, 1, 0};
  skw_status status = skw_buffer_create(processor, skw_raster_bytes(shape), &shape->buffer);
  if (status == SKW_OK)
    status = skw_buffer_upload(processor, shape->buffer, taps.values, skw_raster_bytes(shape));
  skw_release(taps.values);
  return status;
}

static double term_of(const skw_spectra *spectra, const float *fluxes, size_t channel,
                      size_t term) {
  if (spectra->terms == 0)
    return term == 0 ? fluxes[skw_band_of(spectra, channel)] : 0;
  const skw_spectrum spectrum = skw_spectrum_fit(spectra, spectra->terms, fluxes);
  return skw_spectrum_term(spectra, &spectrum, spectra->frequencies[channel], term);
}

/* Releases the values. */
static skw_status stamp(skw_model_basis *basis, const skw_components *components, size_t scale,
                        float *values, skw_buffer *image) {
  const skw_clean_device *device = basis->device;
  skw_status status = prepare_shape(basis, scale);
  const skw_stamp_request request = {.struct_size = sizeof request,
                                     .image = skw_raster_of_image(device, image),
                                     .shape = basis->shapes[scale],
                                     .count = components->count,
                                     .positions = components->positions,
                                     .fluxes = values};
  if (status == SKW_OK)
    status = device->run->stamp(device->cleaner, &request);
  skw_release(values);
  return status;
}

static skw_status draw_scale(skw_model_basis *basis, const skw_components *components, size_t scale,
                             size_t plane, size_t term, float factor, skw_buffer *image) {
  const skw_spectra *spectra = basis->spectra;
  float *values = skw_allocate(components->count, sizeof *values);
  if (!values)
    return SKW_ERROR_MEMORY;
  const float *fluxes = components->fluxes + plane / spectra->channels * spectra->bands;
#pragma omp parallel for num_threads(                                                              \
    skw_context_threads(basis->device->processor->context)) if (components->count > 1024)
  for (size_t n = 0; n < components->count; n++)
    values[n] = factor * (float)term_of(spectra, fluxes + n * skw_basis_planes(basis),
                                        plane % spectra->channels, term);
  return stamp(basis, components, scale, values, image);
}

skw_status skw_model_draw(skw_model_basis *basis, const skw_model *model, size_t plane, size_t term,
                          float factor, skw_buffer *image) {
  for (size_t s = 0; s < basis->scales->count; s++)
    if (model->scales[s].count > 0)
      SKW_TRY(draw_scale(basis, &model->scales[s], s, plane, term, factor, image));
  return SKW_OK;
}

skw_status skw_model_draw_layer(skw_model_basis *basis, const skw_model *round, size_t layer,
                                skw_buffer *image) {
  for (size_t s = 0; s < basis->scales->count; s++) {
    const skw_components *components = &round->scales[s];
    if (components->count == 0)
      continue;
    float *values = skw_allocate(components->count, sizeof *values);
    if (!values)
      return SKW_ERROR_MEMORY;
    for (size_t n = 0; n < components->count; n++)
      values[n] = components->fluxes[n * skw_basis_layers(basis) + layer];
    SKW_TRY(stamp(basis, components, s, values, image));
  }
  return SKW_OK;
}
