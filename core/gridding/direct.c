#include "gridding/direct.h"

#include <math.h>
#include <stdbool.h>

typedef struct direction {
  double l, m, n_less_one;
} direction;

/* False on or beyond the horizon. */
static bool direction_at(double l, double m, direction *towards) {
  const double squared = l * l + m * m;
  if (squared >= 1)
    return false;
  *towards = (direction){l, m, -squared / (1 + sqrt(1 - squared))};
  return true;
}

static bool direction_of_pixel(const skw_geometry *g, uint32_t x, uint32_t y, direction *towards) {
  return direction_at(g->centre_l + (0.5 * g->width - x) * g->pixel_l,
                      g->centre_m + (y - 0.5 * g->height) * g->pixel_m, towards);
}

static double phase(const double *uvw, double wavenumber, const direction *towards) {
  const double turns =
      wavenumber * (uvw[0] * towards->l + uvw[1] * towards->m + uvw[2] * towards->n_less_one);
  return 2 * M_PI * (turns - rint(turns));
}

double skw_direct_pixel(const skw_geometry *geometry, const skw_coordinates *coordinates,
                        const skw_complex *values, const float *weights, uint32_t x, uint32_t y) {
  direction towards;
  if (!direction_of_pixel(geometry, x, y, &towards))
    return 0;
  double sum = 0;
  size_t sample = 0;
  for (size_t b = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
    for (size_t row = 0; row < block->rows; row++)
      for (size_t channel = 0; channel < block->channels; channel++, sample++) {
        const double weight = weights ? weights[sample] : 1;
        if (weight == 0)
          continue;
        const skw_complex value = values ? values[sample] : (skw_complex){1, 0};
        const double angle = phase(&block->uvw[3 * row], block->wavenumbers[channel], &towards);
        sum += weight * (value.re * cos(angle) + value.im * sin(angle));
      }
  }
  return sum;
}

/* Samples are summed in runs, so that a sparse model is scanned once for many of them. */
enum { RUN = 1024 };

static void predict_run(const skw_geometry *geometry, const skw_block *block, size_t first,
                        size_t count, const float *model, skw_complex *values) {
  double sums[RUN][2] = {{0}};
  for (uint32_t y = 0; y < geometry->height; y++)
    for (uint32_t x = 0; x < geometry->width; x++) {
      const double flux = model[(size_t)y * geometry->width + x];
      direction towards;
      if (flux == 0 || !direction_of_pixel(geometry, x, y, &towards))
        continue;
      for (size_t i = 0; i < count; i++) {
        const size_t row = (first + i) / block->channels, channel = (first + i) % block->channels;
        const double angle = phase(&block->uvw[3 * row], block->wavenumbers[channel], &towards);
        sums[i][0] += flux * cos(angle);
        sums[i][1] += flux * sin(angle);
      }
    }
  for (size_t i = 0; i < count; i++)
    values[first + i] = (skw_complex){(float)sums[i][0], (float)sums[i][1]};
}

void skw_direct_predict(int threads, const skw_geometry *geometry,
                        const skw_coordinates *coordinates, const float *model,
                        skw_complex *values) {
  for (size_t b = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
    const size_t count = block->rows * block->channels;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > RUN)
    for (size_t first = 0; first < count; first += RUN)
      predict_run(geometry, block, first, count - first < RUN ? count - first : RUN, model, values);
    values += count;
  }
}

static skw_complex sum_components(const skw_component_request *request, size_t row,
                                  size_t channel) {
  const skw_block *block = request->block;
  const double *uvw = &block->uvw[3 * row], wavenumber = block->wavenumbers[channel];
  const double u = uvw[0] * wavenumber, v = uvw[1] * wavenumber;
  double re = 0, im = 0;
  for (size_t c = 0; c < request->component_count; c++) {
    const skw_component *component = &request->components[c];
    direction towards;
    if (!direction_at(component->l, component->m, &towards))
      continue;
    const double angle = phase(uvw, wavenumber, &towards);
    const double amplitude =
        request->fluxes[c * block->channels + channel] *
        exp(-(component->uu * u * u + component->uv * u * v + component->vv * v * v));
    re += amplitude * cos(angle);
    im += amplitude * sin(angle);
  }
  return (skw_complex){(float)re, (float)im};
}

void skw_direct_components(const skw_component_request *request, skw_complex *values) {
  for (size_t row = 0; row < request->block->rows; row++)
    for (size_t channel = 0; channel < request->block->channels; channel++)
      *values++ = sum_components(request, row, channel);
}

double skw_relative_error(const float *found, const float *truth, size_t count) {
  double error = 0, norm = 0;
  for (size_t i = 0; i < count; i++) {
    const double difference = (double)found[i] - truth[i];
    error += difference * difference;
    norm += (double)truth[i] * truth[i];
  }
  if (!isfinite(error))
    return INFINITY;
  return error == 0 ? 0 : sqrt(error / norm);
}
