/* The OpenCL driver's state, shared by its files. A driver_memory is a cl_mem. */
#ifndef SKW_OPENCL_H
#define SKW_OPENCL_H

#include <CL/cl.h>

#include "driver.h"

enum { MAX_DEVICES = 64, SHARED_PROGRAMS = 128, OPENCL_WRONG_ANSWER = 9999 };

typedef enum opencl_fft { FFT_EITHER, FFT_VKFFT, FFT_CLFFT } opencl_fft;

typedef enum opencl_atomics { ATOMICS_EITHER, ATOMICS_NATIVE, ATOMICS_PORTABLE } opencl_atomics;

typedef struct shared_program {
  uint64_t hash; /* of its source */
  cl_program program;
} shared_program;

struct driver {
  const skw_services *services;
  cl_device_id device;
  cl_ulong largest_buffer;
  cl_context context;
  cl_command_queue queue, early_queue;
  cl_program program;
  cl_kernel kernels[KERNEL_COUNT];
  cl_mem pinned;
  char *stages; /* its mapping */
  cl_event transfers[DRIVER_MAX_STAGES];

  opencl_fft fft;
  bool uses_clfft, has_fallen_back;

  shared_program shared[SHARED_PROGRAMS]; /* a ring */
  size_t shared_count, programs_loaded, programs_compiled;
  char build_log[800]; /* after a failed build, a colon and the compiler's words */
};

/* errors.c. A result is that of an OpenCL call, or of an FFT library's. */
const char *opencl_error_name(cl_int result);
bool opencl_is_full(cl_int result);
skw_status opencl_check(const skw_services *services, cl_int result, const char *action);
/* Adds the build log. */
skw_status opencl_check_build(const driver *self, cl_int result, const char *action);

/* icd.c */
typedef struct opencl_registry {
  size_t count;     /* of drivers */
  char faults[600]; /* why some did not load, or empty */
} opencl_registry;

void opencl_read_registry(opencl_registry *registry);

/* devices.c */
skw_status opencl_find_device(const skw_services *services, uint32_t index, cl_device_id *device);
bool opencl_takes_cpu_shapes(cl_device_id device);
bool opencl_has_extension(cl_device_id device, const char *name);
/* Leaves `text` empty if the device does not answer, or if the answer is too long. */
void opencl_device_text(cl_device_id device, cl_device_info what, char *text, size_t size);

/* context.c. All that open one device share its context, so that their queues can run at once. */
cl_int opencl_join_context(cl_device_id device, cl_context *context);
void opencl_leave_context(cl_device_id device);

/* driver.c. Every kind of refusal is CL_MEM_OBJECT_ALLOCATION_FAILURE. */
cl_int opencl_create_buffer(driver *self, cl_mem_flags flags, size_t bytes, cl_mem *created);

/* program.c */
typedef struct opencl_source {
  const char **parts;
  cl_uint count;
  const char *options;
} opencl_source;

cl_int opencl_build(driver *self, const opencl_source *source, cl_program *built);
/* The same text gives the same program again, so FFT plans that differ only in their batch are
 * compiled once. The caller releases it. */
cl_int opencl_share_program(driver *self, const char *text, cl_program *program);

/* kernels.c */
skw_status opencl_load_kernels(driver *self, bool cpu_shapes, opencl_atomics atomics);

/* clfft.c. If creating fails after setting `plan`, the caller still destroys that. */
cl_int opencl_clfft_create(driver *self, fft_shape shape, size_t *plan, size_t *work_bytes);
cl_int opencl_clfft_run(driver *self, size_t plan, cl_mem data, cl_mem work, int sign);
void opencl_clfft_destroy(size_t plan);
void opencl_leave_clfft(driver *self);

/* cache.c. Reading fails with NULL, and writing silently: the cache only saves time. */
unsigned char *opencl_cache_read(const skw_services *services, uint64_t key, size_t *size);
void opencl_cache_write(uint64_t key, const unsigned char *binary, size_t size);
/* FNV-1a, continuing from an earlier hash or from zero. */
uint64_t opencl_hash(uint64_t hash, const void *data, size_t size);

#endif
