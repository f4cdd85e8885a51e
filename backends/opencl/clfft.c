/* Transforms by clFFT. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "opencl.h"

#include <clFFT.h>

/* clFFT keeps its plans and programs in one table for the whole process. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static int library_users;

/* clFFT's kernels assign a float2 * to a float4 *, which is an error from Clang 22 on. It offers
 * no way to add a line to them. But the loader looks in this plugin before it looks in the plugin's
 * libraries, so clFFT's call comes here. */
SKW_EXPORT cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                                const char **strings, const size_t *lengths,
                                                cl_int *errcode_ret) {
  __typeof__(clCreateProgramWithSource) *create = dlsym(RTLD_NEXT, "clCreateProgramWithSource");
  if (count != 1)
    return create(context, count, strings, lengths, errcode_ret);
  const char *parts[] = {"#pragma clang diagnostic ignored \"-Wincompatible-pointer-types\"\n",
                         strings[0]};
  const size_t part_lengths[] = {strlen(parts[0]), lengths ? lengths[0] : strlen(strings[0])};
  return create(context, 2, parts, part_lengths, errcode_ret);
}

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
cl_int opencl_clfft_create(driver *self, fft_shape shape, size_t *plan, size_t *work_bytes) {
  const size_t lengths[] = {shape.width, shape.height};
  pthread_mutex_lock(&library_lock);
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
  if (result == CLFFT_SUCCESS)
    result = clfftGetTmpBufSize(*plan, work_bytes);
  pthread_mutex_unlock(&library_lock);
  return result;
}

cl_int opencl_clfft_run(driver *self, size_t plan, cl_mem data, cl_mem work, int sign) {
  pthread_mutex_lock(&library_lock);
  const clfftStatus result =
      clfftEnqueueTransform(plan, sign < 0 ? CLFFT_FORWARD : CLFFT_BACKWARD, 1, &self->queue, 0,
                            NULL, NULL, &data, NULL, work);
  pthread_mutex_unlock(&library_lock);
  return result;
}

void opencl_clfft_destroy(size_t plan) {
  pthread_mutex_lock(&library_lock);
  clfftDestroyPlan(&plan);
  pthread_mutex_unlock(&library_lock);
}
