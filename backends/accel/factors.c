/* The factor group. */
#include "accel.h"

static skw_status check(const skw_device *device, const skw_factor_request *request, size_t bytes,
                        size_t factors) {
  SKW_TRY(accel_check_features(device->services, request->required));
  if (request->first + factors > UINT32_MAX)
    return device->services->fail(SKW_ERROR_MEMORY, "too many factors for the %s backend",
                                  driver_name);
  SKW_TRY(accel_check_size(device, request->factors, (request->first + factors) * sizeof(float)));
  SKW_TRY(accel_check_size(device, request->from, bytes));
  return accel_check_size(device, request->to, bytes);
}

static skw_status scale_image(skw_device *device, const skw_factor_request *request, uint32_t width,
                              uint32_t height, uint32_t stride) {
  const uint32_t columns = (width - 1) / stride + 4, rows = (height - 1) / stride + 4;
  SKW_TRY(check(device, request, (size_t)width * height * sizeof(float), (size_t)columns * rows));
  const factor_parameters p = {request->first, request->accumulate != 0, width, height, stride,
                               columns};
  return LAUNCH(device, scale_pixels, width, height, p, request->factors, request->from,
                request->to);
}

static skw_status scale_samples(skw_device *device, const skw_factor_request *request,
                                uint32_t count, const skw_buffer *places, uint32_t place_count) {
  SKW_TRY(check(device, request, count * sizeof(skw_complex), place_count));
  SKW_TRY(accel_check_size(device, places, count * sizeof(uint32_t)));
  const factor_parameters p = {request->first, request->accumulate != 0, .width = count};
  return LAUNCH(device, scale_values, count, 1, p, request->factors, places, request->from,
                request->to);
}

const skw_factor_group accel_factor_group = {.struct_size = sizeof(skw_factor_group),
                                             .scale_image = scale_image,
                                             .scale_samples = scale_samples};
