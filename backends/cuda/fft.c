/* Transforms, by cuFFT. Its scratch is ours, so that it counts against the memory limit. */
#include "library.h"

struct driver_fft {
  cufftHandle plan;
  bool created;
};

static skw_status check_cufft(const driver *self, cufftResult result, const char *action) {
  if (result == CUFFT_SUCCESS)
    return SKW_OK;
  if (result == CUFFT_ALLOC_FAILED)
    return self->services->fail(SKW_ERROR_MEMORY, "cuFFT could not %s: out of memory", action);
  return self->services->fail(SKW_ERROR_DEVICE, "cuFFT could not %s: error %d", action, result);
}

skw_status driver_fft_create(driver *self, fft_shape shape, driver_fft **created,
                             size_t *work_bytes) {
  SKW_TRY(cuda_enter(self));
  driver_fft *fft = *created = self->services->allocate(1, sizeof *fft);
  if (!fft)
    return SKW_ERROR_MEMORY;
  long long lengths[] = {shape.height, shape.width};
  const int rank = shape.height > 1 ? 2 : 1;
  const long long points = lengths[0] * lengths[1];
  cufftResult result = cuda.cufftCreate(&fft->plan);
  fft->created = result == CUFFT_SUCCESS;
  if (result == CUFFT_SUCCESS)
    result = cuda.cufftSetAutoAllocation(fft->plan, 0);
  if (result == CUFFT_SUCCESS)
    result = cuda.cufftMakePlanMany64(fft->plan, rank, lengths + 2 - rank, NULL, 1, points, NULL, 1,
                                      points, CUFFT_C2C, shape.batch, work_bytes);
  if (result == CUFFT_SUCCESS)
    result = cuda.cufftSetStream(fft->plan, self->stream);
  return check_cufft(self, result, "plan an FFT");
}

void driver_fft_destroy(driver *self, driver_fft *fft) {
  cuda_drain(self);
  if (fft->created)
    cuda.cufftDestroy(fft->plan);
  self->services->release(fft);
}

static void *pointer_to(const driver_memory *memory) {
  return (void *)memory->address; /* NOLINT(performance-no-int-to-ptr): cuFFT wants it so */
}

skw_status driver_fft_run(driver *self, driver_fft *fft, driver_memory *data, driver_memory *work,
                          int sign) {
  SKW_TRY(cuda_enter(self));
  cufftResult result = cuda.cufftSetWorkArea(fft->plan, pointer_to(work));
  if (result == CUFFT_SUCCESS)
    result = cuda.cufftExecC2C(fft->plan, pointer_to(data), pointer_to(data),
                               sign < 0 ? CUFFT_FORWARD : CUFFT_INVERSE);
  return check_cufft(self, result, "launch an FFT");
}
