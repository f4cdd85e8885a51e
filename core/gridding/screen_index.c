#include "gridding/screen_index.h"

#include <stdatomic.h>

#include "runtime/error.h"
#include "runtime/memory.h"

/* Reading first keeps the threads from fighting over the cache line. */
static void mark(_Atomic uint32_t *place) {
  if (!atomic_load_explicit(place, memory_order_relaxed))
    atomic_store_explicit(place, 1, memory_order_relaxed);
}

/* Writes the screens' own numbers, and marks them in `places`. */
static skw_status find_pairs(const skw_screens *screens, const skw_block *block, const float *mask,
                             int threads, _Atomic uint32_t *places, skw_screen_pair *pairs) {
  if (block->rows > 0 && (!block->stations || !block->times))
    return skw_fail(SKW_ERROR_ARGUMENT, "screens need the stations and the time of every row");
  uint32_t *bands = skw_allocate(block->channels, sizeof *bands);
  if (!bands)
    return SKW_ERROR_MEMORY;
  for (size_t c = 0; c < block->channels; c++)
    bands[c] = screens->of_channel(screens->user, block->wavenumbers[c]);
  size_t bad_row = SIZE_MAX;
#pragma omp parallel for num_threads(threads) reduction(min : bad_row)
  for (size_t row = 0; row < block->rows; row++) {
    const int32_t *stations = block->stations + 2 * row;
    const uint32_t first = screens->of_station(screens->user, stations[0], block->times[row]);
    const uint32_t second = screens->of_station(screens->user, stations[1], block->times[row]);
    for (size_t c = 0, sample = row * block->channels; c < block->channels; c++, sample++) {
      pairs[sample] = (skw_screen_pair){0, 0};
      if (mask && mask[sample] == 0)
        continue;
      if (first == SKW_NO_SCREEN || second == SKW_NO_SCREEN) {
        bad_row = row < bad_row ? row : bad_row;
        continue;
      }
      pairs[sample] = (skw_screen_pair){first + bands[c], second + bands[c]};
      mark(places + pairs[sample].first);
      mark(places + pairs[sample].second);
    }
  }
  skw_release(bands);
  if (bad_row != SIZE_MAX)
    return skw_fail(SKW_ERROR_INPUT,
                    "a row joins stations %d and %d, but one of them has no screen",
                    block->stations[2 * bad_row], block->stations[2 * bad_row + 1]);
  return SKW_OK;
}

static skw_status fill_index(const skw_coordinates *coordinates, const float *mask, int threads,
                             _Atomic uint32_t *places, skw_screen_index *index) {
  size_t samples = 0;
  for (size_t b = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
    SKW_TRY(find_pairs(index->screens, block, mask ? mask + samples : NULL, threads, places,
                       index->pairs + samples));
    samples += block->rows * block->channels;
  }
  for (uint32_t screen = 0; screen < index->screens->count; screen++)
    if (places[screen]) {
      places[screen] = (uint32_t)index->count;
      index->used[index->count++] = screen;
    }
#pragma omp parallel for num_threads(threads)
  for (size_t i = 0; i < samples; i++)
    index->pairs[i] =
        (skw_screen_pair){places[index->pairs[i].first], places[index->pairs[i].second]};
  return SKW_OK;
}

skw_status skw_screen_index_make(const skw_screens *screens, const skw_coordinates *coordinates,
                                 const float *mask, int threads, skw_screen_index *index) {
  *index = (skw_screen_index){
      .screens = screens,
      .used = skw_allocate(screens->count, sizeof *index->used),
      .pairs = skw_allocate(skw_coordinates_count(coordinates), sizeof *index->pairs)};
  _Atomic uint32_t *places = skw_allocate_zeroed(screens->count, sizeof *places);
  const skw_status status = places && index->used && index->pairs
                                ? fill_index(coordinates, mask, threads, places, index)
                                : SKW_ERROR_MEMORY;
  skw_release((void *)places);
  return status;
}

void skw_screen_index_release(skw_screen_index *index) {
  skw_release(index->used);
  skw_release(index->pairs);
}

skw_status skw_screen_index_evaluate(const skw_screen_index *index, const skw_lattice *lattice,
                                     const skw_services *services, skw_complex *table) {
  const skw_screens *screens = index->screens;
  const size_t size = screens->feeds * lattice->rows * lattice->columns;
  size_t failures = 0;
#pragma omp parallel for num_threads(services->threads) schedule(dynamic) reduction(+ : failures)
  for (size_t i = 0; i < index->count; i++)
    if (services->check_cancelled(services) == SKW_OK)
      failures +=
          screens->evaluate(screens->user, index->used[i], lattice, table + i * size) != SKW_OK;
  if (failures)
    return skw_fail(SKW_ERROR_MEMORY, "out of memory while evaluating the screens");
  return services->check_cancelled(services);
}
