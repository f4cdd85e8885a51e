/* The OpenCL driver's state, shared by its files. A driver_memory is a cl_mem. */
#ifndef SKW_OPENCL_H
#define SKW_OPENCL_H

#include <CL/cl.h>

#include "driver.h"

struct driver {
  const skw_services *services;
  cl_device_id device;
  cl_ulong largest_buffer;
  cl_context context;
  cl_command_queue queue, early_queue;
  cl_program program;
  cl_kernel kernels[KERNEL_COUNT];
  struct {
    cl_mem memory;
    void *host;
    cl_event transfer;
  } stages[DRIVER_STAGES];
  bool uses_clfft;
};

/* Turns the result of an OpenCL or clFFT call into a status. */
skw_status opencl_check(const skw_services *services, cl_int result, const char *action);
skw_status opencl_find_device(const skw_services *services, uint32_t index, cl_device_id *device);
bool opencl_is_cpu(cl_device_id device);
/* Leaves `text` empty if the device does not answer, or if the answer is too long. */
void opencl_device_text(cl_device_id device, cl_device_info what, char *text, size_t size);

/* Builds the program, or takes it from the cache on disk, and creates the kernels. */
skw_status opencl_load_kernels(driver *self);
void opencl_leave_clfft(driver *self);

/* Reading fails with NULL, and writing silently: the cache only saves time. */
unsigned char *opencl_cache_read(const skw_services *services, uint64_t key, size_t *size);
void opencl_cache_write(uint64_t key, const unsigned char *binary, size_t size);
/* FNV-1a, continuing from an earlier hash or from zero. */
uint64_t opencl_hash(uint64_t hash, const void *data, size_t size);

#endif
