#include "effects/facets/feather.h"

#include <omp.h>

/* For the columns from `first`, and for one facet or all. */
typedef struct band {
  const skw_facet_map *map;
  size_t facet, first, count;
} band;

static size_t room_of(const band *b) {
  return (b->count + 2 * b->map->feather + 2 + 15) / 16 * 16;
}

/* A span under a row of the disc makes a trapezium, whose second differences are four spikes. */
static const int32_t *weigh_row(const band *b, size_t y, int32_t *room) {
  const skw_facet_map *map = b->map;
  const size_t radius = map->feather, length = room_of(b);
  const size_t end = y + radius + 1 < map->geometry.height ? y + radius + 1 : map->geometry.height;
  memset(room, 0, length * sizeof *room);
  for (size_t row = y > radius ? y - radius : 0; row < end; row++) {
    const double rise = (double)row - (double)y;
    const size_t half = (size_t)sqrt((double)(radius * radius) - rise * rise);
    for (const skw_facet_span *span = skw_spans_of(map, row); span < skw_spans_of(map, row + 1);
         span++) {
      if (b->facet < map->count && span->facet != b->facet)
        continue;
      const size_t from = span->first - b->first + radius, to = span->end - b->first + radius;
      room[from - half]++;
      room[from + half + 1]--;
      room[to - half]--;
      room[to + half + 1]++;
    }
  }
  int32_t slope = 0, height = 0;
  for (size_t i = 0; i < length; i++) {
    slope += room[i];
    room[i] = height += slope;
  }
  return room + radius;
}

skw_status skw_feather_add(const skw_facet_map *map, int threads, size_t facet, const float *patch,
                           float *image) {
  const skw_patch *own = &map->patches[facet];
  const band b = {map, facet, own->x, own->geometry.width};
  int32_t *rooms = skw_allocate((size_t)threads * room_of(&b), sizeof *rooms);
  if (!rooms)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16)
  for (size_t y = 0; y < own->geometry.height; y++) {
    const int32_t *weights =
        weigh_row(&b, own->y + y, rooms + (size_t)omp_get_thread_num() * room_of(&b));
    float *to = image + (own->y + y) * map->geometry.width + own->x;
#pragma omp simd
    for (size_t x = 0; x < b.count; x++)
      to[x] += (float)weights[x] * patch[y * b.count + x];
  }
  skw_release(rooms);
  return SKW_OK;
}

skw_status skw_feather_finish(const skw_facet_map *map, int threads, float *image) {
  const band b = {map, map->count, 0, map->geometry.width};
  int32_t *rooms = skw_allocate((size_t)threads * room_of(&b), sizeof *rooms);
  if (!rooms)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16)
  for (size_t y = 0; y < map->geometry.height; y++) {
    const int32_t *weights = weigh_row(&b, y, rooms + (size_t)omp_get_thread_num() * room_of(&b));
    float *row = image + y * b.count;
    size_t done = 0;
    for (const skw_facet_span *span = skw_spans_of(map, y); span < skw_spans_of(map, y + 1);
         done = span++->end) {
      memset(row + done, 0, (span->first - done) * sizeof *row);
#pragma omp simd
      for (size_t x = span->first; x < span->end; x++)
        row[x] /= (float)weights[x];
    }
    memset(row + done, 0, (b.count - done) * sizeof *row);
  }
  skw_release(rooms);
  return SKW_OK;
}
