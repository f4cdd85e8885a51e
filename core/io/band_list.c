#include "io/band_list.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/error.h"
#include "runtime/memory.h"

static int by_frequency(const void *left, const void *right) {
  const double a = ((const skw_listed_band *)left)->band.frequency;
  const double b = ((const skw_listed_band *)right)->band.frequency;
  return (a > b) - (a < b);
}

skw_status skw_band_list_create(const char *name, const skw_band *bands, size_t count,
                                double resolution, skw_band_list *list) {
  skw_listed_band *sorted = skw_allocate(count, sizeof *sorted);
  *list = (skw_band_list){count, sorted, false};
  if (!sorted)
    return SKW_ERROR_MEMORY;
  double low = INFINITY, high = 0;
  for (size_t plane = 0; plane < count; plane++) {
    sorted[plane] = (skw_listed_band){bands[plane], plane};
    low = fmin(low, bands[plane].frequency);
    high = fmax(high, bands[plane].frequency);
  }
  list->by_number = count > 1 && high - low <= resolution;
  if (list->by_number)
    return SKW_OK;
  qsort(sorted, count, sizeof *sorted, by_frequency);
  for (size_t i = 1; i < count; i++)
    if (low <= 0 || sorted[i].band.frequency == sorted[i - 1].band.frequency)
      return skw_fail(SKW_ERROR_INPUT,
                      "%s: plane %zu has no frequency of its own (CRVAL3), though others have",
                      name, sorted[i - 1].plane);
  return SKW_OK;
}

void skw_band_list_release(skw_band_list *list) {
  skw_release(list->sorted);
  *list = (skw_band_list){0};
}

static double beyond_edge(skw_band band, double frequency) {
  return fmax(fabs(frequency - band.frequency) - band.bandwidth / 2, 0);
}

size_t skw_band_list_find(const skw_band_list *list, double frequency) {
  size_t low = 0, high = list->count - 1;
  while (high - low > 1) {
    const size_t middle = (low + high) / 2;
    *(list->sorted[middle].band.frequency <= frequency ? &low : &high) = middle;
  }
  const skw_band below = list->sorted[low].band, above = list->sorted[high].band;
  const double lead = beyond_edge(below, frequency) - beyond_edge(above, frequency);
  if (lead != 0)
    return lead > 0 ? high : low;
  return 2 * frequency > below.frequency + above.frequency ? high : low;
}

bool skw_band_list_covers(const skw_band_list *list, size_t place, double frequency) {
  const skw_listed_band *own = &list->sorted[place];
  double spacing = INFINITY;
  if (place > 0)
    spacing = own->band.frequency - own[-1].band.frequency;
  if (place + 1 < list->count)
    spacing = fmin(spacing, own[1].band.frequency - own->band.frequency);
  return fabs(frequency - own->band.frequency) <= 0.501 * fmax(own->band.bandwidth, spacing);
}
