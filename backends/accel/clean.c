/* The clean group. */
#include <string.h>

#include "accel.h"

_Static_assert(SKW_CLEAN_BLOCK == BLOCK, "a work-group finds the maximum of one block");

/* Of one launch, so that it ends well within a display driver's watchdog. */
enum { MOST_ITERATIONS = 2048, MOST_STAMPED = 1 << 28 };

/* The first four hold a request's small arrays, or its results. */
typedef enum scratch {
  NUMBERS,
  POINTS,
  FLUXES,
  COUNTS,
  RUNS,
  MEAN,
  SQUARES,
  SCRATCH_COUNT
} scratch;

struct skw_cleaner {
  skw_device *device;
  skw_buffer *scratch[SCRATCH_COUNT];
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
  cleaner->device->services->release(cleaner);
}

static skw_status reserve(skw_cleaner *cleaner, scratch which, size_t bytes) {
  return accel_reserve(cleaner->device, bytes, MAY_SPILL, &cleaner->scratch[which]);
}

static skw_status send(skw_cleaner *cleaner, scratch which, const void *from, size_t bytes) {
  SKW_TRY(reserve(cleaner, which, bytes));
  return accel_upload(cleaner->device, cleaner->scratch[which], 0, from, bytes);
}

static skw_status fetch(skw_cleaner *cleaner, scratch which, void *to, size_t bytes) {
  return accel_download(cleaner->device, to, cleaner->scratch[which], 0, bytes);
}

static skw_status zero_counts(skw_cleaner *cleaner, size_t bytes) {
  SKW_TRY(reserve(cleaner, COUNTS, bytes));
  return accel_zero(cleaner->device, cleaner->scratch[COUNTS], bytes);
}

static raster shape_of(const skw_raster *r) {
  return (raster){(int)r->width, (int)r->height, (int)r->depth, (int)r->shift};
}

static skw_status filter(skw_cleaner *cleaner, const skw_filter_request *request) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  const size_t side = 2 * (size_t)request->radius + 1;
  SKW_TRY(send(cleaner, NUMBERS, request->taps, side * side * sizeof(float)));
  const filter_parameters p = {shape_of(&request->in), shape_of(&request->out),
                               (int)request->layer,    (int)request->radius,
                               request->square,        request->accumulate};
  return LAUNCH(cleaner->device, filter_raster, request->out.width, request->out.height, p,
                request->in.buffer, cleaner->scratch[NUMBERS], request->out.buffer);
}

/* A search as the kernels see it: joined = p.weight * samples. */
typedef struct field {
  const skw_buffer *samples;
  size_t count;
  search_parameters p;
} field;

static skw_status join_planes(skw_cleaner *cleaner, const skw_search *search, field *joined) {
  SKW_TRY(accel_check_features(cleaner->device->services, search->required));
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
  if (channels * polarizations == 1)
    return SKW_OK;

  SKW_TRY(reserve(cleaner, MEAN, count * sizeof(float)));
  if (polarizations > 1)
    SKW_TRY(reserve(cleaner, SQUARES, count * sizeof(float)));
  for (uint32_t plane = 0; plane < channels * polarizations; plane++) {
    const uint32_t c = plane % channels, polarization = plane / channels;
    const join_parameters p = {count,
                               search->joining.weights[c],
                               c == 0,
                               c + 1 == channels,
                               polarization == 0,
                               polarization + 1 == polarizations};
    SKW_TRY(LAUNCH(cleaner->device, join_plane, count, 1, p, search->planes[plane].buffer,
                   cleaner->scratch[MEAN], polarizations > 1 ? cleaner->scratch[SQUARES] : NULL));
  }
  joined->samples = cleaner->scratch[MEAN];
  joined->p.weight = 1;
  return SKW_OK;
}

/* Finds the median's key a digit at a time, from the top. The last digit overlaps the second. */
static skw_status find_median(skw_cleaner *cleaner, const field *joined, const float *centre,
                              float *median) {
  static const unsigned shifts[] = {32 - DIGIT_BITS, 32 - 2 * DIGIT_BITS, 0};
  histogram_parameters p = {joined->count, joined->p.weight, .centre = centre ? *centre : 0,
                            .deviations = centre != NULL};
  uint32_t bins[BINS], rank = 0;
  *median = 0;
  for (size_t digit = 0; digit < sizeof shifts / sizeof *shifts; digit++) {
    p.shift = shifts[digit];
    SKW_TRY(zero_counts(cleaner, sizeof bins));
    SKW_TRY(LAUNCH(cleaner->device, count_keys, pieces_of(p.count, KEYS_PER_ITEM), 1, p,
                   joined->samples, cleaner->scratch[COUNTS]));
    SKW_TRY(fetch(cleaner, COUNTS, bins, sizeof bins));
    uint32_t total = 0, bin = 0;
    for (size_t b = 0; b < BINS; b++)
      total += bins[b];
    if (total == 0)
      return SKW_OK;
    if (digit == 0)
      rank = total / 2;
    for (; bin < BINS - 1 && rank >= bins[bin]; bin++)
      rank -= bins[bin];
    p.prefix |= bin << p.shift;
    p.known |= (BINS - 1U) << p.shift;
  }
  const uint32_t bits = p.prefix >> 31 ? p.prefix & 0x7fffffffU : ~p.prefix;
  memcpy(median, &bits, sizeof bits);
  return SKW_OK;
}

static skw_status medians(skw_cleaner *cleaner, const skw_search *search, float *median,
                          float *deviation) {
  field joined = {0};
  SKW_TRY(join_planes(cleaner, search, &joined));
  SKW_TRY(find_median(cleaner, &joined, NULL, median));
  return find_median(cleaner, &joined, median, deviation);
}

static skw_status maxima(skw_cleaner *cleaner, const skw_search *search, float *greatest) {
  field joined = {0};
  SKW_TRY(join_planes(cleaner, search, &joined));
  const size_t width = search->planes->width, height = search->planes->height;
  const size_t bytes = pieces_of(width, BLOCK) * pieces_of(height, BLOCK) * sizeof(float);
  SKW_TRY(reserve(cleaner, NUMBERS, bytes));
  SKW_TRY(LAUNCH(cleaner->device, block_maxima, width, height, joined.p, joined.samples,
                 search->mask.buffer, search->emphasis.buffer, cleaner->scratch[NUMBERS]));
  return fetch(cleaner, NUMBERS, greatest, bytes);
}

static skw_status select_points(skw_cleaner *cleaner, const skw_search *search, float limit,
                                size_t capacity, skw_point *points, size_t *count) {
  field joined = {0};
  SKW_TRY(join_planes(cleaner, search, &joined));
  joined.p.limit = limit;
  joined.p.capacity = least_of(capacity, joined.count);
  uint32_t found = 0;
  SKW_TRY(zero_counts(cleaner, 4 * sizeof found));
  SKW_TRY(reserve(cleaner, POINTS, joined.p.capacity * sizeof *points));
  SKW_TRY(LAUNCH(cleaner->device, select_points, search->planes->width, search->planes->height,
                 joined.p, joined.samples, search->mask.buffer, search->emphasis.buffer,
                 cleaner->scratch[COUNTS], cleaner->scratch[POINTS]));
  SKW_TRY(fetch(cleaner, COUNTS, &found, sizeof found));
  *count = found;
  return found <= capacity ? fetch(cleaner, POINTS, points, found * sizeof *points) : SKW_OK;
}

static skw_status gather(skw_cleaner *cleaner, const skw_raster *from, const skw_buffer *points,
                         size_t count, skw_buffer *values, uint32_t stride, uint32_t offset) {
  const gather_parameters p = {shape_of(from), count, stride, offset};
  return LAUNCH(cleaner->device, gather_points, count, 1, p, from->buffer, points, values);
}

static skw_status prepare_minor_loop(skw_cleaner *cleaner, const skw_minor_request *request) {
  const size_t channels = request->joining.channels, row = channels * sizeof(float);
  const size_t most = least_of(request->iterations, MOST_ITERATIONS) + 1; /* and where it stops */
  SKW_TRY(reserve(cleaner, NUMBERS, (channels + 1) * row));
  SKW_TRY(send(cleaner, NUMBERS, request->joining.weights, row));
  if (request->iterations > 0)
    SKW_TRY(accel_upload(cleaner->device, cleaner->scratch[NUMBERS], row, request->response,
                         channels * row));
  SKW_TRY(reserve(cleaner, RUNS, pieces_of(request->list.count, RUN) * sizeof(run_summary)));
  SKW_TRY(reserve(cleaner, POINTS, most * sizeof *request->chosen));
  SKW_TRY(reserve(cleaner, FLUXES, most * request->joining.polarizations * row));
  return reserve(cleaner, COUNTS, sizeof(minor_outcome));
}

static skw_status iterate(skw_cleaner *cleaner, const skw_minor_request *request,
                          skw_minor_result *result) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  *result = (skw_minor_result){0};
  if (request->list.count == 0)
    return SKW_OK;
  SKW_TRY(prepare_minor_loop(cleaner, request));
  const skw_joining *joining = &request->joining;
  const size_t planes = (size_t)joining->channels * joining->polarizations;
  minor_parameters p = {shape_of(&request->psf),
                        request->list.count,
                        joining->channels,
                        joining->polarizations,
                        0,
                        joining->positive_only,
                        request->stop_negative,
                        request->reach,
                        request->limit,
                        request->ceiling};
  skw_buffer *const *own = cleaner->scratch;
  const skw_buffer *buffers[] = {request->list.points, request->list.values, request->list.emphasis,
                                 request->psf.buffer,  own[NUMBERS],         own[RUNS],
                                 own[POINTS],          own[FLUXES],          own[COUNTS]};
  const kernel_id kernel =
      cleaner->device->traits.is_cpu ? KERNEL_minor_loop_alone : KERNEL_minor_loop;
  minor_outcome outcome = {0};
  do {
    const uint32_t done = result->iterations;
    p.iterations = least_of(request->iterations - done, MOST_ITERATIONS);
    SKW_TRY(accel_launch(cleaner->device, kernel, 1, 1, buffers,
                         sizeof buffers / sizeof(skw_buffer *), &p, sizeof p));
    SKW_TRY(fetch(cleaner, COUNTS, &outcome, sizeof outcome));
    *result = (skw_minor_result){done + outcome.iterations, outcome.strength, outcome.joined};
    if (outcome.iterations == 0)
      break;
    SKW_TRY(fetch(cleaner, POINTS, request->chosen + done, outcome.iterations * sizeof(uint32_t)));
    SKW_TRY(fetch(cleaner, FLUXES, request->fluxes + done * planes,
                  outcome.iterations * planes * sizeof(float)));
  } while (outcome.iterations == p.iterations && result->iterations < request->iterations);
  return SKW_OK;
}

static skw_status subtract(skw_cleaner *cleaner, const skw_subtract_request *request) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  const size_t count = request->count, planes = (size_t)request->polarizations * request->psf.depth;
  if (count == 0)
    return SKW_OK;
  SKW_TRY(send(cleaner, POINTS, request->positions, count * sizeof(skw_point)));
  SKW_TRY(send(cleaner, FLUXES, request->fluxes, count * planes * sizeof(float)));
  SKW_TRY(send(cleaner, COUNTS, request->reaches, count * sizeof(int32_t)));
  const subtract_parameters p = {shape_of(&request->psf), request->list.count, count,
                                 request->polarizations, request->beyond};
  return LAUNCH(cleaner->device, subtract_components, p.count, planes, p, request->list.points,
                request->list.values, request->psf.buffer, cleaner->scratch[POINTS],
                cleaner->scratch[FLUXES], cleaner->scratch[COUNTS]);
}

static skw_status stamp(skw_cleaner *cleaner, const skw_stamp_request *request) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  const size_t area = (size_t)request->shape.width * request->shape.height;
  if (area == 0)
    return SKW_OK;
  SKW_TRY(send(cleaner, POINTS, request->positions, request->count * sizeof(skw_point)));
  SKW_TRY(send(cleaner, FLUXES, request->fluxes, request->count * sizeof(float)));
  const size_t step = most_of(MOST_STAMPED / area, 1);
  for (size_t first = 0; first < request->count; first += step) {
    const stamp_parameters p = {shape_of(&request->image), shape_of(&request->shape), first,
                                least_of(step, request->count - first)};
    SKW_TRY(LAUNCH(cleaner->device, stamp_shapes, p.count * area, 1, p, request->shape.buffer,
                   cleaner->scratch[POINTS], cleaner->scratch[FLUXES], request->image.buffer));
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
    .iterate = iterate,
    .subtract = subtract,
    .stamp = stamp,
};
