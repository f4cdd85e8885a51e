/* The kernels' program, from the cache or from source. */
#include <string.h>

#include "embed.h"
#include "opencl.h"

EMBED(program_source, PROGRAM_FILE);

static const char options[] = "-cl-std=CL1.2 -w";

static uint64_t cache_key(const driver *self) {
  static const cl_device_info facts[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
  uint64_t key = opencl_hash(0, program_source, strlen(program_source));
  key = opencl_hash(key, options, strlen(options));
  for (size_t f = 0; f < sizeof facts / sizeof *facts; f++) {
    char text[1024];
    opencl_device_text(self->device, facts[f], text, sizeof text);
    key = opencl_hash(key, text, strlen(text) + 1);
  }
  return key;
}

static cl_int build(driver *self) {
  return clBuildProgram(self->program, 1, &self->device, options, NULL, NULL);
}

static bool build_from_cache(driver *self, uint64_t key) {
  size_t size = 0;
  unsigned char *binary = opencl_cache_read(self->services, key, &size);
  if (!binary)
    return false;
  self->program = clCreateProgramWithBinary(self->context, 1, &self->device, &size,
                                            (const unsigned char **)&binary, NULL, NULL);
  self->services->release(binary);
  if (self->program && build(self) != CL_SUCCESS) {
    clReleaseProgram(self->program);
    self->program = NULL;
  }
  return self->program != NULL;
}

static void save_to_cache(driver *self, uint64_t key) {
  size_t size = 0;
  clGetProgramInfo(self->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  unsigned char *binary = size ? self->services->allocate(size, 1) : NULL;
  if (binary && clGetProgramInfo(self->program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                 NULL) == CL_SUCCESS)
    opencl_cache_write(key, binary, size);
  self->services->release(binary);
}

static skw_status fail_with_log(driver *self, cl_int result) {
  size_t size = 0;
  clGetProgramBuildInfo(self->program, self->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = self->services->allocate(size + 1, 1);
  if (!log)
    return SKW_ERROR_MEMORY;
  memset(log, 0, size + 1);
  clGetProgramBuildInfo(self->program, self->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  self->services->fail(SKW_ERROR_DEVICE, "OpenCL could not compile the kernels: error %d: %.800s",
                       result, log);
  self->services->release(log);
  return SKW_ERROR_DEVICE;
}

static skw_status build_from_source(driver *self, uint64_t key) {
  cl_int result = CL_SUCCESS;
  const char *source = program_source;
  self->program = clCreateProgramWithSource(self->context, 1, &source, NULL, &result);
  SKW_TRY(opencl_check(self->services, result, "read the kernels"));
  result = build(self);
  if (result != CL_SUCCESS)
    return fail_with_log(self, result);
  save_to_cache(self, key);
  return SKW_OK;
}

skw_status opencl_load_kernels(driver *self) {
  const uint64_t key = cache_key(self);
  const bool cached = build_from_cache(self, key);
  if (!cached)
    SKW_TRY(build_from_source(self, key));
  self->services->log(self->services, SKW_LOG_VERBOSE, "opencl: the kernels were %s",
                      cached ? "in the cache" : "compiled");
  cl_int result = CL_SUCCESS;
  for (int k = 0; k < KERNEL_COUNT && result == CL_SUCCESS; k++)
    self->kernels[k] = clCreateKernel(self->program, accel_kernels[k].name, &result);
  return opencl_check(self->services, result, "find a kernel");
}
