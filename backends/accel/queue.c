/* Work for the device's queue: copies and kernels. */
#include "accel.h"

#define KERNEL_SHAPE(name, width, height) {#name, {width, height}},
const kernel_shape accel_kernels[KERNEL_COUNT] = {PORTABLE_KERNELS(KERNEL_SHAPE)
                                                      CPU_KERNELS(KERNEL_SHAPE)};

skw_status accel_check_size(const skw_device *device, const skw_buffer *buffer, size_t bytes) {
  if (!buffer || bytes <= buffer->bytes)
    return SKW_OK;
  return device->services->fail(SKW_ERROR_ARGUMENT, "a buffer of %zu bytes cannot hold %zu",
                                buffer->bytes, bytes);
}

driver_memory *accel_use(const skw_device *device, const skw_buffer *buffer) {
  if (!buffer)
    return NULL;
  ((skw_buffer *)buffer)->last_use = device->epoch; /* `const` is about the contents */
  return buffer->memory;
}

void accel_note_round_trip(skw_device *device) {
  const skw_services *services = device->services;
  device->epoch++;
  services->count(services, "round trips", (double)++device->round_trips);
  services->count(services, "launches", (double)device->launches);
  services->count(services, "bytes uploaded", (double)device->uploaded);
  services->count(services, "bytes downloaded", (double)device->downloaded);
}

skw_status accel_copy(skw_device *device, skw_buffer *to, const skw_buffer *from, size_t bytes) {
  SKW_TRY(accel_check_size(device, to, bytes));
  SKW_TRY(accel_check_size(device, from, bytes));
  if (bytes == 0 || to == from)
    return SKW_OK;
  return driver_copy(device->driver, accel_use(device, to), accel_use(device, from), bytes);
}

skw_status accel_zero(skw_device *device, skw_buffer *buffer, size_t bytes) {
  static const char zeros[16];
  SKW_TRY(accel_check_size(device, buffer, bytes));
  const count_parameters p = {(unsigned)(bytes / sizeof zeros)};
  const size_t whole = p.count * sizeof zeros;
  if (bytes - whole >= sizeof zeros)
    return device->services->fail(SKW_ERROR_UNSUPPORTED, "a buffer of 64 GiB is too large to zero");
  SKW_TRY(LAUNCH(device, zero_words, p.count, 1, p, buffer));
  return accel_upload(device, buffer, whole, zeros, bytes - whole);
}

skw_status accel_wait(skw_device *device) {
  SKW_TRY(driver_wait(device->driver));
  accel_note_round_trip(device);
  return SKW_OK;
}

skw_status accel_begin_launch(skw_device *device, const char *name) {
  device->launches++;
  if (!device->times_kernels)
    return SKW_OK;
  SKW_TRY(driver_wait(device->driver));
  device->services->span_begin(device->services, name);
  return SKW_OK;
}

skw_status accel_end_launch(skw_device *device, skw_status status) {
  if (!device->times_kernels)
    return status;
  return end_span(device->services, status == SKW_OK ? driver_wait(device->driver) : status);
}

skw_status accel_launch(skw_device *device, kernel_id kernel, size_t width, size_t height,
                        const skw_buffer *const *buffers, size_t buffer_count,
                        const void *parameters, size_t parameter_bytes) {
  if (width == 0 || height == 0)
    return SKW_OK;
  const uint32_t *group = accel_kernels[kernel].group;
  driver_launch_request request = {
      .kernel = kernel,
      .groups = {pieces_of(width, group[0]), pieces_of(height, group[1])},
      .buffer_count = buffer_count,
      .parameters = parameters,
      .parameter_bytes = parameter_bytes,
  };
  for (size_t b = 0; b < buffer_count; b++)
    request.buffers[b] = accel_use(device, buffers[b]);
  SKW_TRY(accel_begin_launch(device, accel_kernels[kernel].name));
  return accel_end_launch(device, driver_launch(device->driver, &request));
}
