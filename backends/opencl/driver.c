/* Queues, memory and launches. */
#include <stdlib.h>
#include <strings.h>

#include "opencl.h"

/* Reads a switch from the environment: 0 if it is not set, or 1 or 2 for either word. */
static skw_status read_switch(const skw_services *services, const char *name, const char *first,
                              const char *second, int *choice) {
  const char *value = getenv(name);
  *choice = 0;
  if (!value || !*value)
    return SKW_OK;
  *choice = strcasecmp(value, first) == 0 ? 1 : 2;
  if (*choice == 2 && strcasecmp(value, second) != 0)
    return services->fail(SKW_ERROR_ARGUMENT, "%s=%s: expected %s or %s", name, value, first,
                          second);
  return SKW_OK;
}

static skw_status open_stages(driver *self, size_t bytes) {
  cl_int result = CL_SUCCESS;
  self->pinned = clCreateBuffer(self->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
  if (result == CL_SUCCESS)
    self->stages = clEnqueueMapBuffer(self->queue, self->pinned, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &result);
  return opencl_check(self->services, result, "pin host memory");
}

static skw_status open_queues(driver *self) {
  cl_int result = opencl_join_context(self->device, &self->context);
  if (result == CL_SUCCESS)
    self->queue = clCreateCommandQueue(self->context, self->device, 0, &result);
  if (result == CL_SUCCESS)
    self->early_queue = clCreateCommandQueue(self->context, self->device, 0, &result);
  if (result == CL_SUCCESS)
    result = clGetDeviceInfo(self->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
                             sizeof self->largest_buffer, &self->largest_buffer, NULL);
  return opencl_check(self->services, result, "open the device");
}

skw_status driver_open(const skw_services *services, uint32_t index, driver **opened,
                       driver_traits *traits) {
  driver *self = *opened = services->allocate(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  *self = (driver){.services = services};
  int fft = 0, shapes = 0, atomics = 0;
  SKW_TRY(read_switch(services, "SKYWEFT_OPENCL_FFT", "vkfft", "clfft", &fft));
  SKW_TRY(read_switch(services, "SKYWEFT_OPENCL_SHAPES", "cpu", "gpu", &shapes));
  SKW_TRY(read_switch(services, "SKYWEFT_OPENCL_ATOMICS", "native", "portable", &atomics));
  self->fft = (opencl_fft)fft;
  SKW_TRY(opencl_find_device(services, index, &self->device));
  SKW_TRY(open_queues(self));
  SKW_TRY(open_stages(self, (size_t)traits->stage_count * DRIVER_STAGE_BYTES));
  traits->stages = self->stages;
  traits->is_cpu = shapes ? shapes == 1 : opencl_takes_cpu_shapes(self->device);
  return opencl_load_kernels(self, traits->is_cpu, (opencl_atomics)atomics);
}

void driver_close(driver *self) {
  for (int stage = 0; stage < DRIVER_MAX_STAGES; stage++)
    if (self->transfers[stage]) {
      clWaitForEvents(1, &self->transfers[stage]);
      clReleaseEvent(self->transfers[stage]);
    }
  if (self->stages)
    clEnqueueUnmapMemObject(self->queue, self->pinned, self->stages, 0, NULL, NULL);
  if (self->queue)
    clFinish(self->queue);
  if (self->program)
    self->services->log(self->services, SKW_LOG_VERBOSE,
                        "opencl: %zu programs compiled, %zu taken from the cache",
                        self->programs_compiled, self->programs_loaded);
  opencl_leave_clfft(self);
  for (size_t p = 0; p < SHARED_PROGRAMS && self->shared[p].program; p++)
    clReleaseProgram(self->shared[p].program);
  if (self->pinned)
    clReleaseMemObject(self->pinned);
  for (int k = 0; k < KERNEL_COUNT && self->kernels[k]; k++)
    clReleaseKernel(self->kernels[k]);
  if (self->program)
    clReleaseProgram(self->program);
  if (self->early_queue)
    clReleaseCommandQueue(self->early_queue);
  if (self->queue)
    clReleaseCommandQueue(self->queue);
  if (self->context)
    opencl_leave_context(self->device);
  self->services->release(self);
}

/* A driver may put off the allocation until the buffer's first use, when the core could no longer
 * choose a smaller batch. Moving it to the device is that use. */
cl_int opencl_create_buffer(driver *self, cl_mem_flags flags, size_t bytes, cl_mem *created) {
  cl_int result = CL_SUCCESS;
  cl_mem memory = clCreateBuffer(self->context, flags, bytes, NULL, &result);
  if (result == CL_SUCCESS && !(flags & CL_MEM_ALLOC_HOST_PTR)) {
    result = clEnqueueMigrateMemObjects(self->early_queue, 1, &memory,
                                        CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    if (result == CL_SUCCESS)
      result = clFinish(self->early_queue);
    if (result != CL_SUCCESS)
      clReleaseMemObject(memory);
  }
  *created = result == CL_SUCCESS ? memory : NULL;
  return result == CL_OUT_OF_RESOURCES || result == CL_INVALID_BUFFER_SIZE
             ? CL_MEM_OBJECT_ALLOCATION_FAILURE
             : result;
}

/* Only AMD's drivers tell, in KiB: the total, then the largest block. */
uint64_t driver_free_bytes(driver *self) {
  enum { AMD_GLOBAL_FREE_MEMORY = 0x4039 };
  size_t left[2] = {0};
  const cl_int result =
      clGetDeviceInfo(self->device, AMD_GLOBAL_FREE_MEMORY, sizeof left, left, NULL);
  return result == CL_SUCCESS ? (uint64_t)left[0] << 10 : 0;
}

skw_status driver_allocate(driver *self, size_t bytes, bool on_host, driver_memory **allocated) {
  if (bytes > self->largest_buffer)
    return self->services->fail(SKW_ERROR_MEMORY,
                                "a buffer needs %zu MiB of memory, and this OpenCL device allows "
                                "at most %zu MiB in one",
                                bytes >> 20, (size_t)self->largest_buffer >> 20);
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (on_host ? CL_MEM_ALLOC_HOST_PTR : 0);
  cl_mem memory = NULL;
  const cl_int result = opencl_create_buffer(self, flags, bytes, &memory);
  *allocated = (driver_memory *)memory;
  return opencl_check(self->services, result, "allocate a buffer");
}

/* OpenCL would keep the buffer for the queued work, and our accounts would then be too low. */
void driver_free(driver *self, driver_memory *memory) {
  clFinish(self->queue);
  clReleaseMemObject((cl_mem)memory);
}

skw_status driver_write(driver *self, int stage, driver_memory *to, size_t offset, size_t bytes,
                        bool early) {
  cl_command_queue queue = early ? self->early_queue : self->queue;
  cl_event *transfer = &self->transfers[stage];
  cl_int result =
      clEnqueueWriteBuffer(queue, (cl_mem)to, CL_FALSE, offset, bytes,
                           self->stages + (size_t)stage * DRIVER_STAGE_BYTES, 0, NULL, transfer);
  if (result == CL_SUCCESS)
    result = clFlush(queue);
  if (result == CL_SUCCESS && early)
    result = clEnqueueBarrierWithWaitList(self->queue, 1, transfer, NULL);
  return opencl_check(self->services, result, "upload");
}

skw_status driver_read(driver *self, int stage, driver_memory *from, size_t offset, size_t bytes) {
  return opencl_check(self->services,
                      clEnqueueReadBuffer(self->queue, (cl_mem)from, CL_FALSE, offset, bytes,
                                          self->stages + (size_t)stage * DRIVER_STAGE_BYTES, 0,
                                          NULL, &self->transfers[stage]),
                      "download");
}

skw_status driver_wait_for_stage(driver *self, int stage) {
  cl_event transfer = self->transfers[stage];
  if (!transfer)
    return SKW_OK;
  const cl_int result = clWaitForEvents(1, &transfer);
  clReleaseEvent(transfer);
  self->transfers[stage] = NULL;
  return opencl_check(self->services, result, "finish a transfer");
}

skw_status driver_copy(driver *self, driver_memory *to, driver_memory *from, size_t bytes) {
  return opencl_check(
      self->services,
      clEnqueueCopyBuffer(self->queue, (cl_mem)from, (cl_mem)to, 0, 0, bytes, 0, NULL, NULL),
      "copy a buffer");
}

skw_status driver_launch(driver *self, const driver_launch_request *request) {
  cl_kernel kernel = self->kernels[request->kernel];
  const uint32_t *group = accel_kernels[request->kernel].group;
  const size_t local[] = {group[0], group[1]};
  const size_t global[] = {request->groups[0] * local[0], request->groups[1] * local[1]};
  cl_int result =
      clSetKernelArg(kernel, request->buffer_count, request->parameter_bytes, request->parameters);
  for (cl_uint b = 0; b < request->buffer_count && result == CL_SUCCESS; b++)
    result = clSetKernelArg(kernel, b, sizeof(cl_mem), &request->buffers[b]);
  if (result == CL_SUCCESS)
    result = clEnqueueNDRangeKernel(self->queue, kernel, 2, NULL, global, local, 0, NULL, NULL);
  return opencl_check(self->services, result, "launch a kernel");
}

skw_status driver_wait(driver *self) {
  return opencl_check(self->services, clFinish(self->queue), "finish its work");
}
