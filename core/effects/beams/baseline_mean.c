#include "effects/beams/baseline_mean.h"

#include <omp.h>

#include "math/units.h"
#include "vis/input.h"

/* The sums that begin an epoch, each by weight. The baselines' weights follow, as a square. */
enum { TOTAL, TIME, FREQUENCY, FREQUENCY_SQUARED, MOMENTS };
enum { BATCH = 32, FLOATS = 2 * SKW_JONES_FULL * BATCH };

/* One input's part of the sums: [field][epoch][size]. */
typedef struct input_sums {
  size_t first_epoch, epochs, stations, size, whole;
} input_sums;

static size_t epoch_at(const skw_beams *beams, double time) {
  return skw_step_at(beams->effects.items->slots, time) / beams->request.slots_an_epoch;
}

static input_sums sums_of(const skw_beams *beams, const skw_input *input) {
  const skw_reader *reader = input->reader;
  input_sums own = {epoch_at(beams, reader->times[0]), .stations = 1};
  own.epochs = epoch_at(beams, reader->times[reader->time_count - 1]) + 1 - own.first_epoch;
  if (beams->effects.items->varies & SKW_VARIES_STATION && reader->info->station_count)
    own.stations = reader->info->station_count;
  own.size = MOMENTS + own.stations * own.stations;
  own.whole = reader->info->field_count * own.epochs * own.size;
  return own;
}

static size_t sums_before(const skw_beams *beams, const skw_input *end) {
  size_t count = 0;
  for (const skw_input *input = beams->observation->inputs; input < end; input++)
    count += sums_of(beams, input).whole;
  return count;
}

size_t skw_baseline_sums_size(const skw_beams *beams) {
  return sums_before(beams, beams->observation->inputs + beams->observation->input_count);
}

void skw_baseline_sums_add(const skw_beams *beams, const skw_slab *slab, const skw_slab_view *view,
                           double *sums) {
  const input_sums own = sums_of(beams, slab->input);
  const skw_block *block = &view->block;
  sums += sums_before(beams, slab->input) + slab->field * own.epochs * own.size;
  double *epoch = NULL;
  for (size_t r = 0; r < block->rows; r++) {
    if (!epoch || block->times[r] != block->times[r - 1])
      epoch = sums + (epoch_at(beams, block->times[r]) - own.first_epoch) * own.size;
    const float *weights = view->weights + r * view->row_stride;
    double total = 0, first = 0, second = 0;
#pragma omp simd reduction(+ : total, first, second)
    for (size_t c = 0; c < block->channels; c++) {
      total += weights[c];
      first += weights[c] * block->wavenumbers[c];
      second += weights[c] * block->wavenumbers[c] * block->wavenumbers[c];
    }
    size_t ends[2];
    for (size_t e = 0; e < 2; e++)
      ends[e] = (uint32_t)block->stations[2 * r + e] < own.stations
                    ? (size_t)block->stations[2 * r + e]
                    : 0;
    epoch[TOTAL] += total;
    epoch[TIME] += total * block->times[r];
    epoch[FREQUENCY] += first * SKW_SPEED_OF_LIGHT;
    epoch[FREQUENCY_SQUARED] += second * SKW_SPEED_OF_LIGHT * SKW_SPEED_OF_LIGHT;
    epoch[MOMENTS + ends[0] * own.stations + ends[1]] += total;
  }
}

/* One epoch at one frequency. */
typedef struct term {
  const skw_beams *beams;
  skw_jones_key key;
  size_t stations;
  const double *weights; /* [stations][stations] */
  double scale;
} term;

/* `jones` is room for [stations][FLOATS]. */
static skw_status add_batch(const term *t, const skw_lattice *lattice, float *jones, float *map) {
  skw_jones_key key = t->key;
  for (key.station = 0; key.station < t->stations; key.station++) {
    skw_complex *own = (skw_complex *)(jones + key.station * FLOATS);
    SKW_TRY(skw_effects_evaluate(
        &t->beams->effects, &key, lattice,
        (skw_complex *[]){own, own + BATCH, own + 2 * (size_t)BATCH, own + 3 * (size_t)BATCH}));
  }
  float sums[FLOATS] = {0};
  for (size_t i = 0; i < t->stations * t->stations; i++) {
    const float weight = (float)(t->weights[i] * t->scale / 2);
    const float *first = jones + i / t->stations * FLOATS,
                *second = jones + i % t->stations * FLOATS;
    if (weight == 0)
      continue;
#pragma omp simd
    for (size_t f = 0; f < FLOATS; f++)
      sums[f] += weight * first[f] * second[f];
  }
  for (size_t e = 0; e < SKW_JONES_FULL; e++)
    for (size_t x = 0; x < lattice->columns; x++)
      map[x] += sums[2 * (e * BATCH + x)] + sums[2 * (e * BATCH + x) + 1];
  return SKW_OK;
}

static skw_status add_term(int threads, const term *t, float *map) {
  const skw_beam_grid *grid = &t->beams->grid;
  float *jones = skw_allocate_zeroed((size_t)threads * t->stations * FLOATS, sizeof *jones);
  if (!jones)
    return SKW_ERROR_MEMORY;
  size_t failures = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(+ : failures)
  for (size_t row = 0; row < grid->rows; row++)
    for (size_t first = 0; first < grid->columns; first += BATCH) {
      double l[BATCH], m = 0;
      const skw_lattice lattice = {grid->columns - first < BATCH ? grid->columns - first : BATCH, 1,
                                   l, &m};
      for (size_t x = 0; x < lattice.columns; x++)
        skw_beam_grid_direction(grid, first + x, row, &l[x], &m);
      failures +=
          add_batch(t, &lattice, jones + (size_t)omp_get_thread_num() * t->stations * FLOATS,
                    map + row * grid->columns + first) != SKW_OK;
    }
  skw_release(jones);
  return skw_effects_outcome(failures);
}

/* A deviation either side of the mean frequency gets a parabola's mean right. */
static skw_status add_epoch(int threads, term t, const double *epoch, float *map) {
  const double narrow = 0.01, mean = epoch[FREQUENCY] / epoch[TOTAL];
  const double deviation = sqrt(fmax(0, epoch[FREQUENCY_SQUARED] / epoch[TOTAL] - mean * mean));
  t.key.time = epoch[TIME] / epoch[TOTAL];
  t.key.frequency = mean;
  t.weights = epoch + MOMENTS;
  if (deviation < narrow * mean)
    return add_term(threads, &t, map);
  t.scale /= 2;
  t.key.frequency = mean - deviation;
  SKW_TRY(add_term(threads, &t, map));
  t.key.frequency = mean + deviation;
  return add_term(threads, &t, map);
}

static double total_weight(const skw_beams *beams, const double *sums) {
  double total = 0;
  for (size_t i = 0; i < beams->observation->input_count; i++) {
    const input_sums own = sums_of(beams, &beams->observation->inputs[i]);
    for (const double *end = sums + own.whole; sums < end; sums += own.size)
      total += sums[TOTAL];
  }
  return total;
}

skw_status skw_baseline_mean(int threads, const skw_beams *beams, const double *sums, float *map) {
  const double total = total_weight(beams, sums);
  for (size_t i = 0; i < beams->observation->input_count; i++) {
    const skw_input *input = &beams->observation->inputs[i];
    const input_sums own = sums_of(beams, input);
    for (size_t e = 0; e < own.whole / own.size; e++, sums += own.size) {
      if (!(sums[TOTAL] > 0))
        continue;
      const skw_slab place = {
          .observation = beams->observation, .input = input, .field = (uint32_t)(e / own.epochs)};
      const skw_jones_key key = {
          .pointing = skw_beams_pointing(beams, &place), .input = i, .field = place.field};
      SKW_TRY(add_epoch(threads, (term){beams, key, own.stations, NULL, 1 / total}, sums, map));
    }
  }
  return SKW_OK;
}
