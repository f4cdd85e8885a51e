/* The clean group's plan, and the operations that are compiled for each instruction set. */
#ifndef SKW_CPU_CLEANER_H
#define SKW_CPU_CLEANER_H

#include "cpu.h"
#include "skyweft/simd.h"

struct skw_cleaner {
  const skw_services *services;
  void *scratch;
  size_t scratch_bytes;
};

/* Valid until the next call. NULL comes with the last error set. */
void *cpu_clean_scratch(skw_cleaner *cleaner, size_t bytes);

static inline int cpu_least(int a, int b) {
  return a < b ? a : b;
}

static inline int cpu_greatest(int a, int b) {
  return a > b ? a : b;
}

/* Along one axis of a raster: the sample nearest to a position, which may be outside the raster. */
static inline int cpu_nearest_sample(int position, uint32_t side, uint32_t shift) {
  return (int)(side / 2) + ((position + ((1 << shift) >> 1)) >> shift);
}

static inline int cpu_sample_position(int sample, uint32_t side, uint32_t shift) {
  return (sample - (int)(side / 2)) * (1 << shift);
}

static inline float cpu_nearest_value(const skw_raster *raster, skw_point point) {
  const uint32_t i = cpu_nearest_sample(point.x, raster->width, raster->shift);
  const uint32_t j = cpu_nearest_sample(point.y, raster->height, raster->shift);
  const float *samples = cpu_data(raster->buffer);
  return i < raster->width && j < raster->height ? samples[(size_t)j * raster->width + i] : 0;
}

typedef skw_status cpu_filter_call(skw_cleaner *cleaner, const skw_filter_request *request);
typedef skw_status cpu_mix_call(skw_cleaner *cleaner, const skw_mix_request *request);
typedef skw_status cpu_medians_call(skw_cleaner *cleaner, const skw_search *search, float *median,
                                    float *deviation);
typedef skw_status cpu_maxima_call(skw_cleaner *cleaner, const skw_search *search, float *maxima);
typedef skw_status cpu_select_call(skw_cleaner *cleaner, const skw_search *search, float limit,
                                   size_t capacity, skw_point *points, size_t *count);
typedef skw_status cpu_iterate_call(skw_cleaner *cleaner, const skw_minor_request *request,
                                    skw_minor_result *result);
typedef skw_status cpu_subtract_call(skw_cleaner *cleaner, const skw_subtract_request *request);
typedef skw_status cpu_stamp_call(skw_cleaner *cleaner, const skw_stamp_request *request);

SKW_DECLARE_VARIANTS(cpu_filter_call, cpu_filter);
SKW_DECLARE_VARIANTS(cpu_mix_call, cpu_mix);
SKW_DECLARE_VARIANTS(cpu_medians_call, cpu_medians);
SKW_DECLARE_VARIANTS(cpu_maxima_call, cpu_maxima);
SKW_DECLARE_VARIANTS(cpu_select_call, cpu_select);
SKW_DECLARE_VARIANTS(cpu_iterate_call, cpu_iterate);
SKW_DECLARE_VARIANTS(cpu_subtract_call, cpu_subtract);
SKW_DECLARE_VARIANTS(cpu_stamp_call, cpu_stamp);

#endif
