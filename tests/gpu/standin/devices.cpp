// Devices, contexts, modules and injected faults.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "standin.hpp"

struct CUctx_st {
  bool lost;
};

namespace {

constexpr int most_devices = 8;
std::mutex the_lock;
CUctx_st contexts[most_devices];
thread_local CUcontext current;

// SKW_STANDIN_FAIL_<call>=N fails that call the Nth time.
CUresult injected_fault(const char *name) {
  static long calls;
  const long fatal = standin::setting((std::string("FAIL_") + name).c_str(), 0);
  if (fatal == 0 || ++calls != fatal)
    return CUDA_SUCCESS;
  if (std::strstr(name, "Alloc"))
    return CUDA_ERROR_OUT_OF_MEMORY;
  standin::lose_device();
  return CUDA_ERROR_LAUNCH_FAILED;
}

} // namespace

long standin::setting(const char *name, long otherwise) {
  const char *text = std::getenv((std::string("SKW_STANDIN_") + name).c_str());
  return text ? std::strtol(text, nullptr, 10) : otherwise;
}

void standin::lose_device() {
  if (current)
    current->lost = true;
}

standin::Call::Call(const char *name, bool needs_context) : lock(the_lock) {
  if (needs_context && !current)
    error = CUDA_ERROR_INVALID_CONTEXT;
  else
    error = needs_context && current->lost ? CUDA_ERROR_LAUNCH_FAILED : injected_fault(name);
}

CUresult cuInit(unsigned /*flags*/) {
  return standin::setting("DEVICES", 1) > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) {
  *version = int(standin::setting("VERSION", CUDA_VERSION));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  *pStr = error == CUDA_ERROR_OUT_OF_MEMORY   ? "out of memory"
          : error == CUDA_ERROR_LAUNCH_FAILED ? "unspecified launch failure"
                                              : "invalid use of the stand-in driver";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  *count = std::min(int(standin::setting("DEVICES", 1)), most_devices);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  int count = 0;
  cuDeviceGetCount(&count);
  *device = ordinal;
  return ordinal >= 0 && ordinal < count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice /*device*/) {
  (void)std::snprintf(name, length, "CPU stand-in for a GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *pciBusId, int length, CUdevice device) {
  (void)std::snprintf(pciBusId, length, "0000:%02X:00.0", 0x3b + device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice /*device*/) {
  *bytes = size_t(standin::setting("MEBIBYTES", 8192)) << 20;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice /*device*/) {
  const int architecture = int(standin::setting("ARCHITECTURE", 90));
  *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? architecture / 10
        : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? architecture % 10
                                                                 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice device) {
  STANDIN_CALL("cuDevicePrimaryCtxRetain", false);
  *pctx = &contexts[device];
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  current = nullptr;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  current = ctx;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  STANDIN_CALL("cuModuleLoadData");
  const uint32_t fatbin_magic = 0xba55ed50;
  *module = reinterpret_cast<CUmodule>(current);
  return std::memcmp(image, &fatbin_magic, sizeof fatbin_magic) == 0 ? CUDA_SUCCESS
                                                                     : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleUnload(CUmodule /*module*/) {
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule /*module*/, const char *name) {
  STANDIN_CALL("cuModuleGetFunction");
  *hfunc = reinterpret_cast<CUfunction>(const_cast<standin::Kernel *>(standin::find_kernel(name)));
  return *hfunc ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
