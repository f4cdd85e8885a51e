/* The fft group, and the cache of the library's plans that the gridder shares. */
#include <string.h>

#include "accel.h"

struct skw_fft {
  skw_device *device;
  fft_shape shape;
};

struct skw_convolution {
  skw_device *device;
  fft_shape shape;
  padding_parameters image;
  skw_buffer *spectrum; /* the kernel's, with the inverse transform's factor */
};

static void destroy_plan(skw_device *device, accel_fft_plan *plan) {
  if (plan->fft)
    driver_fft_destroy(device->driver, plan->fft);
  *plan = (accel_fft_plan){0};
}

void accel_destroy_ffts(skw_device *device) {
  for (size_t p = 0; p < ACCEL_FFT_PLANS; p++)
    destroy_plan(device, &device->plans[p]);
  accel_release(device, device->fft_work);
  device->fft_work = NULL;
}

/* Leaves the plan at the front of the cache. */
skw_status accel_prepare_fft(skw_device *device, fft_shape shape) {
  accel_fft_plan *plans = device->plans;
  size_t place = 0;
  while (place < ACCEL_FFT_PLANS && memcmp(&plans[place].shape, &shape, sizeof shape) != 0)
    place++;
  if (place == ACCEL_FFT_PLANS) {
    accel_fft_plan *oldest = &plans[--place];
    destroy_plan(device, oldest);
    const skw_status status =
        SPAN(device->services, "plan FFT",
             driver_fft_create(device->driver, shape, &oldest->fft, &oldest->work_bytes));
    if (status != SKW_OK) {
      destroy_plan(device, oldest);
      return status;
    }
    oldest->shape = shape;
  }
  const accel_fft_plan plan = plans[place];
  memmove(plans + 1, plans, place * sizeof plan);
  plans[0] = plan;
  return accel_reserve(device, plan.work_bytes, shape.batch == 1 ? MAY_SPILL : ON_DEVICE,
                       &device->fft_work);
}

skw_status accel_transform(skw_device *device, fft_shape shape, skw_buffer *data, int sign) {
  SKW_TRY(accel_prepare_fft(device, shape));
  SKW_TRY(accel_begin_launch(device, shape.height > 1 ? "FFT of planes" : "FFT of lines"));
  return accel_end_launch(device, driver_fft_run(device->driver, device->plans[0].fft,
                                                 accel_use(device, data),
                                                 accel_use(device, device->fft_work), sign));
}

static size_t bytes_of(fft_shape shape) {
  return (size_t)shape.width * shape.height * shape.batch * sizeof(skw_complex);
}

static skw_status create_fft(skw_device *device, const skw_fft_request *request, skw_fft **fft) {
  const skw_services *services = device->services;
  SKW_TRY(accel_check_features(services, request->required));
  fft_shape shape = {request->width, request->height, request->batch};
  if (bytes_of(shape) == 0)
    return services->fail(SKW_ERROR_ARGUMENT, "an FFT needs a width, a height and a batch");
  if (shape.width == 1)
    shape = (fft_shape){shape.height, 1, shape.batch};
  if (shape.width > 1)
    SKW_TRY(accel_prepare_fft(device, shape));
  *fft = services->allocate(1, sizeof **fft);
  if (!*fft)
    return SKW_ERROR_MEMORY;
  **fft = (skw_fft){device, shape};
  return SKW_OK;
}

static void destroy_fft(skw_fft *fft) {
  if (fft)
    fft->device->services->release(fft);
}

static skw_status transform(skw_fft *fft, skw_buffer *data, int sign) {
  SKW_TRY(accel_check_size(fft->device, data, bytes_of(fft->shape)));
  return fft->shape.width > 1 ? accel_transform(fft->device, fft->shape, data, sign) : SKW_OK;
}

static void destroy_convolution(skw_convolution *convolution) {
  if (!convolution)
    return;
  skw_device *device = convolution->device;
  accel_release(device, convolution->spectrum);
  /* The library's scratch may be as large as the padded image; a later transform remakes it. */
  accel_release(device, device->fft_work);
  device->fft_work = NULL;
  device->services->release(convolution);
}

static skw_status transform_padded(skw_convolution *convolution, padding_parameters p,
                                   const skw_buffer *image, skw_buffer **padded) {
  skw_device *device = convolution->device;
  SKW_TRY(accel_check_size(device, image, (size_t)p.width * p.height * sizeof(float)));
  SKW_TRY(accel_allocate(device, bytes_of(convolution->shape), MAY_SPILL, padded));
  SKW_TRY(LAUNCH(device, pad_image, p.padded_width, p.padded_height, p, image, *padded));
  return accel_transform(device, convolution->shape, *padded, -1);
}

static skw_status create_convolution(skw_device *device, const skw_convolution_request *request,
                                     skw_convolution **created) {
  SKW_TRY(accel_check_features(device->services, request->required));
  if (!request->width || !request->height || !request->kernel_width || !request->kernel_height)
    return device->services->fail(SKW_ERROR_ARGUMENT, "a convolution's sides cannot be zero");
  skw_convolution *convolution = device->services->allocate(1, sizeof *convolution);
  if (!convolution)
    return SKW_ERROR_MEMORY;
  /* No two pixels are further apart than the image is wide, however large the kernel. */
  const uint32_t right = least_of(request->kernel_width / 2, request->width - 1);
  const uint32_t top = least_of(request->kernel_height / 2, request->height - 1);
  const uint32_t width = skw_fft_size(request->width + right);
  const uint32_t height = skw_fft_size(request->height + top);
  *convolution = (skw_convolution){
      .device = device,
      .shape = {width, height, 1},
      .image = {request->width, request->height, width, height, .right = (int)width,
                .top = (int)height, .scale = 1},
  };
  const padding_parameters kernel = {request->kernel_width,
                                     request->kernel_height,
                                     width,
                                     height,
                                     .centre_x = (int)request->kernel_width / 2,
                                     .centre_y = (int)request->kernel_height / 2,
                                     .right = (int)right,
                                     .top = (int)top,
                                     .scale = (float)(1 / ((double)width * height))};
  const skw_status status =
      transform_padded(convolution, kernel, request->kernel, &convolution->spectrum);
  if (status == SKW_OK)
    *created = convolution;
  else
    destroy_convolution(convolution);
  return status;
}

static skw_status add_product(skw_convolution *convolution, skw_buffer *sum, skw_buffer *padded,
                              float scale) {
  skw_device *device = convolution->device;
  padding_parameters p = convolution->image;
  p.scale = scale;
  SKW_TRY(accel_check_size(device, sum, (size_t)p.width * p.height * sizeof(float)));
  SKW_TRY(LAUNCH(device, multiply_spectra, p.padded_width, p.padded_height, p,
                 convolution->spectrum, padded));
  SKW_TRY(accel_transform(device, convolution->shape, padded, 1));
  return LAUNCH(device, add_padded, p.width, p.height, p, padded, sum);
}

static skw_status convolve(skw_convolution *convolution, skw_buffer *sum, const skw_buffer *image,
                           float scale) {
  skw_buffer *padded = NULL;
  skw_status status = transform_padded(convolution, convolution->image, image, &padded);
  if (status == SKW_OK)
    status = add_product(convolution, sum, padded, scale);
  accel_release(convolution->device, padded);
  return status;
}

const skw_fft_group accel_fft_group = {
    .struct_size = sizeof(skw_fft_group),
    .create = create_fft,
    .destroy = destroy_fft,
    .transform = transform,
    .create_convolution = create_convolution,
    .destroy_convolution = destroy_convolution,
    .convolve = convolve,
};
