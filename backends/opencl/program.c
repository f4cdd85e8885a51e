/* Building programs: from the cache on disk, or from source. */
#include <stdio.h>
#include <string.h>

#include "opencl.h"

static uint64_t key_of(const driver *self, const opencl_source *source) {
  static const cl_device_info facts[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
  uint64_t key = opencl_hash(0, source->options, strlen(source->options));
  for (cl_uint p = 0; p < source->count; p++)
    key = opencl_hash(key, source->parts[p], strlen(source->parts[p]));
  for (size_t f = 0; f < sizeof facts / sizeof *facts; f++) {
    char text[1024];
    opencl_device_text(self->device, facts[f], text, sizeof text);
    key = opencl_hash(key, text, strlen(text) + 1);
  }
  return key;
}

static cl_program build_from_cache(driver *self, uint64_t key, const char *options) {
  size_t size = 0;
  unsigned char *binary = opencl_cache_read(self->services, key, &size);
  if (!binary)
    return NULL;
  cl_program program = clCreateProgramWithBinary(self->context, 1, &self->device, &size,
                                                 (const unsigned char **)&binary, NULL, NULL);
  self->services->release(binary);
  if (!program || clBuildProgram(program, 1, &self->device, options, NULL, NULL) == CL_SUCCESS)
    return program;
  clReleaseProgram(program);
  return NULL;
}

static void save_to_cache(driver *self, uint64_t key, cl_program program) {
  /* PoCL has a cache of its own, and to give a binary it compiles every kernel a second time. */
  char version[1024];
  opencl_device_text(self->device, CL_DEVICE_VERSION, version, sizeof version);
  if (strcasestr(version, "pocl"))
    return;
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  unsigned char *binary = size ? self->services->allocate(size, 1) : NULL;
  if (binary &&
      clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
    opencl_cache_write(key, binary, size);
  self->services->release(binary);
}

/* The driver gives the whole log or none of it. */
static void keep_log(driver *self, cl_program program) {
  size_t size = 0;
  clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = size ? self->services->allocate(size, 1) : NULL;
  if (log && clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, size, log, NULL) ==
                 CL_SUCCESS)
    (void)snprintf(self->build_log, sizeof self->build_log, ": %s", log);
  self->services->release(log);
}

cl_int opencl_build(driver *self, const opencl_source *source, cl_program *built) {
  const uint64_t key = key_of(self, source);
  self->build_log[0] = 0;
  *built = build_from_cache(self, key, source->options);
  if (*built) {
    self->programs_loaded++;
    return CL_SUCCESS;
  }
  cl_int result = CL_SUCCESS;
  cl_program program =
      clCreateProgramWithSource(self->context, source->count, source->parts, NULL, &result);
  if (result != CL_SUCCESS)
    return result;
  result = clBuildProgram(program, 1, &self->device, source->options, NULL, NULL);
  if (result != CL_SUCCESS) {
    keep_log(self, program);
    clReleaseProgram(program);
    return result;
  }
  save_to_cache(self, key, program);
  self->programs_compiled++;
  *built = program;
  return CL_SUCCESS;
}

cl_int opencl_share_program(driver *self, const char *text, cl_program *program) {
  const uint64_t hash = opencl_hash(0, text, strlen(text));
  for (size_t p = 0; p < SHARED_PROGRAMS; p++)
    if (self->shared[p].program && self->shared[p].hash == hash) {
      *program = self->shared[p].program;
      return clRetainProgram(*program);
    }
  const cl_int result = opencl_build(self, &(opencl_source){&text, 1, "-cl-std=CL1.2 -w"}, program);
  if (result != CL_SUCCESS)
    return result;
  shared_program *oldest = &self->shared[self->shared_count++ % SHARED_PROGRAMS];
  if (oldest->program)
    clReleaseProgram(oldest->program);
  *oldest = (shared_program){hash, *program};
  return clRetainProgram(*program);
}
