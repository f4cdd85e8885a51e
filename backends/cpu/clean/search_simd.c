/* Block maxima, and the selection of strong samples. Each is one pass over the planes. */
#include "clean/pieces.h"

enum { BLOCK = SKW_CLEAN_BLOCK };

/* The strengths of samples x0 to x0 + PIECE of row j, with zeros beyond the row's end. */
static void strength_piece(const skw_search *search, int x0, int j, float *restrict strengths) {
  const skw_raster *shape = search->planes;
  const int step = 1 << shape->shift, middle = (int)shape->width / 2;
  const int y = cpu_sample_position(j, shape->height, shape->shift);
  const int from = cpu_greatest(middle + ((search->low.x + step - 1) >> shape->shift) - x0, 0);
  const int to = cpu_least(
      cpu_least(middle + (search->high.x >> shape->shift) + 1, (int)shape->width) - x0, PIECE);
  if (y < search->low.y || y > search->high.y || from >= to) {
    memset(strengths, 0, PIECE * sizeof *strengths);
    return;
  }
  memset(strengths, 0, from * sizeof *strengths);
  memset(strengths + to, 0, (PIECE - to) * sizeof *strengths);
  strengths += from;

  float room[PIECE];
  const int length = to - from, positive_only = search->joining.positive_only;
  const int x = cpu_sample_position(x0 + from, shape->width, shape->shift);
  const float *joined = joined_piece(search, (size_t)j * shape->width + x0 + from, length, room);
  if (search->emphasis.buffer) {
    for (int i = 0; i < length; i++)
      strengths[i] =
          strength_of(joined[i], cpu_nearest_value(&search->emphasis, (skw_point){x + i * step, y}),
                      positive_only);
  } else {
#pragma omp simd
    for (int i = 0; i < length; i++)
      strengths[i] = strength_of(joined[i], 1, positive_only);
  }
  if (search->mask.buffer) {
    const skw_raster *mask = &search->mask;
    const uint8_t *allowed = (const uint8_t *)cpu_data(mask->buffer) +
                             (size_t)cpu_nearest_sample(y, mask->height, 0) * mask->width +
                             cpu_nearest_sample(x, mask->width, 0);
    for (ptrdiff_t i = 0; i < length; i++)
      strengths[i] = allowed[i * step] ? strengths[i] : 0;
  }
}

static void piece_maxima(const skw_search *search, int x0, int y0, int blocks, float *maxima) {
  float strengths[PIECE], columns[PIECE] = {0};
  for (int j = y0; j < cpu_least(y0 + BLOCK, (int)search->planes->height); j++) {
    strength_piece(search, x0, j, strengths);
#pragma omp simd
    for (int i = 0; i < PIECE; i++)
      columns[i] = strengths[i] > columns[i] ? strengths[i] : columns[i];
  }
  for (ptrdiff_t b = 0; b < blocks; b++)
    maxima[b] = greatest_strength(columns + b * BLOCK, BLOCK);
}

skw_status SKW_VARIANT(cpu_maxima)(skw_cleaner *cleaner, const skw_search *search, float *maxima) {
  const int width = (int)search->planes->width, height = (int)search->planes->height;
  const int across = (width + BLOCK - 1) / BLOCK;
#pragma omp parallel for num_threads(cleaner->services->threads)                                   \
    schedule(dynamic, 2) if (height > 128)
  for (int y0 = 0; y0 < height; y0 += BLOCK)
    for (int x0 = 0; x0 < width; x0 += PIECE)
      piece_maxima(search, x0, y0, cpu_least(across - x0 / BLOCK, PIECE / BLOCK),
                   maxima + (size_t)(y0 / BLOCK) * across + x0 / BLOCK);
  return SKW_OK;
}

/* Takes room in `points` for the piece's strong samples, and fills it if all of them fit. */
static void select_piece(const skw_search *search, int x0, int j, float limit, size_t capacity,
                         skw_point *points, size_t *count) {
  const skw_raster *shape = search->planes;
  float strengths[PIECE];
  strength_piece(search, x0, j, strengths);
  int found = 0;
#pragma omp simd reduction(+ : found)
  for (int i = 0; i < PIECE; i++)
    found += strengths[i] > limit;
  if (!found)
    return;
  size_t next = __atomic_fetch_add(count, (size_t)found, __ATOMIC_RELAXED);
  if (next + found > capacity)
    return;
  const int y = cpu_sample_position(j, shape->height, shape->shift);
  for (int i = 0; i < PIECE; i++)
    if (strengths[i] > limit)
      points[next++] = (skw_point){cpu_sample_position(x0 + i, shape->width, shape->shift), y};
}

skw_status SKW_VARIANT(cpu_select)(skw_cleaner *cleaner, const skw_search *search, float limit,
                                   size_t capacity, skw_point *points, size_t *count) {
  const int width = (int)search->planes->width, height = (int)search->planes->height;
  *count = 0;
#pragma omp parallel for num_threads(cleaner->services->threads)                                   \
    schedule(dynamic, 32) if (height > 128)
  for (int j = 0; j < height; j++)
    for (int x0 = 0; x0 < width; x0 += PIECE)
      select_piece(search, x0, j, limit, capacity, points, count);
  return SKW_OK;
}
