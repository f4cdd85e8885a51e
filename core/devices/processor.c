#include "devices/processor.h"

#include <stdio.h>
#include <string.h>

#include "runtime/placement.h"
#include "runtime/settings.h"

void skw_processor_describe(skw_context *context, const char *name, const skw_backend *backend,
                            uint32_t index, skw_processor *processor) {
  *processor = (skw_processor){.context = context, .backend = *backend, .index = index};
  skw_device_info *info = &processor->info;
  info->struct_size = sizeof *info;
  if (backend->device->describe(skw_context_services(context), index, info) != SKW_OK)
    (void)snprintf(info->problem, sizeof info->problem, "%s", skw_last_error());
  info->name[sizeof info->name - 1] = 0;
  info->pci_address[sizeof info->pci_address - 1] = 0;
  info->problem[sizeof info->problem - 1] = 0;
  if (strcmp(name, "cpu") == 0)
    (void)snprintf(processor->label, sizeof processor->label, "cpu");
  else
    (void)snprintf(processor->label, sizeof processor->label, "%s:%u", name, index);

  const skw_settings *settings = skw_context_settings(context);
  processor->memory_limit = (uint64_t)((double)info->memory_bytes * settings->gpu_fraction);
  if (settings->gpu_bytes && settings->gpu_bytes < processor->memory_limit)
    processor->memory_limit = settings->gpu_bytes;
  processor->numa_node =
      skw_placement_node_of_device(skw_context_placement(context), info->pci_address);
}

/* Other jobs may share the card, so the fraction of -gpu-mem is of what they leave. */
static void heed_free_memory(skw_processor *processor) {
  const skw_device_group *group = processor->backend.device;
  const bool tells = SKW_DEVICE_OFFERS(group, free_bytes);
  const uint64_t share = (uint64_t)((double)(tells ? group->free_bytes(processor->device) : 0) *
                                    skw_context_settings(processor->context)->gpu_fraction);
  if (share > 0 && share < processor->memory_limit)
    processor->memory_limit = share;
}

skw_status skw_processor_open(skw_processor *processor) {
  if (*processor->info.problem)
    return skw_fail(SKW_ERROR_DEVICE, "%s: %s", processor->label, processor->info.problem);
  const skw_device_request request = {.struct_size = sizeof request,
                                      .index = processor->index,
                                      .memory_limit = processor->memory_limit};
  skw_device *device = NULL;
  /* The driver's threads and pinned buffers take after the thread that opens it. */
  skw_binding binding;
  skw_placement_enter(skw_context_placement(processor->context), processor->numa_node, &binding);
  const skw_status status =
      processor->backend.device->open(skw_context_services(processor->context), &request, &device);
  skw_placement_leave(&binding);
  if (status != SKW_OK)
    return skw_fail(status, "%s: %s", processor->label, skw_last_error());
  processor->device = device;
  heed_free_memory(processor);
  return SKW_OK;
}

void skw_processor_close(skw_processor *processor) {
  if (processor->device)
    processor->backend.device->close(processor->device);
  processor->device = NULL;
}
