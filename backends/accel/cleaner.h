/* The clean group's plan, which clean.c, short_lists.c and rounds.c share. */
#ifndef SKW_ACCEL_CLEANER_H
#define SKW_ACCEL_CLEANER_H

#include "accel.h"

typedef enum scratch {
  GIVEN, /* a request's small arrays */
  RESULTS,
  RUNS,
  MEAN,
  SQUARES,
  ROUND_PLAN,
  ROUND_STATE,
  ROUND_POINTS,
  ROUND_NUMBERS,
  ROUND_PSFS,
  SCRATCH_COUNT
} scratch;

typedef struct accel_round {
  round_plan plan;
  round_parameters p;
  const skw_buffer *first_psf;
  uint32_t padding[MOST_LISTS]; /* the points added before each list */
  uint32_t turns;               /* of the next stretch */
} accel_round;

struct skw_cleaner {
  skw_device *device;
  skw_buffer *scratch[SCRATCH_COUNT];
  void *parcel;
  size_t parcel_bytes;
  accel_round round;
};

typedef struct host_array {
  const void *start;
  size_t bytes;
} host_array;

static inline raster shape_of(const skw_raster *r) {
  return (raster){(int)r->width, (int)r->height, (int)r->depth, (int)r->shift};
}

static inline skw_status reserve(skw_cleaner *cleaner, scratch which, size_t bytes) {
  return accel_reserve(cleaner->device, bytes, MAY_SPILL, &cleaner->scratch[which]);
}

static inline skw_status fetch(skw_cleaner *cleaner, scratch which, void *to, size_t bytes) {
  return accel_download(cleaner->device, to, cleaner->scratch[which], 0, bytes);
}

/* Host memory for one transfer, valid until the next. NULL comes with the last error set. */
void *accel_parcel(skw_cleaner *cleaner, size_t bytes);

/* Uploads some arrays end to end, in one transfer. */
skw_status accel_send_together(skw_cleaner *cleaner, scratch which, size_t count,
                               const host_array *arrays);
#define SEND(cleaner, which, ...)                                                                  \
  accel_send_together(cleaner, which, sizeof((host_array[]){__VA_ARGS__}) / sizeof(host_array),    \
                      (host_array[]){__VA_ARGS__})

/* short_lists.c */
skw_status accel_iterate(skw_cleaner *cleaner, const skw_minor_request *request,
                         skw_minor_result *result);
skw_status accel_subtract(skw_cleaner *cleaner, const skw_subtract_request *request);

/* rounds.c */
skw_status accel_begin_round(skw_cleaner *cleaner, const skw_round_request *request, int *accepted);
skw_status accel_run_stretch(skw_cleaner *cleaner, const skw_stretch_request *request,
                             skw_stretch_result *result);

#endif
