/* Streams, memory and launches. Addresses are unified, so one call copies in any direction. */
#include "library.h"

#define CHECK(self, call, action) SKW_TRY(cuda_check((self)->services, cuda.call, action))

skw_status driver_open(const skw_services *services, uint32_t index, driver **opened,
                       driver_traits *traits) {
  driver *self = *opened = services->allocate(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  *self = (driver){.services = services};
  CHECK(self, cuDeviceGet(&self->device, (int)index), "find the device");
  CHECK(self, cuDevicePrimaryCtxRetain(&self->context, self->device), "open the device");
  SKW_TRY(cuda_enter(self));
  SKW_TRY(SPAN(services, "load kernels", cuda_load_kernels(self)));
  CHECK(self, cuStreamCreate(&self->stream, CU_STREAM_NON_BLOCKING), "create a stream");
  CHECK(self, cuStreamCreate(&self->early_stream, CU_STREAM_NON_BLOCKING), "create a stream");
  CHECK(self, cuMemHostAlloc(&self->stages, (size_t)traits->stage_count * DRIVER_STAGE_BYTES, 0),
        "pin host memory");
  traits->stages = self->stages;
  for (int stage = 0; stage < traits->stage_count; stage++)
    CHECK(self, cuEventCreate(&self->transfers[stage], CU_EVENT_DISABLE_TIMING), "create an event");
  return SKW_OK;
}

/* Clean-up ignores errors: it must not replace the message of the failure that led to it. */
void cuda_drain(const driver *self) {
  cuda.cuCtxSetCurrent(self->context);
  if (self->stream)
    cuda.cuStreamSynchronize(self->stream);
}

void driver_close(driver *self) {
  if (self->context) {
    cuda_drain(self);
    for (int stage = 0; stage < DRIVER_MAX_STAGES && self->transfers[stage]; stage++)
      cuda.cuEventDestroy(self->transfers[stage]);
    if (self->stages)
      cuda.cuMemFreeHost(self->stages);
    if (self->early_stream)
      cuda.cuStreamDestroy(self->early_stream);
    if (self->stream)
      cuda.cuStreamDestroy(self->stream);
    cuda_leave_kernels(self);
    cuda.cuDevicePrimaryCtxRelease(self->device);
  }
  self->services->release(self);
}

uint64_t driver_free_bytes(driver *self) {
  size_t left = 0, total = 0;
  return cuda_enter(self) == SKW_OK && cuda.cuMemGetInfo(&left, &total) == CUDA_SUCCESS ? left : 0;
}

skw_status driver_allocate(driver *self, size_t bytes, bool on_host, driver_memory **allocated) {
  SKW_TRY(cuda_enter(self));
  driver_memory *memory = self->services->allocate(1, sizeof *memory);
  if (!memory)
    return SKW_ERROR_MEMORY;
  *memory = (driver_memory){0};
  CUresult result = on_host ? cuda.cuMemHostAlloc(&memory->host, bytes, CU_MEMHOSTALLOC_DEVICEMAP)
                            : cuda.cuMemAlloc(&memory->address, bytes);
  if (result == CUDA_SUCCESS && on_host)
    result = cuda.cuMemHostGetDevicePointer(&memory->address, memory->host, 0);
  if (result == CUDA_SUCCESS)
    *allocated = memory;
  else
    driver_free(self, memory);
  return cuda_check(self->services, result, "allocate a buffer");
}

void driver_free(driver *self, driver_memory *memory) {
  cuda_drain(self);
  if (memory->host)
    cuda.cuMemFreeHost(memory->host);
  else if (memory->address)
    cuda.cuMemFree(memory->address);
  self->services->release(memory);
}

static CUdeviceptr stage_address(const driver *self, int stage) {
  return (CUdeviceptr)self->stages + (size_t)stage * DRIVER_STAGE_BYTES;
}

skw_status driver_write(driver *self, int stage, driver_memory *to, size_t offset, size_t bytes,
                        bool early) {
  CUstream stream = early ? self->early_stream : self->stream;
  SKW_TRY(cuda_enter(self));
  CHECK(self, cuMemcpyAsync(to->address + offset, stage_address(self, stage), bytes, stream),
        "upload");
  CHECK(self, cuEventRecord(self->transfers[stage], stream), "upload");
  if (early)
    CHECK(self, cuStreamWaitEvent(self->stream, self->transfers[stage], 0), "upload");
  return SKW_OK;
}

skw_status driver_read(driver *self, int stage, driver_memory *from, size_t offset, size_t bytes) {
  SKW_TRY(cuda_enter(self));
  CHECK(self,
        cuMemcpyAsync(stage_address(self, stage), from->address + offset, bytes, self->stream),
        "download");
  CHECK(self, cuEventRecord(self->transfers[stage], self->stream), "download");
  return SKW_OK;
}

/* An event that was never recorded counts as finished. */
skw_status driver_wait_for_stage(driver *self, int stage) {
  SKW_TRY(cuda_enter(self));
  CHECK(self, cuEventSynchronize(self->transfers[stage]), "finish a transfer");
  return SKW_OK;
}

skw_status driver_copy(driver *self, driver_memory *to, driver_memory *from, size_t bytes) {
  SKW_TRY(cuda_enter(self));
  CHECK(self, cuMemcpyAsync(to->address, from->address, bytes, self->stream), "copy a buffer");
  return SKW_OK;
}

skw_status driver_launch(driver *self, const driver_launch_request *request) {
  static const CUdeviceptr null = 0;
  void *arguments[DRIVER_MAX_BUFFERS + 1];
  for (size_t b = 0; b < request->buffer_count; b++)
    arguments[b] = (void *)(request->buffers[b] ? &request->buffers[b]->address : &null);
  arguments[request->buffer_count] = (void *)request->parameters;
  const uint32_t *group = accel_kernels[request->kernel].group;
  SKW_TRY(cuda_enter(self));
  CHECK(self,
        cuLaunchKernel(self->kernels[request->kernel], request->groups[0], request->groups[1], 1,
                       group[0], group[1], 1, 0, self->stream, arguments, NULL),
        "launch a kernel");
  return SKW_OK;
}

skw_status driver_wait(driver *self) {
  SKW_TRY(cuda_enter(self));
  CHECK(self, cuStreamSynchronize(self->stream), "finish its work");
  return SKW_OK;
}
