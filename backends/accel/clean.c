/* The clean group's table, and its operations on whole rasters. */
#include <string.h>

#include "cleaner.h"

_Static_assert(SKW_CLEAN_BLOCK == BLOCK, "a work-group finds the maximum of one block");

enum {
  MOST_STAMPED = 1 << 28, /* in one launch, so that it ends well within a display's watchdog */
  FEW_POINTS = 4096       /* so many are fetched with their count, in case that is all of them */
};

static skw_status create_cleaner(skw_device *device, skw_cleaner **cleaner) {
  *cleaner = device->services->allocate(1, sizeof **cleaner);
  if (!*cleaner)
    return SKW_ERROR_MEMORY;
  **cleaner = (skw_cleaner){.device = device};
  return SKW_OK;
}

static void destroy_cleaner(skw_cleaner *cleaner) {
  if (!cleaner)
    return;
  for (int s = 0; s < SCRATCH_COUNT; s++)
    accel_release(cleaner->device, cleaner->scratch[s]);
  cleaner->device->services->release(cleaner->parcel);
  cleaner->device->services->release(cleaner);
}

void *accel_parcel(skw_cleaner *cleaner, size_t bytes) {
  const skw_services *services = cleaner->device->services;
  if (!cleaner->parcel || bytes > cleaner->parcel_bytes) {
    services->release(cleaner->parcel);
    cleaner->parcel = services->allocate(bytes, 1);
    cleaner->parcel_bytes = bytes;
  }
  return cleaner->parcel;
}

skw_status accel_send_together(skw_cleaner *cleaner, scratch which, size_t count,
                               const host_array *arrays) {
  size_t bytes = 0;
  for (size_t a = 0; a < count; a++)
    bytes += arrays[a].bytes;
  char *next = accel_parcel(cleaner, bytes);
  if (!next)
    return SKW_ERROR_MEMORY;
  for (size_t a = 0; a < count; next += arrays[a++].bytes)
    if (arrays[a].bytes > 0)
      memcpy(next, arrays[a].start, arrays[a].bytes);
  SKW_TRY(reserve(cleaner, which, bytes));
  return accel_upload(cleaner->device, cleaner->scratch[which], 0, cleaner->parcel, bytes);
}

/* Zeroes whole words of 16 bytes, which takes no upload. */
static skw_status zero_results(skw_cleaner *cleaner, size_t bytes) {
  bytes = pieces_of(bytes, 16) * 16;
  SKW_TRY(reserve(cleaner, RESULTS, bytes));
  return accel_zero(cleaner->device, cleaner->scratch[RESULTS], bytes);
}

static skw_status filter(skw_cleaner *cleaner, const skw_filter_request *request) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  const size_t side = 2 * (size_t)request->radius + 1;
  if (side > 1)
    SKW_TRY(SEND(cleaner, GIVEN, {request->taps, side * side * sizeof(float)}));
  const filter_parameters p = {shape_of(&request->in), shape_of(&request->out), (int)request->layer,
                               (int)request->radius,   request->square,         request->accumulate,
                               request->taps[0]};
  return LAUNCH(cleaner->device, filter_raster, request->out.width, request->out.height, p,
                request->in.buffer, side > 1 ? cleaner->scratch[GIVEN] : NULL, request->out.buffer);
}

/* A search as the kernels see it: joined = p.weight * samples. */
typedef struct field {
  const skw_buffer *samples;
  size_t count;
  search_parameters p;
} field;

static skw_status join_planes(skw_cleaner *cleaner, const skw_search *search, field *joined) {
  SKW_TRY(accel_check_features(cleaner->device->services,
                               search->required & ~SKW_FEATURE_SQUARED_JOINING));
  const bool squared = search->required & SKW_FEATURE_SQUARED_JOINING;
  const uint32_t channels = search->joining.channels, polarizations = search->joining.polarizations;
  const size_t count = (size_t)search->planes->width * search->planes->height;
  if (count > UINT32_MAX)
    return cleaner->device->services->fail(
        SKW_ERROR_UNSUPPORTED, "the %s backend cleans at most 2^32 pixels", driver_name);
  *joined = (field){search->planes->buffer,
                    count,
                    {shape_of(search->planes), shape_of(&search->mask), shape_of(&search->emphasis),
                     search->joining.weights[0], search->joining.positive_only, search->low.x,
                     search->low.y, search->high.x, search->high.y, 0, 0}};
  if (channels * polarizations == 1 && !squared)
    return SKW_OK;

  SKW_TRY(reserve(cleaner, MEAN, count * sizeof(float)));
  if (polarizations > 1 || squared)
    SKW_TRY(reserve(cleaner, SQUARES, count * sizeof(float)));
  for (uint32_t plane = 0; plane < channels * polarizations; plane++) {
    const uint32_t c = plane % channels, polarization = plane / channels;
    const join_parameters p = {count,
                               search->joining.weights[c],
                               c == 0,
                               c + 1 == channels,
                               polarization == 0,
                               polarization + 1 == polarizations,
                               squared};
    SKW_TRY(LAUNCH(cleaner->device, join_plane, count, 1, p, search->planes[plane].buffer,
                   cleaner->scratch[MEAN],
                   polarizations > 1 || squared ? cleaner->scratch[SQUARES] : NULL));
  }
  joined->samples = cleaner->scratch[MEAN];
  joined->p.weight = 1;
  return SKW_OK;
}

/* Finds each median's key a digit at a time, from the top. The last digit overlaps the second. */
static skw_status medians(skw_cleaner *cleaner, const skw_search *search, float *median,
                          float *deviation) {
  static const unsigned shifts[] = {32 - DIGIT_BITS, 32 - 2 * DIGIT_BITS, 0};
  field joined = {0};
  SKW_TRY(join_planes(cleaner, search, &joined));
  SKW_TRY(zero_results(cleaner, sizeof(median_search)));
  const skw_buffer *state = cleaner->scratch[RESULTS];
  for (int deviations = 0; deviations < 2; deviations++)
    for (size_t digit = 0; digit < sizeof shifts / sizeof *shifts; digit++) {
      const histogram_parameters p = {joined.count, joined.p.weight, deviations, shifts[digit]};
      SKW_TRY(LAUNCH(cleaner->device, count_keys, pieces_of(p.count, KEYS_PER_ITEM), 1, p,
                     joined.samples, state));
      SKW_TRY(LAUNCH(cleaner->device, choose_digit, 1, 1, p, state));
    }
  float found[2];
  SKW_TRY(fetch(cleaner, RESULTS, found, sizeof found));
  *median = found[0];
  *deviation = found[1];
  return SKW_OK;
}

static skw_status maxima(skw_cleaner *cleaner, const skw_search *search, float *greatest) {
  field joined = {0};
  SKW_TRY(join_planes(cleaner, search, &joined));
  const size_t width = search->planes->width, height = search->planes->height;
  const size_t bytes = pieces_of(width, BLOCK) * pieces_of(height, BLOCK) * sizeof(float);
  SKW_TRY(reserve(cleaner, RESULTS, bytes));
  SKW_TRY(LAUNCH(cleaner->device, block_maxima, width, height, joined.p, joined.samples,
                 search->mask.buffer, search->emphasis.buffer, cleaner->scratch[RESULTS]));
  return fetch(cleaner, RESULTS, greatest, bytes);
}

static skw_status select_points(skw_cleaner *cleaner, const skw_search *search, float limit,
                                size_t capacity, skw_point *points, size_t *count) {
  field joined = {0};
  SKW_TRY(join_planes(cleaner, search, &joined));
  joined.p.limit = limit;
  joined.p.capacity = least_of(capacity, joined.count);
  const size_t few = least_of(joined.p.capacity, FEW_POINTS), head = (1 + few) * sizeof *points;
  SKW_TRY(reserve(cleaner, RESULTS, (2 + (size_t)joined.p.capacity) * sizeof *points));
  SKW_TRY(zero_results(cleaner, head));
  SKW_TRY(LAUNCH(cleaner->device, select_points, search->planes->width, search->planes->height,
                 joined.p, joined.samples, search->mask.buffer, search->emphasis.buffer,
                 cleaner->scratch[RESULTS]));
  skw_point *found = accel_parcel(cleaner, head);
  if (!found)
    return SKW_ERROR_MEMORY;
  SKW_TRY(fetch(cleaner, RESULTS, found, head));
  *count = (uint32_t)found->x;
  if (*count == 0 || *count > capacity)
    return SKW_OK;
  memcpy(points, found + 1, least_of(*count, few) * sizeof *points);
  return *count <= few ? SKW_OK
                       : accel_download(cleaner->device, points + few, cleaner->scratch[RESULTS],
                                        head, (*count - few) * sizeof *points);
}

static skw_status gather(skw_cleaner *cleaner, const skw_raster *from, const skw_buffer *points,
                         size_t count, skw_buffer *values, uint32_t stride, uint32_t offset) {
  const gather_parameters p = {shape_of(from), count, stride, offset};
  return LAUNCH(cleaner->device, gather_points, count, 1, p, from->buffer, points, values);
}

static skw_status stamp(skw_cleaner *cleaner, const skw_stamp_request *request) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  const size_t area = (size_t)request->shape.width * request->shape.height;
  if (area == 0)
    return SKW_OK;
  SKW_TRY(SEND(cleaner, GIVEN, {request->positions, request->count * sizeof(skw_point)},
               {request->fluxes, request->count * sizeof(float)}));
  const size_t step = most_of(MOST_STAMPED / area, 1);
  for (size_t first = 0; first < request->count; first += step) {
    const stamp_parameters p = {shape_of(&request->image), shape_of(&request->shape), first,
                                least_of(step, request->count - first), request->count};
    SKW_TRY(LAUNCH(cleaner->device, stamp_shapes, p.count * area, 1, p, request->shape.buffer,
                   cleaner->scratch[GIVEN], request->image.buffer));
  }
  return SKW_OK;
}

const skw_clean_group accel_clean_group = {
    .struct_size = sizeof(skw_clean_group),
    .create = create_cleaner,
    .destroy = destroy_cleaner,
    .filter = filter,
    .medians = medians,
    .maxima = maxima,
    .select = select_points,
    .gather = gather,
    .iterate = accel_iterate,
    .subtract = accel_subtract,
    .stamp = stamp,
    .begin_round = accel_begin_round,
    .run_stretch = accel_run_stretch,
};
