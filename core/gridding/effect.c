#include "gridding/effect.h"

#include <math.h>

#include "runtime/error.h"
#include "runtime/memory.h"

skw_status skw_effects_add(skw_effects *effects, const skw_effect *effect) {
  if (effects->count == SKW_MAX_EFFECTS)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s cannot be applied: a job takes at most %d effects",
                    effect->name, SKW_MAX_EFFECTS);
  effects->items[effects->count++] = *effect;
  return SKW_OK;
}

skw_effect skw_effects_summary(const skw_effects *effects) {
  skw_effect all = {
      .shape = SKW_JONES_SCALAR, .unitary = true, .stations = SIZE_MAX, .width = INFINITY};
  for (const skw_effect *one = effects->items; one < effects->items + effects->count; one++) {
    all.shape = one->shape > all.shape ? one->shape : all.shape;
    all.varies |= one->varies;
    all.unitary &= one->unitary;
    if (one->varies & SKW_VARIES_STATION && one->stations < all.stations)
      all.stations = one->stations;
    if (one->varies & SKW_VARIES_POINTING)
      all.width = fmin(all.width, one->width);
    all.bandwidth[0] += one->bandwidth[0];
    all.bandwidth[1] += one->bandwidth[1];
    all.aperture += one->aperture;
  }
  return all;
}

static skw_complex times(skw_complex a, skw_complex b) {
  return (skw_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static skw_complex plus(skw_complex a, skw_complex b) {
  return (skw_complex){a.re + b.re, a.im + b.im};
}

/* product = product factor, in one direction. The factor's shape is no wider than the product's. */
static void multiply(skw_jones_shape shape, skw_complex *const product[],
                     skw_jones_shape factor_shape, skw_complex *const factor[], size_t i) {
  if (factor_shape != SKW_JONES_FULL) {
    for (size_t e = 0; e < shape; e++)
      product[e][i] = times(product[e][i], factor[e % factor_shape][i]);
    return;
  }
  for (size_t row = 0; row < 4; row += 2) {
    const skw_complex x = product[row][i], y = product[row + 1][i];
    for (size_t column = 0; column < 2; column++)
      product[row + column][i] = plus(times(x, factor[column][i]), times(y, factor[2 + column][i]));
  }
}

void skw_jones_multiply(skw_jones_shape shape, size_t count, skw_complex *const product[],
                        skw_jones_shape factor_shape, skw_complex *const factor[]) {
  for (size_t i = 0; i < count; i++)
    multiply(shape, product, factor_shape, factor, i);
}

void skw_jones_set_unit(skw_jones_shape shape, size_t count, skw_complex *const jones[]) {
  for (size_t e = 0; e < shape; e++)
    for (size_t i = 0; i < count; i++)
      jones[e][i] = (skw_complex){e == 0 || e == shape - 1 ? 1 : 0, 0};
}

static skw_status multiply_all(const skw_effects *effects, const skw_jones_key *key,
                               const skw_lattice *directions, skw_complex *const jones[],
                               skw_complex *spare) {
  const skw_jones_shape shape = skw_effects_summary(effects).shape;
  const size_t area = directions->columns * directions->rows;
  skw_complex *product[SKW_JONES_FULL] = {0}, *factor[SKW_JONES_FULL] = {0};
  for (size_t e = 0; e < shape; e++) {
    factor[e] = spare + e * area;
    product[e] = jones[e] ? jones[e] : spare + (shape + e) * area;
  }
  skw_jones_set_unit(shape, area, product);
  for (const skw_effect *one = effects->items; one < effects->items + effects->count; one++) {
    SKW_TRY(one->evaluate(one->user, key, directions, factor));
    skw_jones_multiply(shape, area, product, one->shape, factor);
  }
  return SKW_OK;
}

skw_status skw_effects_evaluate(const skw_effects *effects, const skw_jones_key *key,
                                const skw_lattice *directions, skw_complex *const jones[]) {
  if (effects->count == 1)
    return effects->items->evaluate(effects->items->user, key, directions, jones);
  skw_complex *spare =
      skw_allocate(directions->columns * directions->rows, sizeof *spare * 2 * SKW_JONES_FULL);
  const skw_status status =
      spare ? multiply_all(effects, key, directions, jones, spare) : SKW_ERROR_MEMORY;
  skw_release(spare);
  return status;
}

skw_status skw_effects_power(const skw_effects *effects, const skw_jones_key *key, size_t count,
                             const double *l, double m, float *power) {
  enum { BATCH = 64 };
  skw_complex gains[BATCH];
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    power[i] = 1;
  for (const skw_effect *one = effects->items; one < effects->items + effects->count; one++)
    for (size_t first = 0; first < count; first += BATCH) {
      const skw_lattice row = {count - first < BATCH ? count - first : BATCH, 1, l + first, &m};
      SKW_TRY(one->evaluate(one->user, key, &row, (skw_complex *[]){gains}));
#pragma omp simd
      for (size_t i = 0; i < row.columns; i++)
        power[first + i] *= gains[i].re * gains[i].re + gains[i].im * gains[i].im;
    }
  return SKW_OK;
}

skw_status skw_effects_outcome(size_t failures) {
  return failures ? skw_fail(SKW_ERROR_MEMORY, "out of memory while evaluating an effect") : SKW_OK;
}
