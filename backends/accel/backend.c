/* The backend's table, and the opening and closing of a device. */
#include <inttypes.h>
#include <stdlib.h>

#include "accel.h"

skw_status accel_check_features(const skw_services *services, uint64_t required) {
  if (required == 0)
    return SKW_OK;
  return services->fail(SKW_ERROR_UNSUPPORTED, "the %s backend lacks features 0x%llx", driver_name,
                        (unsigned long long)required);
}

static void close_device(skw_device *device) {
  if (!device)
    return;
  const skw_services *services = device->services;
  if (device->peak > 0)
    services->log(services, SKW_LOG_VERBOSE,
                  "%s: %" PRIu64 " launches, %" PRIu64 " round trips, %" PRIu64
                  " bytes uploaded, %" PRIu64 " downloaded, at most %" PRIu64 " held",
                  driver_name, device->launches, device->round_trips, device->uploaded,
                  device->downloaded, device->peak);
  accel_destroy_ffts(device);
  accel_empty_pool(device);
  if (device->driver)
    driver_close(device->driver);
  services->release(device);
}

static skw_status check_usable(const skw_services *services, uint32_t index,
                               skw_device_info *info) {
  uint32_t count = 0;
  SKW_TRY(driver_count(services, &count));
  if (index >= count)
    return services->fail(SKW_ERROR_ARGUMENT, "there is no %s device %u: the last is %u",
                          driver_name, index, count - 1);
  SKW_TRY(driver_describe(services, index, info));
  if (info->problem[0])
    return services->fail(SKW_ERROR_DEVICE, "%s: %s", info->name, info->problem);
  return SKW_OK;
}

static skw_status open_device(const skw_services *services, const skw_device_request *request,
                              skw_device **opened) {
  SKW_TRY(accel_check_features(services, request->required));
  skw_device_info info = {.struct_size = sizeof info};
  SKW_TRY(check_usable(services, request->index, &info));
  skw_device *device = services->allocate(1, sizeof *device);
  if (!device)
    return SKW_ERROR_MEMORY;
  *device = (skw_device){
      .services = services, .epoch = 1, .times_kernels = getenv("SKYWEFT_TIME_KERNELS") != NULL};
  device->traits.stage_count = (int)least_of(2 * (size_t)services->threads, DRIVER_MAX_STAGES);
  const skw_status status =
      SPAN(services, "open driver",
           driver_open(services, request->index, &device->driver, &device->traits));
  if (status != SKW_OK) {
    close_device(device);
    return status;
  }
  const uint64_t left = driver_free_bytes(device->driver);
  device->limit = left ? left : info.memory_bytes;
  if (request->memory_limit)
    device->limit = least_of(device->limit, request->memory_limit);
  *opened = device;
  return SKW_OK;
}

static skw_status allocate_buffer(skw_device *device, size_t bytes, skw_buffer **buffer) {
  return accel_allocate(device, bytes, SPILLS_IF_REFUSED, buffer);
}

static uint64_t free_bytes(skw_device *device) {
  return driver_free_bytes(device->driver);
}

static const skw_device_group device_group = {
    .struct_size = sizeof(skw_device_group),
    .count = driver_count,
    .describe = driver_describe,
    .open = open_device,
    .close = close_device,
    .allocate = allocate_buffer,
    .release = accel_release,
    .upload = accel_upload,
    .download = accel_download,
    .copy = accel_copy,
    .zero = accel_zero,
    .wait = accel_wait,
    .free_bytes = free_bytes,
};

SKW_EXPORT const skw_backend skyweft_backend = {
    .abi = SKW_BACKEND_ABI,
    .struct_size = sizeof(skw_backend),
    .name = driver_name,
    .description = driver_description,
    .device = &device_group,
    .gridder = &accel_gridder_group,
    .predict = &accel_predict_group,
    .fft = &accel_fft_group,
    .clean = &accel_clean_group,
    .factor = &accel_factor_group,
};
