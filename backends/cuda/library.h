/* The CUDA driver and cuFFT, opened at run time, and the driver's state. */
#ifndef SKW_CUDA_LIBRARY_H
#define SKW_CUDA_LIBRARY_H

#include <cuda.h>
#include <cufft.h>

#include "driver.h"

/* cuda.h maps many of these names to versioned ones, here as everywhere. */
/* clang-format off */
#define DRIVER_CALLS(X) \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) \
  X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceGetPCIBusId) X(cuDeviceTotalMem) \
  X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxSetCurrent) \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuLaunchKernel) \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventSynchronize) \
  X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemHostGetDevicePointer) \
  X(cuMemGetInfo) X(cuMemcpyAsync)
#define CUFFT_CALLS(X) \
  X(cufftCreate) X(cufftDestroy) X(cufftSetAutoAllocation) X(cufftMakePlanMany64) \
  X(cufftSetStream) X(cufftSetWorkArea) X(cufftExecC2C)
/* clang-format on */

#define CALL_FIELD(name) __typeof__(name) *name; /* NOLINT(*-macro-parentheses) */
typedef struct cuda_calls {
  DRIVER_CALLS(CALL_FIELD)
  CUFFT_CALLS(CALL_FIELD)
} cuda_calls;

/* The driver's calls are valid once driver_count has succeeded. */
extern cuda_calls cuda;

struct driver {
  const skw_services *services;
  CUdevice device;
  CUcontext context;
  struct shared_module *module;
  CUfunction kernels[PORTABLE_KERNEL_COUNT];
  CUstream stream, early_stream;
  void *stages;
  CUevent transfers[DRIVER_MAX_STAGES];
};

struct driver_memory {
  CUdeviceptr address;
  void *host; /* NULL unless it is mapped host memory */
};

skw_status cuda_check(const skw_services *services, CUresult result, const char *action);
/* Makes the device's context current, as any thread may call. */
skw_status cuda_enter(const driver *self);
/* kernels.c. Leaving is fine after a failure. */
skw_status cuda_load_kernels(driver *self);
void cuda_leave_kernels(driver *self);
/* Enters, and waits for the queued work, before something is destroyed. */
void cuda_drain(const driver *self);

#endif
