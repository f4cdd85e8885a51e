#include "clean/lists.h"

#include <math.h>
#include <string.h>

enum { TILE = 32, KEY_DIGIT_BITS = 11, KEY_DIGITS = 1 << KEY_DIGIT_BITS, MANY_POINTS = 1 << 14 };

void skw_list_release(const skw_clean_device *device, skw_list *list) {
  skw_release(list->found.positions);
  skw_release(list->found.fluxes);
  skw_buffer_release(device->processor, list->points);
  skw_buffer_release(device->processor, list->values);
  skw_buffer_release(device->processor, list->emphasis);
  *list = (skw_list){0};
}

static skw_status reserve(const skw_model_basis *basis, size_t capacity, skw_list *list) {
  const skw_processor *processor = basis->device->processor;
  const size_t planes = skw_basis_layers(basis);
  if (capacity <= list->capacity)
    return SKW_OK;
  skw_list_release(basis->device, list);
  list->found.positions = skw_allocate(capacity, sizeof(skw_point));
  list->found.fluxes = skw_allocate(capacity * planes, sizeof(float));
  if (!list->found.positions || !list->found.fluxes)
    return SKW_ERROR_MEMORY;
  SKW_TRY(skw_buffer_create(processor, capacity * sizeof(skw_point), &list->points));
  SKW_TRY(skw_buffer_create(processor, capacity * planes * sizeof(float), &list->values));
  SKW_TRY(skw_buffer_create(processor, capacity * sizeof(float), &list->emphasis));
  list->capacity = capacity;
  return SKW_OK;
}

/* Puts a zero bit before each bit. */
static uint64_t spread(uint64_t bits) {
  bits = (bits | bits << 16) & 0x0000ffff0000ffffU;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ffU;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0fU;
  bits = (bits | bits << 2) & 0x3333333333333333U;
  return (bits | bits << 1) & 0x5555555555555555U;
}

/* Tiles in Morton order keep any stretch of the list compact on the sky. Rows within a tile make
 * neighbours read neighbouring samples of the PSF. */
static uint64_t morton_key(const skw_clean_device *device, skw_point point) {
  const uint32_t x = point.x + device->width / 2, y = point.y + device->height / 2;
  return (spread(x / TILE) | spread(y / TILE) << 1) * TILE * TILE + y % TILE * TILE + x % TILE;
}

typedef struct keyed_point {
  uint64_t key;
  skw_point point;
} keyed_point;

/* A radix sort. */
static skw_status sort_points(const skw_clean_device *device, skw_point *points, size_t count) {
  keyed_point *room = skw_allocate(2 * count, sizeof *room);
  if (!room)
    return SKW_ERROR_MEMORY;
  keyed_point *from = room, *to = room + count;
  uint64_t used_bits = 0;
#pragma omp parallel for num_threads(skw_context_threads(device->processor->context))              \
    reduction(|                                                                                    \
              : used_bits) if (count > MANY_POINTS)
  for (size_t n = 0; n < count; n++) {
    from[n] = (keyed_point){morton_key(device, points[n]), points[n]};
    used_bits |= from[n].key;
  }
  for (int shift = 0; used_bits >> shift; shift += KEY_DIGIT_BITS) {
    size_t starts[KEY_DIGITS + 1] = {0};
    for (size_t n = 0; n < count; n++)
      starts[(from[n].key >> shift) % KEY_DIGITS + 1]++;
    for (size_t digit = 1; digit < KEY_DIGITS; digit++)
      starts[digit] += starts[digit - 1];
    for (size_t n = 0; n < count; n++)
      to[starts[(from[n].key >> shift) % KEY_DIGITS]++] = from[n];
    keyed_point *sorted = to;
    to = from;
    from = sorted;
  }
  for (size_t n = 0; n < count; n++)
    points[n] = from[n].point;
  skw_release(room);
  return SKW_OK;
}

/* Sends the first `count` positions to the device, and fetches the residuals there. */
static skw_status load(const skw_clean_residuals *residuals, const skw_search *search, size_t count,
                       skw_list *list) {
  const skw_clean_device *device = residuals->basis->device;
  const size_t planes = skw_basis_layers(residuals->basis);
  list->found.count = count;
  list->view = (skw_short_list){count, list->points, list->values, NULL};
  if (count == 0)
    return SKW_OK;
  memset(list->found.fluxes, 0, count * planes * sizeof(float));
  SKW_TRY(sort_points(device, list->found.positions, count));
  SKW_TRY(skw_buffer_upload(device->processor, list->points, list->found.positions,
                            count * sizeof(skw_point)));
  for (size_t plane = 0; plane < planes; plane++)
    SKW_TRY(device->run->gather(device->cleaner, &search->planes[plane], list->points, count,
                                list->values, planes, plane));
  if (!search->emphasis.buffer)
    return SKW_OK;
  list->view.emphasis = list->emphasis;
  return device->run->gather(device->cleaner, &search->emphasis, list->points, count,
                             list->emphasis, 1, 0);
}

skw_status skw_list_select(const skw_clean_residuals *residuals, size_t scale, size_t most,
                           float peak, float *floor, skw_list *list) {
  const skw_clean_device *device = residuals->basis->device;
  const skw_scale *chosen = &residuals->basis->scales->each[scale];
  const skw_search search = skw_clean_residuals_search(residuals, chosen);
  const size_t samples = (size_t)search.planes->width * search.planes->height;
  size_t count = 0;
  most = most < samples ? most : samples;
  while (peak > *floor) {
    SKW_TRY(reserve(residuals->basis, most, list));
    SKW_TRY(device->run->select(device->cleaner, &search, *floor / chosen->bias, most,
                                list->found.positions, &count));
    if (count <= most)
      break;
    if (*floor > 0.95F * peak) /* a plateau, which no floor divides */
      most = count;
    else
      *floor *= fmaxf(powf(peak / *floor, 0.2F), 1.02F);
  }
  return load(residuals, &search, count, list);
}

skw_status skw_list_revisit(const skw_clean_residuals *residuals, size_t scale,
                            const skw_components *components, const skw_components *more,
                            skw_list *list) {
  const skw_search search =
      skw_clean_residuals_search(residuals, &residuals->basis->scales->each[scale]);
  SKW_TRY(reserve(residuals->basis, components->count + more->count, list));
  return load(residuals, &search, skw_components_unite(components, more, list->found.positions),
              list);
}

static bool is_wanted(const skw_clean_residuals *residuals, const float *values,
                      const float *fluxes, float emphasis, float level) {
  const skw_joining *joining = &residuals->joining;
  float mean = 0, squares = 0, power = 0;
  bool lit = false;
  for (size_t p = 0; p < joining->polarizations; p++) {
    mean = 0;
    for (size_t c = 0; c < joining->channels; c++) {
      power += joining->weights[c] * *values * *values;
      mean += joining->weights[c] * *values++;
      lit |= *fluxes++ != 0;
    }
    squares += mean * mean;
  }
  const float joined = residuals->features           ? sqrtf(power)
                       : joining->polarizations == 1 ? mean
                                                     : sqrtf(squares);
  return lit || emphasis * (joining->positive_only ? joined : fabsf(joined)) > level;
}

/* `values` has room for the list's values, and then its emphasis. */
static skw_status prune(const skw_clean_residuals *residuals, float level, float *values,
                        skw_list *list) {
  const skw_processor *processor = residuals->basis->device->processor;
  const size_t planes = skw_basis_layers(residuals->basis), count = list->view.count;
  skw_components *found = &list->found;
  float *emphasis = list->view.emphasis ? values + count * planes : NULL;
  SKW_TRY(skw_buffer_download(processor, values, list->values, count * planes * sizeof(float)));
  if (emphasis)
    SKW_TRY(skw_buffer_download(processor, emphasis, list->emphasis, count * sizeof(float)));
  size_t kept = 0;
  for (size_t n = 0; n < count; n++) {
    if (!is_wanted(residuals, values + n * planes, found->fluxes + n * planes,
                   emphasis ? emphasis[n] : 1, level))
      continue;
    found->positions[kept] = found->positions[n];
    for (size_t p = 0; p < planes; p++) {
      values[kept * planes + p] = values[n * planes + p];
      found->fluxes[kept * planes + p] = found->fluxes[n * planes + p];
    }
    if (emphasis)
      emphasis[kept] = emphasis[n];
    kept++;
  }
  found->count = list->view.count = kept;
  SKW_TRY(skw_buffer_upload(processor, list->points, found->positions, kept * sizeof(skw_point)));
  SKW_TRY(skw_buffer_upload(processor, list->values, values, kept * planes * sizeof(float)));
  return emphasis ? skw_buffer_upload(processor, list->emphasis, emphasis, kept * sizeof(float))
                  : SKW_OK;
}

skw_status skw_list_prune(const skw_clean_residuals *residuals, float level, skw_list *list) {
  float *values =
      skw_allocate(list->view.count, (skw_basis_layers(residuals->basis) + 1) * sizeof(float));
  const skw_status status = values ? prune(residuals, level, values, list) : SKW_ERROR_MEMORY;
  skw_release(values);
  return status;
}
