/* Transforms: VkFFT's, or else clFFT's. A plan is trusted only once it has given a right answer. */
#include <math.h>
#include <stdio.h>

#include "opencl.h"
#include "vkfft.h"

/* One of the two is set. clFFT's handles start at 1. */
struct driver_fft {
  vkfft *vkfft;
  size_t clfft;
};

static cl_int run(driver *self, const driver_fft *fft, cl_mem data, cl_mem work, int sign) {
  return fft->vkfft ? vkfft_run(fft->vkfft, self->queue, data, work, sign)
                    : opencl_clfft_run(self, fft->clfft, data, work, sign);
}

static void clear(driver *self, driver_fft *fft) {
  clFinish(self->queue);
  if (fft->vkfft)
    vkfft_destroy(fft->vkfft);
  if (fft->clfft)
    opencl_clfft_destroy(fft->clfft);
  *fft = (driver_fft){0};
}

static size_t bytes_of(fft_shape shape) {
  return sizeof(skw_complex) * shape.width * shape.height * shape.batch;
}

/* Transforms a 1 in the very last cell, and checks the last row. */
static cl_int try_sign(driver *self, const driver_fft *fft, fft_shape shape, cl_mem data,
                       cl_mem work, int sign) {
  static const skw_complex zero = {0, 0}, one = {1, 0};
  const size_t ones = bytes_of(shape) - sizeof one, row_bytes = shape.width * sizeof one;
  skw_complex *row = self->services->allocate(shape.width, sizeof *row);
  if (!row)
    return CL_OUT_OF_HOST_MEMORY;
  cl_int result =
      clEnqueueFillBuffer(self->queue, data, &zero, sizeof zero, 0, ones, 0, NULL, NULL);
  if (result == CL_SUCCESS)
    result =
        clEnqueueFillBuffer(self->queue, data, &one, sizeof one, ones, sizeof one, 0, NULL, NULL);
  if (result == CL_SUCCESS)
    result = run(self, fft, data, work, sign);
  if (result == CL_SUCCESS)
    result = clEnqueueReadBuffer(self->queue, data, CL_TRUE, bytes_of(shape) - row_bytes, row_bytes,
                                 row, 0, NULL, NULL);
  for (size_t x = 0; x < shape.width && result == CL_SUCCESS; x++) {
    const double phase = sign * 2 * M_PI * (1.0 / shape.height - (double)x / shape.width);
    if (!(hypot(row[x].re - cos(phase), row[x].im - sin(phase)) < 1e-5))
      result = OPENCL_WRONG_ANSWER;
  }
  self->services->release(row);
  return result;
}

/* Some faults show only in a launch: clFFT does not report a failed build. A plan is left untried
 * if there is no room, as the caller's own buffers may be on the host. */
static cl_int try_plan(driver *self, const driver_fft *fft, fft_shape shape, size_t work_bytes) {
  cl_mem data = NULL, work = NULL;
  cl_int result = opencl_create_buffer(self, CL_MEM_READ_WRITE, bytes_of(shape), &data);
  if (result == CL_SUCCESS && work_bytes)
    result = opencl_create_buffer(self, CL_MEM_READ_WRITE, work_bytes, &work);
  for (int sign = -1; sign <= 1 && result == CL_SUCCESS; sign += 2)
    result = try_sign(self, fft, shape, data, work, sign);
  if (work)
    clReleaseMemObject(work);
  if (data)
    clReleaseMemObject(data);
  return result == CL_MEM_OBJECT_ALLOCATION_FAILURE ? CL_SUCCESS : result;
}

static cl_int build_for_vkfft(void *self, const char *source, cl_program *program) {
  return opencl_share_program(self, source, program);
}

static cl_int plan_with(driver *self, opencl_fft library, fft_shape shape, driver_fft *fft,
                        size_t *work_bytes) {
  cl_int result = CL_SUCCESS;
  self->build_log[0] = 0;
  if (library == FFT_CLFFT) {
    result = opencl_clfft_create(self, shape, &fft->clfft, work_bytes);
  } else {
    const vkfft_request request = {self->device, self->context,   shape.width, shape.height,
                                   shape.batch,  build_for_vkfft, self};
    bool needs_work = false;
    result = vkfft_create(&request, &fft->vkfft, &needs_work);
    *work_bytes = needs_work ? bytes_of(shape) : 0;
  }
  return result == CL_SUCCESS ? try_plan(self, fft, shape, *work_bytes) : result;
}

/* Both libraries have radices up to 13. */
static bool has_small_factors(uint32_t side) {
  for (uint32_t factor = 2; factor <= 13; factor++)
    while (side % factor == 0)
      side /= factor;
  return side == 1;
}

skw_status driver_fft_create(driver *self, fft_shape shape, driver_fft **created,
                             size_t *work_bytes) {
  const skw_services *services = self->services;
  if (!has_small_factors(shape.width) || !has_small_factors(shape.height))
    return services->fail(SKW_ERROR_UNSUPPORTED, "OpenCL cannot transform %u x %u points",
                          shape.width, shape.height);
  driver_fft *fft = *created = services->allocate(1, sizeof *fft);
  if (!fft)
    return SKW_ERROR_MEMORY;
  *fft = (driver_fft){0};
  opencl_fft library = self->fft;
  cl_int result = plan_with(self, library, shape, fft, work_bytes);
  if (result != CL_SUCCESS && !opencl_is_full(result) && library == FFT_EITHER) {
    services->log(services, self->has_fallen_back ? SKW_LOG_VERBOSE : SKW_LOG_WARNING,
                  "opencl: clFFT takes an FFT of %u x %u points, as VkFFT gave error %d (%s)%s",
                  shape.width, shape.height, result, opencl_error_name(result), self->build_log);
    self->has_fallen_back = true;
    clear(self, fft);
    library = FFT_CLFFT;
    result = plan_with(self, library, shape, fft, work_bytes);
  }
  char action[128];
  (void)snprintf(action, sizeof action, "plan %u FFTs of %u x %u points with %s", shape.batch,
                 shape.width, shape.height, library == FFT_CLFFT ? "clFFT" : "VkFFT");
  return opencl_check_build(self, result, action);
}

void driver_fft_destroy(driver *self, driver_fft *fft) {
  clear(self, fft);
  self->services->release(fft);
}

skw_status driver_fft_run(driver *self, driver_fft *fft, driver_memory *data, driver_memory *work,
                          int sign) {
  return opencl_check(self->services, run(self, fft, (cl_mem)data, (cl_mem)work, sign),
                      "launch an FFT");
}
