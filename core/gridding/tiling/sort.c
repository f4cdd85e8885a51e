#include "gridding/tiling/sort.h"

#include <omp.h>

#include "gridding/tiling/bricks.h"
#include "gridding/tiling/locate.h"
#include "runtime/memory.h"

enum { MIN_SAMPLES_A_PART = 4096, PARTS_A_THREAD = 8, SAMPLES_A_COUNT = 8 };

static void count_keys(skw_locate_function *locate, skw_locator locator, uint32_t *counts) {
  skw_located batch;
  while (locate(&locator, &batch))
    for (size_t i = 0; i < batch.count; i++)
      if (batch.key[i] != SKW_KEY_MASKED)
        counts[batch.key[i]]++;
}

static void scatter(skw_locate_function *locate, skw_locator locator, const skw_bin_place *places,
                    uint32_t *cursors, skw_tiled_sample *samples) {
  const skw_real per_bin = 1 / (skw_real)locator.layout->span, lowest = per_bin - 1;
  skw_located batch;
  while (locate(&locator, &batch))
    for (size_t i = 0; i < batch.count; i++) {
      if (batch.key[i] == SKW_KEY_MASKED)
        continue;
      const skw_bin_place place = places[batch.key[i]];
      const skw_real t = (batch.t[i] + (skw_real)(2 * place.above_bottom)) * per_bin + lowest;
      skw_tiled_sample *sample = &samples[cursors[batch.key[i] - place.above_first]++];
      *sample = (skw_tiled_sample){batch.u[i], batch.v[i], t, (uint32_t)(batch.first + i)};
      /* There are too many streams for the processor to follow, so ask for this one's next line. */
      __builtin_prefetch(sample + 4, 1, 2);
    }
}

static void add_parts(size_t threads, const uint32_t *counts, size_t parts, size_t keys,
                      uint32_t *totals) {
#pragma omp parallel for num_threads(threads)
  for (size_t key = 0; key < keys; key++) {
    totals[key] = 0;
    for (size_t part = 0; part < parts; part++)
      totals[key] += counts[part * keys + key];
  }
}

/* Moves the counts of each brick's keys to its first. */
static void join_bins(size_t threads, uint32_t *counts, size_t parts, size_t keys,
                      const skw_bin_place *places) {
#pragma omp parallel for num_threads(threads)
  for (size_t part = 0; part < parts; part++) {
    uint32_t *own = counts + part * keys;
    for (size_t key = 0; key < keys; key++)
      if (own[key] && places[key].above_first) {
        own[key - places[key].above_first] += own[key];
        own[key] = 0;
      }
  }
}

/* Turns each part's counts into the places where it starts to write. Returns the total. */
static uint32_t counts_to_cursors(size_t threads, uint32_t *counts, size_t parts, size_t keys,
                                  uint32_t *key_ends) {
  add_parts(threads, counts, parts, keys, key_ends);
  for (size_t key = 1; key < keys; key++)
    key_ends[key] += key_ends[key - 1];
#pragma omp parallel for num_threads(threads)
  for (size_t key = 0; key < keys; key++) {
    uint32_t end = key_ends[key];
    for (size_t part = parts; part-- > 0;)
      end = counts[part * keys + key] = end - counts[part * keys + key];
  }
  return key_ends[keys - 1];
}

static skw_locator part_of(skw_locator whole, size_t part, size_t parts) {
  whole.sample = whole.end * part / parts;
  whole.end = whole.end * (part + 1) / parts;
  return whole;
}

skw_status skw_sort_by_key(const skw_services *services, const skw_tiling_request *request,
                           skw_tile_layout *layout, skw_tiling *tiling, uint32_t *key_ends) {
  skw_locate_function *locate = SKW_PICK_VARIANT(services->isa, skw_locate);
  const skw_locator whole = {.tiling = tiling,
                             .layout = layout,
                             .mask = request->mask,
                             .block = request->coordinates->blocks,
                             .end = skw_coordinates_count(request->coordinates)};
  /* Each part needs a count for every key; together those should not outweigh the samples. */
  const size_t keys = skw_tile_layout_keys(layout),
               worth = 1 + whole.end / (keys + MIN_SAMPLES_A_PART);
  const size_t threads = worth < (size_t)services->threads ? worth : (size_t)services->threads;
  /* Fresh pages stall one thread or another, so each takes several parts where counts are cheap. */
  const size_t spare = threads > 1 ? worth / SAMPLES_A_COUNT / threads : 0;
  const size_t parts = threads * (spare < PARTS_A_THREAD ? spare + 1 : PARTS_A_THREAD);
  uint32_t *counts = skw_allocate_zeroed(parts * keys, sizeof *counts);
  skw_bin_place *places = skw_allocate(keys, sizeof *places);
  if (!counts || !places) {
    skw_release(counts);
    skw_release(places);
    return SKW_ERROR_MEMORY;
  }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (size_t part = 0; part < parts; part++)
    count_keys(locate, part_of(whole, part, parts), counts + part * keys);

  add_parts(threads, counts, parts, keys, key_ends);
  skw_bricks_choose_planes(layout, key_ends, services->threads);
  skw_bricks_place_bins(layout, key_ends, services->threads, places);
  join_bins(threads, counts, parts, keys, places);
  tiling->sample_count = counts_to_cursors(threads, counts, parts, keys, key_ends);
  skw_tiled_sample *samples = skw_allocate(tiling->sample_count + 4, sizeof *samples);
  tiling->samples = samples;
  if (samples) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t part = 0; part < parts; part++)
      scatter(locate, part_of(whole, part, parts), places, counts + part * keys, samples);
  }
  skw_release(places);
  skw_release(counts);
  return samples ? SKW_OK : SKW_ERROR_MEMORY;
}

static uint32_t patch_of(skw_tiled_sample sample, int shift, uint32_t across) {
  return (uint32_t)((sample.v >> shift) * across + ((sample.u & ~SKW_TILED_CONJUGATE) >> shift));
}

static skw_brick_extent sort_brick(const skw_tiling *tiling, skw_tiled_sample *samples,
                                   uint32_t count, skw_tiled_sample *scratch, uint32_t *ends) {
  const uint32_t across = tiling->tile / tiling->patch, patches = across * across;
  const int shift = SKW_TILED_FRACTION_BITS + __builtin_ctz(tiling->patch);
  memset(ends, 0, patches * sizeof *ends);
  skw_brick_extent extent = {1, -1};
  for (uint32_t i = 0; i < count; i++) {
    scratch[i] = samples[i];
    extent.low = scratch[i].t < extent.low ? scratch[i].t : extent.low;
    extent.high = scratch[i].t > extent.high ? scratch[i].t : extent.high;
    ends[patch_of(scratch[i], shift, across)]++;
  }
  for (uint32_t patch = 0, start = 0; patch < patches; patch++) {
    const uint32_t held = ends[patch];
    ends[patch] = start;
    start += held;
  }
  for (uint32_t i = 0; i < count; i++)
    samples[ends[patch_of(scratch[i], shift, across)]++] = scratch[i];
  return extent;
}

skw_status skw_sort_by_patch(const skw_services *services, skw_tiling *tiling,
                             skw_brick_extent *extents) {
  const size_t across = tiling->tile / tiling->patch, patches = across * across;
  size_t largest = 0;
  for (size_t b = 0; b < tiling->brick_count; b++)
    if (tiling->bricks[b].sample_count > largest)
      largest = tiling->bricks[b].sample_count;
  uint32_t *ends = skw_allocate(tiling->brick_count * patches, sizeof *ends);
  skw_tiled_sample *scratch = skw_allocate((size_t)services->threads * largest, sizeof *scratch);
  tiling->patch_ends = ends;
  if (ends && scratch) {
#pragma omp parallel for num_threads(services->threads) schedule(dynamic, 2)
    for (size_t b = 0; b < tiling->brick_count; b++)
      extents[b] =
          sort_brick(tiling, (skw_tiled_sample *)tiling->samples + tiling->bricks[b].first_sample,
                     tiling->bricks[b].sample_count,
                     scratch + (size_t)omp_get_thread_num() * largest, ends + b * patches);
  }
  skw_release(scratch);
  return ends && scratch ? SKW_OK : SKW_ERROR_MEMORY;
}
