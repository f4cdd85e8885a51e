#include "effects/facets/gain_cube.h"

#include <omp.h>
#include <stdlib.h>

#include "math/ordering.h"

static bool steps_between(skw_steps steps, double one, double other) {
  return steps.count ? skw_step_at(steps, one) != skw_step_at(steps, other) : one != other;
}

static bool changes_between(const skw_effect *effect, double one, double other) {
  return effect->varies & SKW_VARIES_TIME && steps_between(effect->slots, one, other);
}

/* Gives each slot its first time. */
static void find_slots(const skw_cube_request *request, double *times, skw_gain_cube *cube) {
  const skw_block *rows = request->rows;
  const skw_effects *effects = request->effects;
  size_t count = 0;
  for (size_t r = 0; r < rows->rows; r++)
    if (r == 0 || rows->times[r] != rows->times[r - 1])
      times[count++] = rows->times[r];
  qsort(times, count, sizeof *times, skw_compare_doubles);
  for (size_t i = 0; i < count; i++) {
    bool begins = i == 0;
    for (size_t e = 0; e < effects->count && !begins; e++)
      begins = changes_between(&effects->items[e], times[cube->slots - 1], times[i]);
    if (begins)
      times[cube->slots++] = times[i];
  }
  for (size_t r = 0; r < rows->rows; r++)
    cube->row_slots[r] = r && rows->times[r] == rows->times[r - 1]
                             ? cube->row_slots[r - 1]
                             : (uint32_t)skw_count_up_to(times, cube->slots, rows->times[r]) - 1;
}

/* One station in one direction. Each spectrum is [SKW_JONES_FULL][channels]. */
typedef struct series {
  const skw_cube_request *request;
  skw_jones_key key;
  skw_complex *spectra; /* of each effect, and then of their product */
} series;

static void find_elements(const series *s, size_t spectrum, size_t channel,
                          skw_complex *elements[]) {
  for (size_t e = 0; e < SKW_JONES_FULL; e++)
    elements[e] =
        s->spectra + (spectrum * SKW_JONES_FULL + e) * s->request->rows->channels + channel;
}

static skw_status evaluate_spectrum(series *s, size_t which) {
  const skw_effect *effect = &s->request->effects->items[which];
  const skw_sight *sight = &s->request->sights[s->key.facet];
  for (size_t c = 0; c < s->request->rows->channels; c++) {
    const double before = s->key.frequency;
    skw_complex *elements[SKW_JONES_FULL];
    find_elements(s, which, c, elements);
    s->key.frequency = s->request->rows->wavenumbers[c] * SKW_SPEED_OF_LIGHT;
    if (c == 0 || (effect->varies & SKW_VARIES_FREQUENCY &&
                   steps_between(effect->bands, before, s->key.frequency)))
      SKW_TRY(effect->evaluate(effect->user, &s->key, &(skw_lattice){1, 1, &sight->l, &sight->m},
                               elements));
    else
      for (size_t e = 0; e < effect->shape; e++)
        elements[e][0] = elements[e][-1];
  }
  return SKW_OK;
}

static void store_product(const series *s, const skw_gain_cube *cube, float *to) {
  const skw_effects *effects = s->request->effects;
  const size_t channels = cube->channels;
  skw_complex *product[SKW_JONES_FULL], *factor[SKW_JONES_FULL];
  find_elements(s, effects->count, 0, product);
  skw_jones_set_unit(cube->shape, channels, product);
  for (size_t i = 0; i < effects->count; i++) {
    find_elements(s, i, 0, factor);
    skw_jones_multiply(cube->shape, channels, product, effects->items[i].shape, factor);
  }
  for (size_t e = 0; e < cube->shape; e++, to += 2 * channels)
    for (size_t c = 0; c < channels; c++) {
      to[c] = product[e][c].re;
      to[channels + c] = product[e][c].im;
    }
}

static skw_status fill_series(series s, const double *times, const skw_gain_cube *cube) {
  const skw_effects *effects = s.request->effects;
  for (size_t slot = 0; slot < cube->slots; slot++) {
    s.key.time = times[slot];
    for (size_t e = 0; e < effects->count; e++)
      if (slot == 0 || changes_between(&effects->items[e], times[slot - 1], times[slot]))
        SKW_TRY(evaluate_spectrum(&s, e));
    const size_t place = (s.key.facet * cube->slots + slot) * cube->stations + s.key.station;
    store_product(&s, cube, cube->values + place * 2 * cube->shape * cube->channels);
  }
  return SKW_OK;
}

static skw_status fill(int threads, const skw_cube_request *request, const double *times,
                       skw_gain_cube *cube) {
  const skw_slab *slab = request->slab;
  const size_t floats =
      request->count * cube->slots * cube->stations * 2 * cube->shape * cube->channels;
  const size_t each =
      (request->effects->count + 1) * SKW_JONES_FULL * cube->channels + SKW_CUBE_PADDING;
  cube->bytes = floats * sizeof(float) + request->rows->rows * sizeof *cube->row_slots;
  if (!(cube->values = skw_allocate(floats + SKW_CUBE_PADDING, sizeof(float))))
    return SKW_ERROR_MEMORY;
  memset(cube->values + floats, 0, SKW_CUBE_PADDING * sizeof(float));
  skw_complex *spectra = skw_allocate((size_t)threads * each, sizeof *spectra);
  if (!spectra)
    return SKW_ERROR_MEMORY;
  const size_t pointing = skw_pointing_of(request->pointings, slab);
  size_t failures = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4) reduction(+ : failures)
  for (size_t i = 0; i < request->count * cube->stations; i++) {
    const skw_jones_key key = {.station = i % cube->stations,
                               .pointing = pointing,
                               .input = (size_t)(slab->input - slab->observation->inputs),
                               .field = slab->field,
                               .facet = i / cube->stations};
    failures += fill_series((series){request, key, spectra + (size_t)omp_get_thread_num() * each},
                            times, cube) != SKW_OK;
  }
  skw_release(spectra);
  return skw_effects_outcome(failures);
}

skw_status skw_gain_cube_make(int threads, const skw_cube_request *request, skw_gain_cube *cube) {
  const skw_effect all = skw_effects_summary(request->effects);
  const size_t listed = request->slab->input->reader->info->station_count;
  *cube = (skw_gain_cube){.shape = all.shape,
                          .stations = all.varies & SKW_VARIES_STATION ? listed + 1 : 1,
                          .channels = request->rows->channels,
                          .row_slots = skw_allocate(request->rows->rows, sizeof *cube->row_slots)};
  double *times = skw_allocate(request->rows->rows, sizeof *times);
  skw_status status = SKW_ERROR_MEMORY;
  if (times && cube->row_slots) {
    find_slots(request, times, cube);
    status = fill(threads, request, times, cube);
  }
  skw_release(times);
  return status;
}

void skw_gain_cube_clear(skw_gain_cube *cube) {
  skw_release(cube->row_slots);
  skw_release(cube->values);
  *cube = (skw_gain_cube){0};
}
