/* Our own kernels, in the form that suits the device. */
#include <string.h>

#include "embed.h"
#include "opencl.h"

EMBED(atomics_source, ATOMICS_FILE);
EMBED(portable_source, PORTABLE_FILE);
EMBED(gpu_source, GPU_FILE);
EMBED(cpu_source, CPU_FILE);

/* Of cl_ext_float_atomics, which older headers lack. */
enum { EXT_FLOAT_ATOMICS = 0x4231, EXT_GLOBAL_ADD = 1 << 1 };

/* The options under which atomics.cl may compile, or NULL. Only NVIDIA's own driver has the first
 * extension; Mesa's, on the same cards, takes no PTX. */
static const char *options_for_atomics(cl_device_id device) {
  if (opencl_has_extension(device, "cl_nv_compiler_options"))
    return "-cl-std=CL1.2 -w -DINLINE_PTX";
  /* Ask the device: Intel's compiler does not define the extension's feature macros. */
  cl_bitfield operations = 0;
  if (opencl_has_extension(device, "cl_ext_float_atomics"))
    clGetDeviceInfo(device, EXT_FLOAT_ATOMICS, sizeof operations, &operations, NULL);
  if (!(operations & EXT_GLOBAL_ADD))
    return NULL;
  char version[256];
  opencl_device_text(device, CL_DEVICE_VERSION, version, sizeof version);
  return strcmp(version, "OpenCL 3") < 0 ? "-cl-std=CL2.0 -w" : "-cl-std=CL3.0 -w";
}

skw_status opencl_load_kernels(driver *self, bool cpu_shapes, opencl_atomics atomics) {
  const skw_services *services = self->services;
  const char *parts[] = {atomics_source, portable_source, cpu_shapes ? cpu_source : gpu_source};
  const opencl_source native = {parts, 3, options_for_atomics(self->device)};
  const opencl_source plain = {parts + 1, 2, "-cl-std=CL1.2 -w"};
  if (atomics != ATOMICS_PORTABLE && native.options &&
      opencl_build(self, &native, &self->program) != CL_SUCCESS)
    services->log(services, SKW_LOG_VERBOSE, "opencl: the driver's float atomics did not compile%s",
                  self->build_log);
  const bool is_native = self->program;
  if (!is_native && atomics == ATOMICS_NATIVE)
    return services->fail(SKW_ERROR_UNSUPPORTED, "this OpenCL driver has no native float atomics%s",
                          self->build_log);
  if (!is_native)
    SKW_TRY(opencl_check_build(self, opencl_build(self, &plain, &self->program),
                               "compile the kernels"));
  services->log(services, SKW_LOG_VERBOSE, "opencl: the kernels were %s, for a %s, with %s atomics",
                self->programs_loaded ? "in the cache" : "compiled", cpu_shapes ? "CPU" : "GPU",
                is_native ? "native" : "portable");
  cl_int result = CL_SUCCESS;
  const int count = cpu_shapes ? KERNEL_COUNT : PORTABLE_KERNEL_COUNT;
  for (int k = cpu_shapes ? SHARED_KERNELS_START : 0; k < count && result == CL_SUCCESS; k++)
    self->kernels[k] = clCreateKernel(self->program, accel_kernels[k].name, &result);
  return opencl_check(services, result, "find a kernel");
}
