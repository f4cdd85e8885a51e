/* What a GPU interface must provide. Each plugin links accel/ with one definition of these.
 *
 * Launches, copies and transforms go into one ordered queue and return at once. A failing call
 * returns services->fail(...), with SKW_ERROR_MEMORY if the device or the host is full. */
#ifndef SKW_ACCEL_DRIVER_H
#define SKW_ACCEL_DRIVER_H

#include <stdbool.h>

#include "kernel_list.h"
#include "skyweft/backend.h"

#define KERNEL_ID(name, width, height) KERNEL_##name,
typedef enum kernel_id {
  PORTABLE_KERNELS(KERNEL_ID) CPU_KERNELS(KERNEL_ID) KERNEL_COUNT,
  SHARED_KERNELS_START = KERNEL_zero_words,
  PORTABLE_KERNEL_COUNT = KERNEL_spread_bricks
} kernel_id;
#undef KERNEL_ID

typedef struct kernel_shape {
  const char *name;
  uint32_t group[2];
} kernel_shape;

extern const kernel_shape accel_kernels[KERNEL_COUNT];

/* For skw_device_info: enough queues to hide the host's part of each small plane. */
enum { DRIVER_OPENINGS = 8 };
enum { DRIVER_MAX_BUFFERS = 9, DRIVER_MAX_STAGES = 16, DRIVER_STAGE_BYTES = 1 << 20 };

typedef struct driver driver;
typedef struct driver_memory driver_memory; /* NULL reaches a kernel as a null pointer */
typedef struct driver_fft driver_fft;

typedef struct driver_traits {
  bool is_cpu; /* use the kernels and the batch sizes that suit one */
  /* The caller sets the count. The driver pins host memory for them, end to end, and every transfer
   * goes through it. */
  int stage_count;
  char *stages;
} driver_traits;

typedef struct driver_launch_request {
  kernel_id kernel;
  size_t groups[2];
  driver_memory *buffers[DRIVER_MAX_BUFFERS];
  size_t buffer_count;
  const void *parameters;
  size_t parameter_bytes;
} driver_launch_request;

/* Packed complex arrays, as in skw_fft_request. The width is above 1. */
typedef struct fft_shape {
  uint32_t width, height, batch;
} fft_shape;

static inline skw_status end_span(const skw_services *services, skw_status status) {
  services->span_end(services);
  return status;
}

/* Evaluates a call that returns a status, inside a timer. */
#define SPAN(services, name, call)                                                                 \
  ((services)->span_begin(services, name), end_span(services, call))

extern const char driver_name[], driver_description[];

skw_status driver_count(const skw_services *services, uint32_t *count);
skw_status driver_describe(const skw_services *services, uint32_t index, skw_device_info *info);
/* If it fails after setting `opened`, the caller still closes that. */
skw_status driver_open(const skw_services *services, uint32_t index, driver **opened,
                       driver_traits *traits);
void driver_close(driver *self);

/* 0 if the interface cannot tell. */
uint64_t driver_free_bytes(driver *self);
/* With `on_host`, host memory that kernels reach across the bus. */
skw_status driver_allocate(driver *self, size_t bytes, bool on_host, driver_memory **allocated);
/* Queued work may still be using it. */
void driver_free(driver *self, driver_memory *memory);

/* Starts a transfer between a stage and the device. A write that is `early` goes in a second queue,
 * ahead of the work already queued; later work still waits for it. Threads may make these three
 * calls at once, on different stages. */
skw_status driver_write(driver *self, int stage, driver_memory *to, size_t offset, size_t bytes,
                        bool early);
skw_status driver_read(driver *self, int stage, driver_memory *from, size_t offset, size_t bytes);
/* Returns when the stage's last transfer, if any, has finished. */
skw_status driver_wait_for_stage(driver *self, int stage);

skw_status driver_copy(driver *self, driver_memory *to, driver_memory *from, size_t bytes);
skw_status driver_launch(driver *self, const driver_launch_request *request);
skw_status driver_wait(driver *self);

/* If it fails after setting `created`, the caller still destroys that. */
skw_status driver_fft_create(driver *self, fft_shape shape, driver_fft **created,
                             size_t *work_bytes);
void driver_fft_destroy(driver *self, driver_fft *fft);
/* In place and not normalised. */
skw_status driver_fft_run(driver *self, driver_fft *fft, driver_memory *data, driver_memory *work,
                          int sign);

#endif
