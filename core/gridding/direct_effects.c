#include "gridding/direct_effects.h"

#include <complex.h>
#include <math.h>

#include "runtime/error.h"
#include "runtime/memory.h"

typedef skw_coherency matrix;

typedef struct summing {
  const skw_effect_sum *sum;
  size_t area;
  skw_complex *elements; /* [4][area], of one effect */
  matrix *jones;         /* [2][area], of a row's two stations */

  bool adjoint;
  const matrix *from;
  const float *weights;
  matrix *to;
} summing;

static matrix product(matrix a, matrix b) {
  matrix c;
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      c.at[i][j] = a.at[i][0] * b.at[0][j] + a.at[i][1] * b.at[1][j];
  return c;
}

static matrix hermitian(matrix a) {
  return (matrix){{{conj(a.at[0][0]), conj(a.at[1][0])}, {conj(a.at[0][1]), conj(a.at[1][1])}}};
}

static void add_scaled(double complex factor, matrix term, matrix *total) {
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      total->at[i][j] += factor * term.at[i][j];
}

static matrix matrix_at(const summing *s, skw_jones_shape shape, size_t direction) {
  double complex e[4] = {0};
  for (size_t k = 0; k < shape; k++) {
    const skw_complex element = s->elements[k * s->area + direction];
    e[k] = element.re + I * (double)element.im;
  }
  return shape == SKW_JONES_FULL ? (matrix){{{e[0], e[1]}, {e[2], e[3]}}}
                                 : (matrix){{{e[0], 0}, {0, e[shape == SKW_JONES_DIAGONAL]}}};
}

static skw_status check_key(const skw_effect *effect, const skw_block *block, size_t station) {
  if ((effect->varies & SKW_VARIES_STATION && !block->stations) ||
      (effect->varies & SKW_VARIES_TIME && !block->times))
    return skw_fail(SKW_ERROR_ARGUMENT, "%s: the rows lack their stations or times", effect->name);
  if (effect->varies & SKW_VARIES_STATION && station >= effect->stations)
    return skw_fail(SKW_ERROR_INPUT, "%s: station %d is unknown", effect->name, (int)station);
  return SKW_OK;
}

/* `end` is 0 for the row's first station, and 1 for its second. */
static skw_status find_jones(const summing *s, size_t row, size_t channel, size_t end) {
  const skw_block *block = s->sum->block;
  const skw_jones_key key = {.station =
                                 block->stations ? (size_t)block->stations[2 * row + end] : 0,
                             .pointing = s->sum->pointing,
                             .time = block->times ? block->times[row] : 0,
                             .frequency = block->wavenumbers[channel] * SKW_SPEED_OF_LIGHT};
  skw_complex *const elements[] = {s->elements, s->elements + s->area, s->elements + 2 * s->area,
                                   s->elements + 3 * s->area};
  matrix *jones = s->jones + end * s->area;
  for (size_t d = 0; d < s->area; d++)
    jones[d] = (matrix){{{1, 0}, {0, 1}}};
  for (size_t e = 0; e < s->sum->effects->count; e++) {
    const skw_effect *effect = &s->sum->effects->items[e];
    SKW_TRY(check_key(effect, block, key.station));
    SKW_TRY(effect->evaluate(effect->user, &key, &s->sum->directions, elements));
    for (size_t d = 0; d < s->area; d++)
      jones[d] = product(jones[d], matrix_at(s, effect->shape, d));
  }
  return SKW_OK;
}

static void add_terms(const summing *s, size_t row, size_t channel, double weight) {
  const skw_lattice *directions = &s->sum->directions;
  const skw_block *block = s->sum->block;
  const double *uvw = block->uvw + 3 * row;
  const size_t sample = row * block->channels + channel;
  for (size_t d = 0; d < s->area; d++) {
    const double l = directions->l[d % directions->columns];
    const double m = directions->m[d / directions->columns], squared = l * l + m * m;
    if (squared >= 1)
      continue;
    const double path = uvw[0] * l + uvw[1] * m - uvw[2] * squared / (1 + sqrt(1 - squared));
    const double turns = path * block->wavenumbers[channel];
    const double complex fringe = cexp(2 * M_PI * I * (turns - rint(turns)));
    const matrix first = s->jones[d], second = s->jones[s->area + d];
    if (s->adjoint)
      add_scaled(weight * conj(fringe), product(product(hermitian(first), s->from[sample]), second),
                 &s->to[d]);
    else
      add_scaled(fringe, product(product(first, s->from[d]), hermitian(second)), &s->to[sample]);
  }
}

static skw_status add_samples(const summing *s) {
  const skw_block *block = s->sum->block;
  for (size_t sample = 0; sample < block->rows * block->channels; sample++) {
    const size_t row = sample / block->channels, channel = sample % block->channels;
    const double weight = s->weights ? s->weights[sample] : 1;
    if (weight == 0)
      continue;
    SKW_TRY(find_jones(s, row, channel, 0));
    SKW_TRY(find_jones(s, row, channel, 1));
    add_terms(s, row, channel, weight);
  }
  return SKW_OK;
}

static skw_status run(summing s) {
  s.area = s.sum->directions.columns * s.sum->directions.rows;
  s.elements = skw_allocate(4 * s.area, sizeof *s.elements);
  s.jones = skw_allocate(2 * s.area, sizeof *s.jones);
  const skw_status status = s.elements && s.jones ? add_samples(&s) : SKW_ERROR_MEMORY;
  skw_release(s.elements);
  skw_release(s.jones);
  return status;
}

skw_status skw_effect_sum_predict(const skw_effect_sum *sum, const skw_coherency *sky,
                                  skw_coherency *values) {
  return run((summing){.sum = sum, .from = sky, .to = values});
}

skw_status skw_effect_sum_image(const skw_effect_sum *sum, const skw_coherency *values,
                                const float *weights, skw_coherency *sky) {
  return run((summing){.sum = sum, .adjoint = true, .from = values, .weights = weights, .to = sky});
}
