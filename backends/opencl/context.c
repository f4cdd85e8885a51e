/* One context for each open device. */
#include <pthread.h>

#include "opencl.h"

typedef struct shared_context {
  cl_device_id device;
  cl_context context;
  size_t users;
} shared_context;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shared_context contexts[MAX_DEVICES];

static shared_context *entry_of(cl_device_id device) {
  shared_context *entry = contexts;
  while (entry->device && entry->device != device)
    entry++;
  entry->device = device;
  return entry;
}

static cl_int create_context(shared_context *entry) {
  cl_platform_id platform = NULL;
  cl_int result =
      clGetDeviceInfo(entry->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                              0};
  if (result == CL_SUCCESS)
    entry->context = clCreateContext(properties, 1, &entry->device, NULL, NULL, &result);
  return result;
}

cl_int opencl_join_context(cl_device_id device, cl_context *context) {
  pthread_mutex_lock(&lock);
  shared_context *entry = entry_of(device);
  const cl_int result = entry->users ? CL_SUCCESS : create_context(entry);
  if (result == CL_SUCCESS) {
    entry->users++;
    *context = entry->context;
  }
  pthread_mutex_unlock(&lock);
  return result;
}

void opencl_leave_context(cl_device_id device) {
  pthread_mutex_lock(&lock);
  shared_context *entry = entry_of(device);
  if (--entry->users == 0)
    clReleaseContext(entry->context);
  pthread_mutex_unlock(&lock);
}
