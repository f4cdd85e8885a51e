#include "gridding/direct_screens.h"

#include <complex.h>
#include <stdbool.h>

#include "gridding/screen_index.h"
#include "math/coordinates.h"
#include "runtime/memory.h"

enum { TABLE_BYTES = 32 << 20 };

/* A few rows of the image, with every screen evaluated on them. */
typedef struct strip {
  const skw_direct_sum *sum;
  skw_screen_index index;
  skw_lattice lattice;
  size_t first_pixel, pixels;
  skw_complex *table;

  const skw_complex *values;
  const float *weights, *model;
  double scale;
  float *image;
  double complex *predicted;
  size_t *sources; /* the strip's pixels that hold flux */
} strip;

static double complex widened(skw_complex z) {
  return z.re + I * (double)z.im;
}

static double complex gain_of(const strip *s, size_t sample, size_t pixel) {
  if (!s->sum->screens)
    return 1;
  const size_t feeds = s->sum->screens->feeds;
  const skw_screen_pair pair = s->index.pairs[sample];
  double complex gain = 0;
  for (size_t feed = 0; feed < feeds; feed++)
    gain += widened(s->table[(pair.first * feeds + feed) * s->pixels + pixel]) *
            conj(widened(s->table[(pair.second * feeds + feed) * s->pixels + pixel]));
  return gain / (double)feeds;
}

/* The path difference towards a pixel, in metres. NaN on or beyond the horizon. */
static double path_to(const strip *s, size_t pixel, const double uvw[3]) {
  const double l = s->lattice.l[pixel % s->lattice.columns];
  const double m = s->lattice.m[pixel / s->lattice.columns], squared = l * l + m * m;
  return squared < 1 ? uvw[0] * l + uvw[1] * m - uvw[2] * squared / (1 + sqrt(1 - squared)) : NAN;
}

static double complex fringe(double turns) {
  const double angle = 2 * M_PI * (turns - rint(turns));
  return cos(angle) + I * sin(angle);
}

static bool is_masked(const strip *s, size_t sample) {
  return s->sum->mask && s->sum->mask[sample] == 0;
}

static double sum_pixel(const strip *s, size_t pixel) {
  const skw_coordinates *coordinates = s->sum->coordinates;
  double total = 0;
  for (size_t b = 0, sample = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
    for (size_t row = 0; row < block->rows; row++) {
      const double path = path_to(s, pixel, block->uvw + 3 * row);
      for (size_t c = 0; c < block->channels; c++, sample++) {
        const double weight = s->weights ? s->weights[sample] : 1;
        if (weight == 0 || is_masked(s, sample) || isnan(path))
          continue;
        const double complex term =
            gain_of(s, sample, pixel) * fringe(path * block->wavenumbers[c]);
        total += weight * creal((s->values ? widened(s->values[sample]) : 1) * conj(term));
      }
    }
  }
  return total;
}

static void image_strip(const strip *s) {
  const skw_services *services = s->sum->services;
#pragma omp parallel for num_threads(services->threads) schedule(dynamic)
  for (size_t pixel = 0; pixel < s->pixels; pixel++)
    if (services->check_cancelled(services) == SKW_OK)
      s->image[s->first_pixel + pixel] += (float)(s->scale * sum_pixel(s, pixel));
}

static void predict_row(const strip *s, size_t source_count, const skw_block *block, size_t row,
                        size_t first_sample) {
  for (size_t i = 0; i < source_count; i++) {
    const size_t pixel = s->sources[i];
    const double path = path_to(s, pixel, block->uvw + 3 * row);
    for (size_t c = 0; c < block->channels && !isnan(path); c++)
      if (!is_masked(s, first_sample + c))
        s->predicted[first_sample + c] += s->model[s->first_pixel + pixel] *
                                          gain_of(s, first_sample + c, pixel) *
                                          fringe(path * block->wavenumbers[c]);
  }
}

static void predict_strip(const strip *s, size_t source_count) {
  const skw_services *services = s->sum->services;
  const skw_coordinates *coordinates = s->sum->coordinates;
  for (size_t b = 0, first = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
#pragma omp parallel for num_threads(services->threads)
    for (size_t row = 0; row < block->rows; row++)
      if (services->check_cancelled(services) == SKW_OK)
        predict_row(s, source_count, block, row, first + row * block->channels);
    first += block->rows * block->channels;
  }
}

static skw_status sum_strip(const strip *s) {
  const skw_services *services = s->sum->services;
  size_t source_count = 0;
  for (size_t pixel = 0; s->model && pixel < s->pixels; pixel++)
    if (s->model[s->first_pixel + pixel] != 0)
      s->sources[source_count++] = pixel;
  if (s->model && source_count == 0)
    return SKW_OK;
  if (s->sum->screens)
    SKW_TRY(skw_screen_index_evaluate(&s->index, &s->lattice, services, s->table));
  if (s->image)
    image_strip(s);
  else
    predict_strip(s, source_count);
  return services->check_cancelled(services);
}

/* `axes` has room for an l of each column and an m of each row. */
static skw_status sum_strips(strip *s, double *axes) {
  const skw_direct_sum *sum = s->sum;
  const skw_geometry *g = sum->geometry;
  for (uint32_t x = 0; x < g->width; x++)
    axes[x] = skw_pixel_l(g, x);
  for (uint32_t y = 0; y < g->height; y++)
    axes[g->width + y] = skw_pixel_m(g, y);
  if (sum->screens)
    SKW_TRY(skw_screen_index_make(sum->screens, sum->coordinates, sum->mask, sum->services->threads,
                                  &s->index));
  const size_t layers = sum->screens ? s->index.count * sum->screens->feeds : 0;
  const size_t fitting = 1 + TABLE_BYTES / ((layers + 1) * (g->width + 1UL) * sizeof *s->table);
  const size_t step = fitting < g->height ? fitting : g->height;
  s->table = skw_allocate(layers * step * g->width, sizeof *s->table);
  s->sources = skw_allocate(step * g->width, sizeof *s->sources);
  if (!s->table || !s->sources)
    return SKW_ERROR_MEMORY;
  for (size_t top = 0; top < g->height; top += step) {
    const size_t rows = g->height - top < step ? g->height - top : step;
    s->lattice = (skw_lattice){g->width, rows, axes, axes + g->width + top};
    s->first_pixel = top * g->width;
    s->pixels = rows * g->width;
    SKW_TRY(sum_strip(s));
  }
  return SKW_OK;
}

static skw_status sum_image(strip s) {
  const skw_geometry *g = s.sum->geometry;
  double *axes = skw_allocate((size_t)g->width + g->height, sizeof *axes);
  const skw_status status = axes ? sum_strips(&s, axes) : SKW_ERROR_MEMORY;
  skw_screen_index_release(&s.index);
  skw_release(s.table);
  skw_release(s.sources);
  skw_release(axes);
  return status;
}

skw_status skw_direct_sum_image(const skw_direct_sum *sum, const skw_complex *values,
                                const float *weights, double scale, float *image) {
  strip s = {.sum = sum, .values = values, .weights = weights, .scale = scale};
  s.image = image;
  return sum_image(s);
}

skw_status skw_direct_sum_predict(const skw_direct_sum *sum, const float *model,
                                  skw_complex *values) {
  const size_t samples = skw_coordinates_count(sum->coordinates);
  double complex *predicted = skw_allocate_zeroed(samples, sizeof *predicted);
  if (!predicted)
    return SKW_ERROR_MEMORY;
  const skw_status status = sum_image((strip){.sum = sum, .model = model, .predicted = predicted});
#pragma omp parallel for num_threads(sum->services->threads)
  for (size_t i = 0; i < samples; i++)
    values[i] = (skw_complex){(float)creal(predicted[i]), (float)cimag(predicted[i])};
  skw_release(predicted);
  return status;
}
