/* Queues, memory and launches. */
#include "opencl.h"

skw_status opencl_check(const skw_services *services, cl_int result, const char *action) {
  if (result == CL_SUCCESS)
    return SKW_OK;
  if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY)
    return services->fail(SKW_ERROR_MEMORY, "OpenCL could not %s: out of memory", action);
  return services->fail(SKW_ERROR_DEVICE, "OpenCL could not %s: error %d", action, result);
}

static skw_status open_stage(driver *self, int stage) {
  cl_int result = CL_SUCCESS;
  cl_mem memory =
      clCreateBuffer(self->context, CL_MEM_ALLOC_HOST_PTR, DRIVER_STAGE_BYTES, NULL, &result);
  self->stages[stage].memory = memory;
  if (result == CL_SUCCESS)
    self->stages[stage].host =
        clEnqueueMapBuffer(self->queue, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           DRIVER_STAGE_BYTES, 0, NULL, NULL, &result);
  return opencl_check(self->services, result, "pin host memory");
}

static skw_status open_queues(driver *self) {
  cl_platform_id platform = NULL;
  cl_int result =
      clGetDeviceInfo(self->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                              0};
  if (result == CL_SUCCESS)
    self->context = clCreateContext(properties, 1, &self->device, NULL, NULL, &result);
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
  SKW_TRY(opencl_find_device(services, index, &self->device));
  SKW_TRY(open_queues(self));
  for (int stage = 0; stage < DRIVER_STAGES; stage++) {
    SKW_TRY(open_stage(self, stage));
    traits->stages[stage] = self->stages[stage].host;
  }
  traits->is_cpu = opencl_is_cpu(self->device);
  return opencl_load_kernels(self);
}

void driver_close(driver *self) {
  for (int stage = 0; stage < DRIVER_STAGES; stage++) {
    if (self->stages[stage].transfer) {
      clWaitForEvents(1, &self->stages[stage].transfer);
      clReleaseEvent(self->stages[stage].transfer);
    }
    if (self->stages[stage].host)
      clEnqueueUnmapMemObject(self->queue, self->stages[stage].memory, self->stages[stage].host, 0,
                              NULL, NULL);
  }
  if (self->queue)
    clFinish(self->queue);
  opencl_leave_clfft(self);
  for (int stage = 0; stage < DRIVER_STAGES && self->stages[stage].memory; stage++)
    clReleaseMemObject(self->stages[stage].memory);
  for (int k = 0; k < KERNEL_COUNT && self->kernels[k]; k++)
    clReleaseKernel(self->kernels[k]);
  if (self->program)
    clReleaseProgram(self->program);
  if (self->early_queue)
    clReleaseCommandQueue(self->early_queue);
  if (self->queue)
    clReleaseCommandQueue(self->queue);
  if (self->context)
    clReleaseContext(self->context);
  self->services->release(self);
}

skw_status driver_allocate(driver *self, size_t bytes, bool on_host, driver_memory **allocated) {
  if (bytes > self->largest_buffer)
    return self->services->fail(SKW_ERROR_MEMORY,
                                "a buffer needs %zu MiB of memory, and this OpenCL device allows "
                                "at most %zu MiB in one",
                                bytes >> 20, (size_t)self->largest_buffer >> 20);
  cl_int result = CL_SUCCESS;
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (on_host ? CL_MEM_ALLOC_HOST_PTR : 0);
  *allocated = (driver_memory *)clCreateBuffer(self->context, flags, bytes, NULL, &result);
  return opencl_check(self->services,
                      result == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : result,
                      "allocate a buffer");
}

/* OpenCL would keep the buffer for the queued work, and our accounts would then be too low. */
void driver_free(driver *self, driver_memory *memory) {
  clFinish(self->queue);
  clReleaseMemObject((cl_mem)memory);
}

skw_status driver_write(driver *self, int stage, driver_memory *to, size_t offset, size_t bytes,
                        bool early) {
  cl_command_queue queue = early ? self->early_queue : self->queue;
  cl_event *transfer = &self->stages[stage].transfer;
  cl_int result = clEnqueueWriteBuffer(queue, (cl_mem)to, CL_FALSE, offset, bytes,
                                       self->stages[stage].host, 0, NULL, transfer);
  if (result == CL_SUCCESS)
    result = clFlush(queue);
  if (result == CL_SUCCESS && early)
    result = clEnqueueBarrierWithWaitList(self->queue, 1, transfer, NULL);
  return opencl_check(self->services, result, "upload");
}

skw_status driver_read(driver *self, int stage, driver_memory *from, size_t offset, size_t bytes) {
  return opencl_check(self->services,
                      clEnqueueReadBuffer(self->queue, (cl_mem)from, CL_FALSE, offset, bytes,
                                          self->stages[stage].host, 0, NULL,
                                          &self->stages[stage].transfer),
                      "download");
}

skw_status driver_wait_for_stage(driver *self, int stage) {
  cl_event transfer = self->stages[stage].transfer;
  if (!transfer)
    return SKW_OK;
  const cl_int result = clWaitForEvents(1, &transfer);
  clReleaseEvent(transfer);
  self->stages[stage].transfer = NULL;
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
