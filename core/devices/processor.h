/* An open device with its backend's table, and helpers for its buffers. */
#ifndef SKW_DEVICES_PROCESSOR_H
#define SKW_DEVICES_PROCESSOR_H

#include "runtime/context.h"
#include "skyweft/backend.h"

typedef struct skw_processor {
  skw_context *context;
  skw_backend backend; /* a full-sized copy; groups that the plugin lacks are NULL */
  skw_device *device;
  uint32_t index;
  skw_device_info info;
  uint64_t memory_limit; /* 0 for a device that works in host memory */
  int numa_node;         /* -1 if it is near none in particular */
  char label[64];        /* such as "cuda:0" or "cpu" */
} skw_processor;

/* The device on which images live, and on which the fft and clean groups run: both are there. It is
 * the CPU if the chosen backend lacks either. The first call chooses and opens the devices, and
 * logs the choice; a call from another thread waits for that. Gridding and prediction go through
 * devices/transform.h instead. */
skw_status skw_primary(skw_context *context, const skw_processor **primary);

/* Call before skw_primary. Images of this size stay on the CPU if a device has too little room. */
void skw_expect_images(skw_context *context, uint32_t width, uint32_t height);

/* Likewise. These are the sums over all the passes to come. `auto` starts no GPU's driver for less
 * work than the CPU does in that time. */
void skw_expect_work(skw_context *context, double samples, double pixels);

/* The devices that grid, as "cpu" or "cuda:0, cpu", for reports. Empty before skw_primary. */
const char *skw_device_summary(const skw_context *context);

/* Whether the CPU alone holds the images and grids. */
bool skw_grids_on_host(const skw_processor *primary);

#define SKW_DEVICE_OFFERS(group, slot)                                                             \
  ((group)->struct_size > offsetof(skw_device_group, slot) && (group)->slot)

static inline bool skw_gridder_offers(const skw_gridder_group *group, uint64_t feature) {
  return group->struct_size > offsetof(skw_gridder_group, features) && group->features &&
         (group->features() & feature) != 0;
}

/* Loads a plugin and checks its table. */
skw_status skw_backend_load(const char *name, skw_backend *backend);
/* Fills in all but `device`. Whatever is wrong with it goes into info.problem. */
void skw_processor_describe(skw_context *context, const char *name, const skw_backend *backend,
                            uint32_t index, skw_processor *processor);
skw_status skw_processor_open(skw_processor *processor);
void skw_processor_close(skw_processor *processor);

/* Contents are undefined. */
skw_status skw_buffer_create(const skw_processor *processor, size_t bytes, skw_buffer **buffer);
/* A NULL buffer is fine. */
void skw_buffer_release(const skw_processor *processor, skw_buffer *buffer);
skw_status skw_buffer_upload(const skw_processor *processor, skw_buffer *to, const void *from,
                             size_t bytes);
skw_status skw_buffer_download(const skw_processor *processor, void *to, const skw_buffer *from,
                               size_t bytes);
skw_status skw_buffer_copy(const skw_processor *processor, skw_buffer *to, const skw_buffer *from,
                           size_t bytes);
skw_status skw_buffer_zero(const skw_processor *processor, skw_buffer *buffer, size_t bytes);

/* Host memory as a device sees it. Where the device can, the buffer is that very memory, and
 * pushing and fetching cost nothing. The host memory must outlive the mirror. */
typedef struct skw_mirror {
  const skw_processor *processor;
  skw_buffer *buffer;
  void *host;
  size_t bytes;
  bool shared; /* the buffer is the host memory */
} skw_mirror;

/* For the device to read: the buffer starts with the host's contents. */
skw_status skw_mirror_input(const skw_processor *processor, const void *host, size_t bytes,
                            skw_mirror *mirror);
/* For the device to write: the buffer's contents are undefined. */
skw_status skw_mirror_output(const skw_processor *processor, void *host, size_t bytes,
                             skw_mirror *mirror);
skw_status skw_mirror_push(const skw_mirror *mirror);  /* host to device */
skw_status skw_mirror_fetch(const skw_mirror *mirror); /* device to host */
/* Copies nothing. A zeroed, failed or closed mirror is fine. */
void skw_mirror_close(skw_mirror *mirror);

/* Where a buffer is in host memory, or NULL if its device does not tell. */
static inline void *skw_buffer_on_host(const skw_processor *processor, const skw_buffer *buffer) {
  const skw_device_group *group = processor->backend.device;
  return SKW_DEVICE_OFFERS(group, host_memory) ? group->host_memory(processor->device, buffer)
                                               : NULL;
}

#endif
