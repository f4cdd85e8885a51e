/* Opening the libraries, and describing the devices or what is wrong with them. */
#include "library.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#define QUOTE(text) #text
#define EXPAND_AND_QUOTE(text) QUOTE(text)

enum { VERSION_MAJOR = 1000 };

const char driver_name[] = "cuda";
const char driver_description[] = "NVIDIA GPUs, with cuFFT";

cuda_calls cuda;
static int device_count;
static char problem[512]; /* empty if the driver is usable */

#define SET_PROBLEM(...) ((void)snprintf(problem, sizeof problem, __VA_ARGS__))
#define RESOLVE(name)                                                                              \
  *(void **)&cuda.name = dlsym(library, EXPAND_AND_QUOTE(name));                                   \
  complete &= cuda.name != NULL;

static const char *error_text(CUresult result) {
  const char *text = NULL;
  return cuda.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

static bool open_driver_library(int *cuda_major) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) {
    SET_PROBLEM("no NVIDIA driver (%s); install it, or give the container access to the GPU",
                dlerror());
    return false;
  }
  bool complete = true;
  DRIVER_CALLS(RESOLVE)
  int version = 0;
  if (cuda.cuDriverGetVersion && cuda.cuDriverGetVersion(&version) == CUDA_ERROR_STUB_LIBRARY)
    SET_PROBLEM("libcuda.so.1 is the toolkit's stub; take its folder off LD_LIBRARY_PATH");
  else if (!complete || version / VERSION_MAJOR < IMAGE_CUDA_MAJOR)
    SET_PROBLEM("the NVIDIA driver is too old: it has CUDA %d.%d and this build needs %d.0; update "
                "the driver, or build with an older toolkit",
                version / VERSION_MAJOR, version % VERSION_MAJOR / 10, IMAGE_CUDA_MAJOR);
  *cuda_major = version / VERSION_MAJOR;
  return !problem[0];
}

static bool start_driver(void) {
  CUresult result = cuda.cuInit(0);
  if (result == CUDA_SUCCESS)
    result = cuda.cuDeviceGetCount(&device_count);
  if (result == CUDA_ERROR_NO_DEVICE || (result == CUDA_SUCCESS && device_count == 0))
    SET_PROBLEM("the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  else if (result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
    SET_PROBLEM("libcuda.so.1 and the kernel's NVIDIA module differ in version; reboot, or "
                "reinstall the driver");
  else if (result != CUDA_SUCCESS)
    SET_PROBLEM("the NVIDIA driver did not start (%s); check nvidia-smi", error_text(result));
  return !problem[0];
}

/* cuFFT's version is one less than its CUDA's, and needs a driver at least as new. The calls that
 * we make are the same in all of them. */
static void *open_cufft(int cuda_major) {
  static const char *const folders[] = {"", TOOLKIT_LIBRARIES "/", "/usr/local/cuda/lib64/"};
  void *library = NULL;
  for (int version = cuda_major - 1; !library && version >= 10; version--)
    for (size_t f = 0; !library && f < sizeof folders / sizeof *folders; f++) {
      char path[PATH_MAX];
      (void)snprintf(path, sizeof path, "%slibcufft.so.%d", folders[f], version);
      library = dlopen(path, RTLD_NOW);
    }
  return library;
}

static void open_libraries(void) {
  int cuda_major = 0;
  if (!open_driver_library(&cuda_major) || !start_driver())
    return;
  void *library = open_cufft(cuda_major);
  bool complete = library != NULL;
  if (library) {
    CUFFT_CALLS(RESOLVE)
  }
  if (!complete)
    SET_PROBLEM("no usable libcufft.so for CUDA %d or older; install cuFFT, add its folder to "
                "LD_LIBRARY_PATH, or use -backend opencl",
                cuda_major);
}

skw_status driver_count(const skw_services *services, uint32_t *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  services->span_begin(services, "start driver");
  pthread_once(&once, open_libraries);
  services->span_end(services);
  *count = problem[0] ? 0 : (uint32_t)device_count;
  return problem[0] ? services->fail(SKW_ERROR_DEVICE, "%s", problem) : SKW_OK;
}

skw_status cuda_check(const skw_services *services, CUresult result, const char *action) {
  if (result == CUDA_SUCCESS)
    return SKW_OK;
  const char *remedy = "";
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
    remedy = "; build with this card in SKW_CUDA_ARCHITECTURES";
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    remedy = "; update the driver, or build with this card in SKW_CUDA_ARCHITECTURES";
  return services->fail(result == CUDA_ERROR_OUT_OF_MEMORY ? SKW_ERROR_MEMORY : SKW_ERROR_DEVICE,
                        "CUDA could not %s: %s%s", action, error_text(result), remedy);
}

skw_status cuda_enter(const driver *self) {
  return cuda_check(self->services, cuda.cuCtxSetCurrent(self->context), "select the device");
}

static int attribute_of(CUdevice device, CUdevice_attribute what) {
  int value = 0;
  return cuda.cuDeviceGetAttribute(&value, what, device) == CUDA_SUCCESS ? value : 0;
}

skw_status driver_describe(const skw_services *services, uint32_t index, skw_device_info *info) {
  uint32_t count = 0;
  SKW_TRY(driver_count(services, &count));
  CUdevice device = 0;
  size_t bytes = 0;
  CUresult result = cuda.cuDeviceGet(&device, (int)index);
  if (result == CUDA_SUCCESS)
    result = cuda.cuDeviceGetName(info->name, sizeof info->name, device);
  if (result == CUDA_SUCCESS)
    result = cuda.cuDeviceTotalMem(&bytes, device);
  SKW_TRY(cuda_check(services, result, "describe a device"));
  info->kind = SKW_DEVICE_GPU;
  info->memory_bytes = bytes;
  info->openings = DRIVER_OPENINGS;
  if (cuda.cuDeviceGetPCIBusId(info->pci_address, sizeof info->pci_address, device) != CUDA_SUCCESS)
    info->pci_address[0] = 0;
  for (char *c = info->pci_address; *c; c++)
    *c = (char)tolower((unsigned char)*c);

  const int architecture = 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (architecture < OLDEST_ARCHITECTURE)
    (void)snprintf(info->problem, sizeof info->problem,
                   "no kernel image for this card: it is sm_%d and the build starts at sm_%d; use "
                   "-backend opencl, or build with SKW_CUDA_ARCHITECTURES=%d and a toolkit that "
                   "has it",
                   architecture, OLDEST_ARCHITECTURE, architecture);
  else if (attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED)
    (void)snprintf(info->problem, sizeof info->problem,
                   "its compute mode is PROHIBITED; ask its administrator to allow computing");
  return SKW_OK;
}
