/* The device group: the host itself, whose buffers are ordinary memory. */
#include <stdio.h>
#include <string.h>

#include "cpu.h"

enum { BYTES_PER_PIECE = 2 << 20, PAGE = 4096, HUGE_PAGE = 2 << 20 };

skw_status cpu_check_features(const skw_services *services, uint64_t required) {
  if (required == 0)
    return SKW_OK;
  return services->fail(SKW_ERROR_UNSUPPORTED, "the cpu backend lacks features 0x%llx",
                        (unsigned long long)required);
}

static skw_status count_devices(const skw_services *services, uint32_t *count) {
  (void)services;
  *count = 1;
  return SKW_OK;
}

static skw_status describe_device(const skw_services *services, uint32_t index,
                                  skw_device_info *info) {
  static const char *const vectors[] = {"portable", "AVX2", "AVX-512"};
  (void)index;
  info->kind = SKW_DEVICE_CPU;
  (void)snprintf(info->name, sizeof info->name, "%d thread%s, %s", services->threads,
                 services->threads == 1 ? "" : "s", vectors[services->isa]);
  return SKW_OK;
}

static skw_status open_device(const skw_services *services, const skw_device_request *request,
                              skw_device **device) {
  SKW_TRY(cpu_check_features(services, request->required));
  if (request->index != 0)
    return services->fail(SKW_ERROR_ARGUMENT, "the cpu backend has only device 0");
  *device = services->allocate(1, sizeof **device);
  if (!*device)
    return SKW_ERROR_MEMORY;
  **device = (skw_device){.services = services};
  return SKW_OK;
}

static void close_device(skw_device *device) {
  if (device)
    device->services->release(device);
}

static skw_status wrap_buffer(skw_device *device, void *host, size_t bytes, skw_buffer **buffer) {
  (void)bytes;
  *buffer = device->services->allocate(1, sizeof **buffer);
  if (!*buffer)
    return SKW_ERROR_MEMORY;
  **buffer = (skw_buffer){.data = host};
  return SKW_OK;
}

static skw_status allocate_buffer(skw_device *device, size_t bytes, skw_buffer **buffer) {
  void *data = device->services->allocate(bytes, 1);
  if (!data || wrap_buffer(device, data, bytes, buffer) != SKW_OK) {
    device->services->release(data);
    return SKW_ERROR_MEMORY;
  }
  (*buffer)->owned = true;
  return SKW_OK;
}

static void release_buffer(skw_device *device, skw_buffer *buffer) {
  if (buffer && buffer->owned)
    device->services->release(buffer->data);
  device->services->release(buffer);
}

/* Pages that are zero already are not written, so that those of a sparse model stay unmapped.
 * But a huge page that is read before it is written would come as small ones. */
static void clear(char *to, size_t bytes) {
  static const char zeros[PAGE];
  for (size_t length = 0; bytes > 0; to += length, bytes -= length) {
    length = PAGE - (uintptr_t)to % PAGE;
    length = length < bytes ? length : bytes;
    if ((uintptr_t)to % HUGE_PAGE == 0 || memcmp(to, zeros, length) != 0)
      memset(to, 0, length);
  }
}

/* Copies, or zeroes if `from` is NULL. All the threads take part, to spread the first touch. */
static skw_status fill(const skw_device *device, char *to, const char *from, size_t bytes) {
  if (to == from)
    return SKW_OK;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(device->services->threads) if (bytes > BYTES_PER_PIECE)
  for (size_t start = 0; start < bytes; start += BYTES_PER_PIECE) {
    const size_t length = bytes - start < BYTES_PER_PIECE ? bytes - start : BYTES_PER_PIECE;
    if (from)
      memcpy(to + start, from + start, length);
    else
      clear(to + start, length);
  }
  return SKW_OK;
}

static skw_status upload(skw_device *device, skw_buffer *to, size_t offset, const void *from,
                         size_t bytes) {
  return fill(device, (char *)to->data + offset, from, bytes);
}

static skw_status download(skw_device *device, void *to, const skw_buffer *from, size_t offset,
                           size_t bytes) {
  return fill(device, to, (const char *)from->data + offset, bytes);
}

static skw_status copy(skw_device *device, skw_buffer *to, const skw_buffer *from, size_t bytes) {
  return fill(device, to->data, from->data, bytes);
}

static skw_status zero(skw_device *device, skw_buffer *buffer, size_t bytes) {
  return fill(device, buffer->data, NULL, bytes);
}

static skw_status wait_for_device(skw_device *device) {
  (void)device;
  return SKW_OK;
}

static void *host_memory(skw_device *device, const skw_buffer *buffer) {
  (void)device;
  return buffer->data;
}

const skw_device_group cpu_device_group = {
    .struct_size = sizeof(skw_device_group),
    .count = count_devices,
    .describe = describe_device,
    .open = open_device,
    .close = close_device,
    .allocate = allocate_buffer,
    .wrap = wrap_buffer,
    .release = release_buffer,
    .upload = upload,
    .download = download,
    .copy = copy,
    .zero = zero,
    .wait = wait_for_device,
    .host_memory = host_memory,
};
