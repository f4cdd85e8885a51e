/* The host side of the GPU backends: a device, its buffers, and how kernels are started. */
#ifndef SKW_ACCEL_H
#define SKW_ACCEL_H

#include "../../kernels_cl/parameters.h"
#include "driver.h"

struct skw_buffer {
  driver_memory *memory;
  size_t bytes;    /* asked for */
  size_t capacity; /* held */
  bool on_host;
  uint64_t last_use; /* the device's epoch when work on it was last queued */
  skw_buffer *next;  /* in the pool */
};

typedef enum accel_placement {
  ON_DEVICE,         /* or SKW_ERROR_MEMORY, so that the core tries a smaller batch */
  SPILLS_IF_REFUSED, /* for the core's buffers, when another program has taken memory since */
  MAY_SPILL /* for image-sized scratch that the core cannot shrink: it falls back to the host */
} accel_placement;

/* Scratch that all of a device's gridders share, as only one of them runs at a time. */
typedef enum accel_workspace {
  WORK_SORTED,   /* the samples' values, in the tiling's order */
  WORK_BATCH,    /* a batch of planes, or of lines */
  WORK_SUBGRIDS, /* a batch of collapsed towers */
  WORK_GRID,
  WORK_COUNT
} accel_workspace;

enum { ACCEL_FFT_PLANS = 96 };

typedef struct accel_fft_plan {
  fft_shape shape;
  driver_fft *fft;
  size_t work_bytes;
} accel_fft_plan;

struct skw_device {
  const skw_services *services;
  driver *driver;
  driver_traits traits;

  uint64_t limit, held, peak; /* bytes of device memory, the pool's included */
  skw_buffer *pool;           /* released buffers, the latest first */
  bool has_spilled;

  uint64_t epoch; /* goes up whenever the queue is known to be empty */
  int next_stage;
  uint64_t launches, round_trips, uploaded, downloaded;
  bool times_kernels; /* each has a span, and so is waited for */

  accel_fft_plan plans[ACCEL_FFT_PLANS]; /* the latest used first */
  skw_buffer *fft_work;
  skw_buffer *work[WORK_COUNT];
  size_t gridders;
};

static inline size_t least_of(size_t a, size_t b) {
  return a < b ? a : b;
}

static inline size_t most_of(size_t a, size_t b) {
  return a > b ? a : b;
}

static inline size_t pieces_of(size_t count, size_t piece) {
  return (count + piece - 1) / piece;
}

static inline wide widen(double value) {
  /* `volatile` keeps an optimiser from dropping the rounding, and with it the low part. */
  const volatile float hi = (float)value;
  return (wide){hi, (float)(value - hi)};
}

/* Refuses any bit: callers take off those that they know. */
skw_status accel_check_features(const skw_services *services, uint64_t required);

/* memory.c */
skw_status accel_allocate(skw_device *device, size_t bytes, accel_placement placement,
                          skw_buffer **allocated);
void accel_release(skw_device *device, skw_buffer *buffer);
/* Makes `buffer`, which may be NULL, hold at least `bytes`. Its contents may be lost. */
skw_status accel_reserve(skw_device *device, size_t bytes, accel_placement placement,
                         skw_buffer **buffer);
void accel_empty_pool(skw_device *device);

/* transfers.c */
skw_status accel_upload(skw_device *device, skw_buffer *to, size_t offset, const void *from,
                        size_t bytes);
skw_status accel_download(skw_device *device, void *to, const skw_buffer *from, size_t offset,
                          size_t bytes);
/* Reserves `buffer`, then uploads to it. */
skw_status accel_send(skw_device *device, const void *from, size_t bytes, skw_buffer **buffer);

/* queue.c */
skw_status accel_copy(skw_device *device, skw_buffer *to, const skw_buffer *from, size_t bytes);
skw_status accel_zero(skw_device *device, skw_buffer *buffer, size_t bytes);
skw_status accel_wait(skw_device *device);
/* After a wait that has left the queue empty. */
void accel_note_round_trip(skw_device *device);
/* Stand on either side of a launch, of one of our kernels or of a transform. */
skw_status accel_begin_launch(skw_device *device, const char *name);
skw_status accel_end_launch(skw_device *device, skw_status status);
/* Fails unless `buffer` is NULL or holds `bytes`: a kernel must never run off its end. */
skw_status accel_check_size(const skw_device *device, const skw_buffer *buffer, size_t bytes);
/* The memory of a buffer on which work is about to be queued. */
driver_memory *accel_use(const skw_device *device, const skw_buffer *buffer);
skw_status accel_launch(skw_device *device, kernel_id kernel, size_t width, size_t height,
                        const skw_buffer *const *buffers, size_t buffer_count,
                        const void *parameters, size_t parameter_bytes);

/* Starts at least width x height work-items, in whole groups. The buffers come last here. */
#define LAUNCH(device, name, width, height, parameters, ...)                                       \
  accel_launch(device, KERNEL_##name, width, height, (const skw_buffer *[]){__VA_ARGS__},          \
               sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *), &(parameters),              \
               sizeof(parameters))

/* fft.c. Plans are made on first use and kept; preparing one also reserves its scratch. */
skw_status accel_prepare_fft(skw_device *device, fft_shape shape);
skw_status accel_transform(skw_device *device, fft_shape shape, skw_buffer *data, int sign);
void accel_destroy_ffts(skw_device *device);

skw_status accel_predict_components(skw_device *device, const skw_component_request *request);

extern const skw_gridder_group accel_gridder_group;
extern const skw_predict_group accel_predict_group;
extern const skw_factor_group accel_factor_group;
extern const skw_fft_group accel_fft_group;
extern const skw_clean_group accel_clean_group;

#endif
