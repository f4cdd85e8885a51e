/* Finding and describing the devices of every platform. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "../../kernels_cl/parameters.h"
#include "opencl.h"

enum { MAX_PLATFORMS = 16, LOCAL_BYTES = 32 << 10 };
/* Queries that not every version of the headers names. */
enum {
  KHR_PCI_BUS_INFO = 0x410F,
  NV_PCI_BUS = 0x4008,
  NV_PCI_SLOT,
  NV_PCI_DOMAIN,
  AMD_TOPOLOGY = 0x4037
};

const char driver_name[] = "opencl";
const char driver_description[] = "OpenCL 1.2 devices, with VkFFT or clFFT";

/* Some drivers cannot start from two threads at once, so the list is made a single time. */
static struct {
  cl_uint platforms, count;
  cl_device_id devices[MAX_DEVICES];
  opencl_registry registry;
} found;

static void find_devices(void) {
  cl_platform_id platforms[MAX_PLATFORMS];
  if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &found.platforms) != CL_SUCCESS)
    found.platforms = 0;
  opencl_read_registry(&found.registry);
  for (cl_uint p = 0; p < found.platforms && p < MAX_PLATFORMS && found.count < MAX_DEVICES; p++) {
    const cl_uint room = MAX_DEVICES - found.count;
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, room, found.devices + found.count,
                       &count) == CL_SUCCESS)
      found.count += count < room ? count : room;
  }
}

skw_status driver_count(const skw_services *services, uint32_t *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_devices);
  *count = found.count;
  const char *faults = found.registry.faults;
  if (found.count == 0 && faults[0])
    return services->fail(SKW_ERROR_DEVICE, "a registered OpenCL driver did not load: %s", faults);
  if (found.platforms == 0 && found.registry.count == 0)
    return services->fail(
        SKW_ERROR_DEVICE,
        "no OpenCL driver (ICD) is registered in /etc/OpenCL/vendors or "
        "OCL_ICD_VENDORS; install the GPU maker's, or pocl-opencl-icd for the CPU");
  if (found.count == 0)
    return services->fail(SKW_ERROR_DEVICE,
                          "the OpenCL drivers found no device; check that the card's kernel module "
                          "is loaded, and that you may open its files in /dev");
  static atomic_flag told = ATOMIC_FLAG_INIT;
  if (faults[0] && !atomic_flag_test_and_set(&told))
    services->log(services, SKW_LOG_WARNING, "a registered OpenCL driver did not load: %s", faults);
  return SKW_OK;
}

skw_status opencl_find_device(const skw_services *services, uint32_t index, cl_device_id *device) {
  uint32_t count = 0;
  SKW_TRY(driver_count(services, &count));
  if (index >= count)
    return services->fail(SKW_ERROR_ARGUMENT, "there is no opencl device %u", index);
  *device = found.devices[index];
  return SKW_OK;
}

#define ASK(device, what, answer)                                                                  \
  (clGetDeviceInfo(device, what, sizeof(answer), &(answer), NULL) == CL_SUCCESS)

void opencl_device_text(cl_device_id device, cl_device_info what, char *text, size_t size) {
  if (clGetDeviceInfo(device, what, size, text, NULL) != CL_SUCCESS)
    text[0] = 0;
}

static skw_device_kind kind_of(cl_device_id device) {
  cl_device_type type = 0;
  (void)ASK(device, CL_DEVICE_TYPE, type);
  type &= ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
  if (type == CL_DEVICE_TYPE_CPU)
    return SKW_DEVICE_CPU;
  return type == CL_DEVICE_TYPE_GPU ? SKW_DEVICE_GPU : SKW_DEVICE_OTHER;
}

/* Mesa's llvmpipe leaves a work-item's loops after 65535 turns, which the CPU's shapes exceed. */
bool opencl_takes_cpu_shapes(cl_device_id device) {
  char name[1024];
  opencl_device_text(device, CL_DEVICE_NAME, name, sizeof name);
  return kind_of(device) == SKW_DEVICE_CPU && !strstr(name, "llvmpipe");
}

bool opencl_has_extension(cl_device_id device, const char *name) {
  char extensions[16384];
  opencl_device_text(device, CL_DEVICE_EXTENSIONS, extensions, sizeof extensions);
  return strstr(extensions, name);
}

/* The standard extension is recent; before it, NVIDIA and AMD each had their own. */
static bool find_pci_address(cl_device_id device, cl_uint address[4]) {
  if (opencl_has_extension(device, "cl_khr_pci_bus_info"))
    return clGetDeviceInfo(device, KHR_PCI_BUS_INFO, 4 * sizeof *address, address, NULL) ==
           CL_SUCCESS;
  cl_uint slot = 0;
  if (opencl_has_extension(device, "cl_nv_device_attribute_query") &&
      ASK(device, NV_PCI_BUS, address[1]) && ASK(device, NV_PCI_SLOT, slot)) {
    (void)ASK(device, NV_PCI_DOMAIN, address[0]);
    address[2] = slot >> 3;
    address[3] = slot & 7;
    return true;
  }
  struct {
    cl_uint type; /* 1 for PCI Express */
    cl_uchar unused[17], place[3];
  } topology = {0};
  if (!opencl_has_extension(device, "cl_amd_device_attribute_query") ||
      !ASK(device, AMD_TOPOLOGY, topology))
    return false;
  for (int i = 0; i < 3; i++)
    address[i + 1] = topology.place[i];
  return topology.type == 1;
}

static const char *problem_of(cl_device_id device) {
  char version[256];
  cl_bool available = CL_FALSE, compiles = CL_FALSE;
  size_t group = 0, sides[8] = {0};
  cl_device_fp_config floats = 0;
  cl_ulong local = 0;
  opencl_device_text(device, CL_DEVICE_VERSION, version, sizeof version);
  if (!ASK(device, CL_DEVICE_AVAILABLE, available) || !available)
    return "its driver reports it as unavailable; check that nothing else holds it";
  if (strncmp(version, "OpenCL 1.2", strlen("OpenCL 1.2")) < 0)
    return "its driver is older than OpenCL 1.2; update the driver";
  if (!ASK(device, CL_DEVICE_COMPILER_AVAILABLE, compiles) || !compiles)
    return "its driver has no compiler; install the maker's full OpenCL package";
  if (!ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group) || group < GROUP ||
      !ASK(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides) || sides[0] < GROUP || sides[1] < BLOCK ||
      !ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, local) || local < LOCAL_BYTES)
    return "the kernels need groups of 256 work-items and 32 KiB of local memory; use another "
           "device";
  /* Only the full profile promises these, and sums of float pairs rest on them. */
  const cl_device_fp_config ieee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  if (!ASK(device, CL_DEVICE_SINGLE_FP_CONFIG, floats) || (floats & ieee) != ieee)
    return "its floats do not round to nearest, or have no NaN; use another device";
  return "";
}

skw_status driver_describe(const skw_services *services, uint32_t index, skw_device_info *info) {
  cl_device_id device = NULL;
  SKW_TRY(opencl_find_device(services, index, &device));
  char name[1024];
  cl_uint pci[4] = {0};
  opencl_device_text(device, CL_DEVICE_NAME, name, sizeof name);
  (void)snprintf(info->name, sizeof info->name, "%.127s", name);
  info->kind = kind_of(device);
  info->openings = info->kind == SKW_DEVICE_GPU ? DRIVER_OPENINGS : 0;
  (void)ASK(device, CL_DEVICE_GLOBAL_MEM_SIZE, info->memory_bytes);
  if (find_pci_address(device, pci))
    (void)snprintf(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.%x",
                   pci[0] & 0xffff, pci[1] & 0xff, pci[2] & 0xff, pci[3] & 7);
  (void)snprintf(info->problem, sizeof info->problem, "%s", problem_of(device));
  return SKW_OK;
}
