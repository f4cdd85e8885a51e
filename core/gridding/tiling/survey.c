#include "gridding/tiling/survey.h"

#include <stdbool.h>
#include <string.h>

#include "math/coordinates.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { MIN_PROBES = 256, MAX_PROBES = 8192, SAMPLES_A_PROBE = 256, PIXELS_A_PROBE = 2048 };

static bool all_masked(const float *mask, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (mask[i] != 0)
      return false;
  return true;
}

static skw_status extend_bounds(const skw_block *block, const float *mask, const skw_tiling *tiling,
                                int threads, skw_tile_survey *survey) {
  double ends[2], *low = survey->low, *high = survey->high;
  SKW_TRY(skw_wavenumber_range(block, ends));
  size_t bad_row = SIZE_MAX;
#pragma omp parallel for num_threads(threads) if (block->rows > 8192)                              \
    reduction(min                                                                                  \
              : low[:3], bad_row) reduction(max                                                    \
                                            : high[:3])
  for (size_t row = 0; row < block->rows; row++) {
    if (mask && all_masked(mask + row * block->channels, block->channels))
      continue;
    const skw_row_position p = skw_position_of(tiling, block->uvw + 3 * row);
    const double position[3] = {p.x, p.y, p.w};
    if (!isfinite((p.x + p.y + p.w) * ends[1]) && row < bad_row)
      bad_row = row;
    for (int axis = 0; axis < 3; axis++) {
      const double near = position[axis] * ends[0], far = position[axis] * ends[1];
      const double least = near < far ? near : far, most = near < far ? far : near;
      low[axis] = least < low[axis] ? least : low[axis];
      high[axis] = most > high[axis] ? most : high[axis];
    }
  }
  if (bad_row != SIZE_MAX)
    return skw_fail(SKW_ERROR_ARGUMENT, "the uvw of row %zu is not finite", bad_row);
  return SKW_OK;
}

static uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 31)) * 0x9e3779b97f4a7c15U;
  return (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9U;
}

/* One sample from each of `wanted` equal stretches. */
static void pick_probes(const skw_tiling_request *request, const skw_tiling *tiling, size_t total,
                        size_t wanted, skw_tile_survey *survey) {
  const skw_block *block = request->coordinates->blocks;
  size_t block_start = 0;
  for (size_t stretch = 0; stretch < wanted; stretch++) {
    const size_t start = stretch * total / wanted, length = (stretch + 1) * total / wanted - start;
    const size_t index = start + (mix(stretch + 1) >> 32) % length;
    for (; index >= block_start + block->rows * block->channels; block++)
      block_start += block->rows * block->channels;
    if (request->mask && request->mask[index] == 0)
      continue;
    const size_t row = (index - block_start) / block->channels;
    const double wavenumber = block->wavenumbers[(index - block_start) % block->channels];
    const skw_row_position p = skw_position_of(tiling, block->uvw + 3 * row);
    float *probe = survey->probes[survey->probe_count++];
    probe[0] = (float)(p.x * wavenumber - rint(p.x * wavenumber) - survey->low[0]);
    probe[1] = (float)(p.y * wavenumber - rint(p.y * wavenumber) - survey->low[1]);
    probe[2] = (float)(p.w * wavenumber - survey->low[2]);
  }
  survey->sample_count = wanted ? total * survey->probe_count / wanted : 0;
}

skw_status skw_tile_survey_make(const skw_tiling_request *request, const skw_tiling *tiling,
                                int threads, skw_tile_survey *survey) {
  *survey = (skw_tile_survey){.low = {INFINITY, INFINITY, INFINITY},
                              .high = {-INFINITY, -INFINITY, -INFINITY}};
  size_t total = 0;
  for (size_t b = 0; b < request->coordinates->block_count; b++) {
    const skw_block *block = &request->coordinates->blocks[b];
    if (block->channels > 0)
      SKW_TRY(extend_bounds(block, request->mask ? request->mask + total : NULL, tiling, threads,
                            survey));
    total += block->rows * block->channels;
  }
  for (int axis = 0; axis < 3; axis++) {
    if (survey->low[axis] > survey->high[axis])
      survey->low[axis] = survey->high[axis] = 0;
    if (axis < 2 && (survey->low[axis] <= -0.5 || survey->high[axis] >= 0.5)) {
      survey->low[axis] = -0.5;
      survey->high[axis] = 0.5;
    }
  }

  /* Planning should stay a small part of the job. */
  const size_t pixels = (size_t)tiling->geometry->width * tiling->geometry->height;
  size_t wanted = MIN_PROBES + total / SAMPLES_A_PROBE + pixels / PIXELS_A_PROBE;
  wanted = wanted < MAX_PROBES ? wanted : MAX_PROBES;
  wanted = wanted < total ? wanted : total;
  survey->probes = skw_allocate(wanted, sizeof *survey->probes);
  if (!survey->probes)
    return SKW_ERROR_MEMORY;
  pick_probes(request, tiling, total, wanted, survey);
  return SKW_OK;
}

double skw_tile_survey_occupied(const skw_tile_survey *survey, const double per_unit[3],
                                uint32_t *table) {
  const size_t slots = SKW_SURVEY_TABLE * survey->probe_count;
  memset(table, 0, slots * sizeof *table);
  size_t reached[3] = {0}; /* boxes with at least one, two and three probes */
  for (size_t p = 0; p < survey->probe_count; p++) {
    uint64_t box = 0;
    for (int axis = 0; axis < 3; axis++)
      box = (box << 16) + (uint64_t)(int64_t)(survey->probes[p][axis] * per_unit[axis]);
    /* A slot holds 30 bits of the box's hash, and a count in the other two. */
    const uint32_t hash = (uint32_t)(mix(box) >> 32) & ~3U;
    size_t slot = hash * slots >> 32;
    while (table[slot] && (table[slot] & ~3U) != hash)
      slot = slot + 1 < slots ? slot + 1 : 0;
    const uint32_t count = table[slot] & 3;
    if (count < 3) {
      reached[count]++;
      table[slot] = hash + count + 1;
    }
  }
  /* Chao's estimate of the boxes that no probe hit, from those that only one or two did. */
  const double once = (double)(reached[0] - reached[1]), twice = (double)(reached[1] - reached[2]);
  if (once == 0)
    return (double)reached[0];
  const double unseen = once * once / (2 * twice + 2);
  const double unprobed = (double)survey->sample_count / (double)survey->probe_count - 1;
  return (double)reached[0] - unseen * expm1(-unprobed * once / unseen);
}
