#include "devices/inventory.h"

#include <string.h>

#include "devices/pool.h"
#include "runtime/settings.h"

void skw_backend_names(skw_module_names *names) {
  static const char *const shipped[] = {"cpu", "cuda", "opencl"};
  skw_module_list("backend", names);
  for (size_t i = 0; i < sizeof shipped / sizeof *shipped; i++)
    skw_module_names_add(names, shipped[i], strlen(shipped[i]));
}

/* The loader names what is missing, but not where to get it. */
static const char *remedy_for(const char *cause) {
  static const char *const remedies[][2] = {
      {"libcuda.so", ". There is no NVIDIA driver: install it, or give the container its GPUs"},
      {"libcufft", ". Install the CUDA runtime libraries, or add them to LD_LIBRARY_PATH"},
      {"libOpenCL", ". Install an OpenCL loader (ocl-icd-libopencl1) and the device's driver"},
      {"libclFFT", ". Install clFFT (libclfft2)"},
      {"'cuda' is not installed",
       ". Install the CUDA toolkit and build skyweft again, or install the package skyweft-cuda"},
      {"'opencl' is not installed",
       ". Install ocl-icd-opencl-dev, libvkfft-dev and libclfft-dev and build skyweft again, or "
       "install the package skyweft-opencl"}};
  for (size_t i = 0; i < sizeof remedies / sizeof *remedies; i++)
    if (strstr(cause, remedies[i][0]))
      return remedies[i][1];
  return "";
}

skw_status skw_plugin_load(skw_context *context, const char *name, skw_plugin *plugin) {
  *plugin = (skw_plugin){.name = name};
  skw_backend backend;
  skw_status status = skw_backend_load(name, &backend);
  if (status != SKW_OK)
    return skw_fail(status, "%s%s", skw_last_error(), remedy_for(skw_last_error()));
  plugin->backend = backend;
  uint32_t devices = 0;
  status = backend.device->count(skw_context_services(context), &devices);
  if (status != SKW_OK)
    return skw_fail(status, "%s: %s", name, skw_last_error());
  plugin->devices = devices;
  return devices > 0 ? SKW_OK : skw_fail(SKW_ERROR_DEVICE, "%s: no device was found", name);
}

skw_processor skw_plugin_device(skw_context *context, const skw_plugin *plugin, uint32_t index) {
  skw_processor processor;
  skw_processor_describe(context, plugin->name, &plugin->backend, index, &processor);
  return processor;
}

typedef skw_status visitor(void *user, const skw_processor *processor);

static skw_status visit_chosen(skw_context *context, visitor *visit, void *user) {
  skw_pool pool = {0};
  skw_status status = skw_pool_choose(context, &pool);
  for (size_t i = 0; i < pool.count && status == SKW_OK; i++)
    status = visit(user, &pool.workers[i].processor);
  skw_pool_close(&pool);
  return status;
}

skw_status skw_visit_devices(skw_context *context, visitor *visit, void *user) {
  const skw_settings *settings = skw_context_settings(context);
  if (settings->backend || settings->devices)
    return visit_chosen(context, visit, user);
  skw_module_names names;
  skw_backend_names(&names);
  for (size_t i = 0; i < names.count; i++) {
    skw_plugin plugin;
    if (skw_plugin_load(context, names.names[i], &plugin) != SKW_OK)
      skw_log(context, SKW_LOG_WARNING, "%s is left out: %s", plugin.name, skw_last_error());
    for (uint32_t index = 0; index < plugin.devices; index++) {
      skw_processor processor = skw_plugin_device(context, &plugin, index);
      if (skw_processor_open(&processor) != SKW_OK) {
        skw_log(context, SKW_LOG_WARNING, "a device is left out: %s", skw_last_error());
        continue;
      }
      const skw_status status = visit(user, &processor);
      skw_processor_close(&processor);
      SKW_TRY(status);
    }
  }
  return SKW_OK;
}
