#include "vkfft.h"

#include <locale.h>
#include <stdlib.h>

static _Thread_local const vkfft_request *planning;
static _Thread_local cl_int driver_result; /* which VkFFT's own codes hide */

static cl_program build_program(const char *source, cl_int *result) {
  cl_program program = NULL;
  *result = driver_result = planning->build(planning->user, source, &program);
  return program;
}

/* VkFFT's programs are built by our caller: its own saving of binaries stops at their first zero
 * byte in version 1.2, and it prints when a build fails. It would also set the whole process's
 * locale, under other threads. */
#define clCreateProgramWithSource(context, count, sources, lengths, result)                        \
  build_program(*(sources), result)
#define clBuildProgram(...) CL_SUCCESS
#define clEnqueueNDRangeKernel(...) (driver_result = clEnqueueNDRangeKernel(__VA_ARGS__))
#define setlocale(category, name) setlocale(category, NULL)
#define VKFFT_BACKEND 3 /* OpenCL */
#include <vkFFT.h>

/* The application keeps pointers to the other members. */
struct vkfft {
  VkFFTApplication application;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_mem data, work;
  uint64_t data_bytes, work_bytes;
};

static cl_int code_of(VkFFTResult result) {
  if (result == VKFFT_ERROR_MALLOC_FAILED)
    return CL_OUT_OF_HOST_MEMORY;
  if (result == VKFFT_ERROR_FAILED_TO_ALLOCATE)
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return driver_result != CL_SUCCESS ? driver_result : (cl_int)result;
}

cl_int vkfft_create(const vkfft_request *request, vkfft **created, bool *needs_work) {
  vkfft *plan = calloc(1, sizeof *plan);
  if (!plan)
    return CL_OUT_OF_HOST_MEMORY;
  plan->device = request->device;
  plan->context = request->context;
  plan->data_bytes = plan->work_bytes =
      sizeof(cl_float2) * request->width * request->height * request->batch;
  const VkFFTConfiguration configuration = {.FFTdim = request->height > 1 ? 2 : 1,
                                            .size = {request->width, request->height, 1},
                                            .numberBatches = request->batch,
                                            .device = &plan->device,
                                            .context = &plan->context,
                                            .buffer = &plan->data,
                                            .bufferSize = &plan->data_bytes,
                                            .userTempBuffer = 1,
                                            .tempBuffer = &plan->work,
                                            .tempBufferSize = &plan->work_bytes,
                                            .useLUT = 1}; /* native sines are too rough */
  /* The source that it writes needs decimal points. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
  planning = request;
  driver_result = CL_SUCCESS;
  const VkFFTResult result = initializeVkFFT(&plan->application, configuration);
  freelocale(uselocale(before));
  if (result != VKFFT_SUCCESS) { /* it has cleaned up after itself */
    free(plan);
    return code_of(result);
  }
  const uint64_t *passes = plan->application.localFFTPlan->numAxisUploads;
  *needs_work = passes[0] > 1 || passes[1] > 1;
  *created = plan;
  return CL_SUCCESS;
}

cl_int vkfft_run(vkfft *plan, cl_command_queue queue, cl_mem data, cl_mem work, int sign) {
  plan->queue = queue;
  plan->data = data;
  plan->work = work;
  VkFFTLaunchParams launch = {.commandQueue = &plan->queue};
  driver_result = CL_SUCCESS;
  return code_of(VkFFTAppend(&plan->application, sign < 0 ? -1 : 1, &launch));
}

void vkfft_destroy(vkfft *plan) {
  deleteVkFFT(&plan->application);
  free(plan);
}
