/* The table of the clean group. */
#include "clean/cleaner.h"

#define VARIANT(name) SKW_PICK_VARIANT(cleaner->services->isa, name)

static skw_status create(skw_device *device, skw_cleaner **cleaner) {
  *cleaner = device->services->allocate(1, sizeof **cleaner);
  if (!*cleaner)
    return SKW_ERROR_MEMORY;
  **cleaner = (skw_cleaner){.services = device->services};
  return SKW_OK;
}

static void destroy(skw_cleaner *cleaner) {
  if (!cleaner)
    return;
  cleaner->services->release(cleaner->scratch);
  cleaner->services->release(cleaner);
}

void *cpu_clean_scratch(skw_cleaner *cleaner, size_t bytes) {
  if (!cleaner->scratch || bytes > cleaner->scratch_bytes) {
    cleaner->services->release(cleaner->scratch);
    cleaner->scratch = cleaner->services->allocate(bytes, 1);
    cleaner->scratch_bytes = bytes;
  }
  return cleaner->scratch;
}

static skw_status filter(skw_cleaner *cleaner, const skw_filter_request *request) {
  SKW_TRY(cpu_check_features(cleaner->services, request->required));
  return VARIANT(cpu_filter)(cleaner, request);
}

static skw_status mix(skw_cleaner *cleaner, const skw_mix_request *request) {
  SKW_TRY(cpu_check_features(cleaner->services, request->required));
  return VARIANT(cpu_mix)(cleaner, request);
}

static skw_status medians(skw_cleaner *cleaner, const skw_search *search, float *median,
                          float *deviation) {
  SKW_TRY(cpu_check_features(cleaner->services, search->required & ~SKW_FEATURE_SQUARED_JOINING));
  return VARIANT(cpu_medians)(cleaner, search, median, deviation);
}

static skw_status block_maxima(skw_cleaner *cleaner, const skw_search *search, float *maxima) {
  SKW_TRY(cpu_check_features(cleaner->services, search->required & ~SKW_FEATURE_SQUARED_JOINING));
  return VARIANT(cpu_maxima)(cleaner, search, maxima);
}

static skw_status select_points(skw_cleaner *cleaner, const skw_search *search, float limit,
                                size_t capacity, skw_point *points, size_t *count) {
  SKW_TRY(cpu_check_features(cleaner->services, search->required & ~SKW_FEATURE_SQUARED_JOINING));
  return VARIANT(cpu_select)(cleaner, search, limit, capacity, points, count);
}

static skw_status gather(skw_cleaner *cleaner, const skw_raster *from, const skw_buffer *points,
                         size_t count, skw_buffer *values, uint32_t stride, uint32_t offset) {
  const skw_point *point = cpu_data(points);
  float *value = cpu_data(values);
#pragma omp parallel for num_threads(cleaner->services->threads) if (count > 4096)
  for (size_t n = 0; n < count; n++)
    value[n * stride + offset] = cpu_nearest_value(from, point[n]);
  return SKW_OK;
}

static skw_status iterate(skw_cleaner *cleaner, const skw_minor_request *request,
                          skw_minor_result *result) {
  SKW_TRY(cpu_check_features(cleaner->services, request->required & ~SKW_FEATURE_SQUARED_JOINING));
  return VARIANT(cpu_iterate)(cleaner, request, result);
}

static skw_status subtract(skw_cleaner *cleaner, const skw_subtract_request *request) {
  SKW_TRY(cpu_check_features(cleaner->services, request->required));
  return VARIANT(cpu_subtract)(cleaner, request);
}

static skw_status stamp(skw_cleaner *cleaner, const skw_stamp_request *request) {
  SKW_TRY(cpu_check_features(cleaner->services, request->required));
  return VARIANT(cpu_stamp)(cleaner, request);
}

const skw_clean_group cpu_clean_group = {
    .struct_size = sizeof(skw_clean_group),
    .create = create,
    .destroy = destroy,
    .filter = filter,
    .medians = medians,
    .maxima = block_maxima,
    .select = select_points,
    .gather = gather,
    .iterate = iterate,
    .subtract = subtract,
    .stamp = stamp,
    .mix = mix,
};
