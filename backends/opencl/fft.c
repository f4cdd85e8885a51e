/* Transforms, by clFFT. */
#include <pthread.h>

#include "opencl.h"

#include <clFFT.h>

struct driver_fft {
  clfftPlanHandle plan;
};

/* clFFT keeps its plans and programs in one table for the whole process. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static int library_users;

static clfftStatus join_clfft(driver *self) {
  /* clfftInitSetupData is a bare `inline`, which C leaves undefined without optimisation. */
  const clfftSetupData setup = {clfftVersionMajor, clfftVersionMinor, clfftVersionPatch, 0};
  const clfftStatus result = library_users == 0 ? clfftSetup(&setup) : CLFFT_SUCCESS;
  if (result == CLFFT_SUCCESS && !self->uses_clfft) {
    self->uses_clfft = true;
    library_users++;
  }
  return result;
}

void opencl_leave_clfft(driver *self) {
  pthread_mutex_lock(&library_lock);
  if (self->uses_clfft && --library_users == 0)
    clfftTeardown();
  pthread_mutex_unlock(&library_lock);
}

/* The defaults are packed, interleaved, single precision and in place. */
static clfftStatus bake(driver *self, fft_shape shape, clfftPlanHandle *plan, size_t *work_bytes) {
  const size_t lengths[] = {shape.width, shape.height};
  clfftStatus result = join_clfft(self);
  if (result == CLFFT_SUCCESS)
    result = clfftCreateDefaultPlan(plan, self->context, shape.height > 1 ? CLFFT_2D : CLFFT_1D,
                                    lengths);
  if (result == CLFFT_SUCCESS)
    result = clfftSetPlanBatchSize(*plan, shape.batch);
  if (result == CLFFT_SUCCESS)
    result = clfftSetPlanScale(*plan, CLFFT_BACKWARD, 1);
  if (result == CLFFT_SUCCESS)
    result = clfftBakePlan(*plan, 1, &self->queue, NULL, NULL);
  return result == CLFFT_SUCCESS ? clfftGetTmpBufSize(*plan, work_bytes) : result;
}

skw_status driver_fft_create(driver *self, fft_shape shape, driver_fft **created,
                             size_t *work_bytes) {
  driver_fft *fft = *created = self->services->allocate(1, sizeof *fft);
  if (!fft)
    return SKW_ERROR_MEMORY;
  fft->plan = 0; /* handles start at 1 */
  pthread_mutex_lock(&library_lock);
  const clfftStatus result = bake(self, shape, &fft->plan, work_bytes);
  pthread_mutex_unlock(&library_lock);
  if (result == CLFFT_NOTIMPLEMENTED)
    return self->services->fail(SKW_ERROR_UNSUPPORTED, "clFFT cannot transform %u x %u points",
                                shape.width, shape.height);
  return opencl_check(self->services, result, "plan an FFT");
}

void driver_fft_destroy(driver *self, driver_fft *fft) {
  clFinish(self->queue);
  pthread_mutex_lock(&library_lock);
  if (fft->plan)
    clfftDestroyPlan(&fft->plan);
  pthread_mutex_unlock(&library_lock);
  self->services->release(fft);
}

skw_status driver_fft_run(driver *self, driver_fft *fft, driver_memory *data, driver_memory *work,
                          int sign) {
  cl_mem memory = (cl_mem)data;
  pthread_mutex_lock(&library_lock);
  const clfftStatus result =
      clfftEnqueueTransform(fft->plan, sign < 0 ? CLFFT_FORWARD : CLFFT_BACKWARD, 1, &self->queue,
                            0, NULL, NULL, &memory, NULL, (cl_mem)work);
  pthread_mutex_unlock(&library_lock);
  return opencl_check(self->services, result, "launch an FFT");
}
