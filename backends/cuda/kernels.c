/* The kernels' module. All that open one card share it, as loading stops the card's other work. */
#include <pthread.h>
#include <string.h>

#include "embed.h"
#include "library.h"

EMBED(kernel_image, IMAGE_FILE);

typedef struct shared_module {
  struct shared_module *next;
  CUcontext context;
  CUmodule module;
  size_t users;
} shared_module;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shared_module *modules;

/* The driver chooses within nvcc's image. From compile_kernels.py's list, it takes the first that
 * suits the card. */
static CUresult load_image(CUmodule *module) {
  if (!IMAGE_IS_LIST)
    return cuda.cuModuleLoadData(module, kernel_image);
  CUresult result = CUDA_ERROR_NO_BINARY_FOR_GPU;
  uint64_t length = 0;
  for (const char *next = kernel_image; result != CUDA_SUCCESS; next += sizeof length + length) {
    memcpy(&length, next, sizeof length);
    if (length == 0)
      break;
    result = cuda.cuModuleLoadData(module, next + sizeof length);
  }
  return result;
}

static skw_status join_module(driver *self) {
  shared_module *found = modules;
  while (found && found->context != self->context)
    found = found->next;
  if (!found) {
    if (!(found = self->services->allocate(1, sizeof *found)))
      return SKW_ERROR_MEMORY;
    *found = (shared_module){modules, self->context, NULL, 0};
    modules = found;
  }
  self->module = found;
  found->users++;
  return found->module ? SKW_OK
                       : cuda_check(self->services, load_image(&found->module), "load the kernels");
}

skw_status cuda_load_kernels(driver *self) {
  pthread_mutex_lock(&lock);
  skw_status status = join_module(self);
  pthread_mutex_unlock(&lock);
  for (int k = 0; k < PORTABLE_KERNEL_COUNT && status == SKW_OK; k++)
    status = cuda_check(
        self->services,
        cuda.cuModuleGetFunction(&self->kernels[k], self->module->module, accel_kernels[k].name),
        "find a kernel");
  return status;
}

void cuda_leave_kernels(driver *self) {
  shared_module *own = self->module;
  pthread_mutex_lock(&lock);
  if (own && --own->users == 0) {
    shared_module **link = &modules;
    while (*link != own)
      link = &(*link)->next;
    *link = own->next;
    if (own->module)
      cuda.cuModuleUnload(own->module);
    self->services->release(own);
  }
  pthread_mutex_unlock(&lock);
}
