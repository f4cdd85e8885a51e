/* VkFFT, behind three calls. Its header is slow to compile, so this one includes none of ours. */
#ifndef SKW_OPENCL_VKFFT_H
#define SKW_OPENCL_VKFFT_H

#include <CL/cl.h>
#include <stdbool.h>

typedef struct vkfft vkfft;

typedef struct vkfft_request {
  cl_device_id device;
  cl_context context;
  uint32_t width, height, batch; /* no side has a prime factor above 13 */
  /* Gives a built program, and a reference to it. */
  cl_int (*build)(void *user, const char *source, cl_program *program);
  void *user;
} vkfft_request;

/* These return OpenCL's error, or VkFFT's, which is positive. Work is as large as the data. */
cl_int vkfft_create(const vkfft_request *request, vkfft **created, bool *needs_work);
cl_int vkfft_run(vkfft *plan, cl_command_queue queue, cl_mem data, cl_mem work, int sign);
void vkfft_destroy(vkfft *plan);

#endif
