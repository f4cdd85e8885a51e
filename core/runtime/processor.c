#include "runtime/processor.h"

#include <stdio.h>
#include <string.h>

#include "runtime/placement.h"
#include "runtime/registry.h"
#include "runtime/settings.h"

#define END_OF(group, slot) (offsetof(group, slot) + sizeof(void (*)(void)))

/* Every group starts with its size, and then holds only functions. `size` is the group's size in
 * the first ABI: a slot that is added later must be optional, and looked for by its user. */
static bool group_is_whole(const void *group, size_t size, size_t optional_offset) {
  if (*(const size_t *)group < size)
    return false;
  for (size_t offset = sizeof(size_t); offset < size; offset += sizeof(void (*)(void))) {
    void (*slot)(void) = NULL;
    memcpy(&slot, (const char *)group + offset, sizeof slot);
    if (!slot && offset != optional_offset)
      return false;
  }
  return true;
}

static const char *find_flaw(const skw_backend *backend) {
  if (!backend->name || !backend->description)
    return "it has no name or no description";
  if (!backend->device || !group_is_whole(backend->device, END_OF(skw_device_group, wait),
                                          offsetof(skw_device_group, wrap)))
    return "its device group is incomplete";
  if (backend->gridder && !group_is_whole(backend->gridder, END_OF(skw_gridder_group, residual), 0))
    return "its gridder group is incomplete";
  if (backend->predict &&
      !group_is_whole(backend->predict, END_OF(skw_predict_group, from_components), 0))
    return "its predict group is incomplete";
  if (backend->fft && !group_is_whole(backend->fft, END_OF(skw_fft_group, convolve), 0))
    return "its fft group is incomplete";
  if (backend->clean && !group_is_whole(backend->clean, END_OF(skw_clean_group, stamp), 0))
    return "its clean group is incomplete";
  if (!backend->gridder != !backend->predict)
    return "it must have both of the gridder and predict groups, or neither";
  return NULL;
}

skw_status skw_backend_load(const char *name, skw_backend *backend) {
  const void *table = NULL;
  SKW_TRY(skw_module_load("backend", name, SKW_BACKEND_ABI, &table));
  const size_t size = ((const skw_backend *)table)->struct_size;
  *backend = (skw_backend){0};
  memcpy(backend, table, size < sizeof *backend ? size : sizeof *backend);
  const char *flaw = find_flaw(backend);
  if (flaw)
    return skw_fail(SKW_ERROR_UNSUPPORTED, "the backend '%s' is refused: %s", name, flaw);
  return SKW_OK;
}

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
  return SKW_OK;
}

void skw_processor_close(skw_processor *processor) {
  if (processor->device)
    processor->backend.device->close(processor->device);
  processor->device = NULL;
}

skw_status skw_buffer_create(const skw_processor *processor, size_t bytes, skw_buffer **buffer) {
  const skw_status status = processor->backend.device->allocate(processor->device, bytes, buffer);
  if (status != SKW_OK)
    *buffer = NULL;
  return status;
}

void skw_buffer_release(const skw_processor *processor, skw_buffer *buffer) {
  if (buffer)
    processor->backend.device->release(processor->device, buffer);
}

skw_status skw_buffer_upload(const skw_processor *processor, skw_buffer *to, const void *from,
                             size_t bytes) {
  return processor->backend.device->upload(processor->device, to, 0, from, bytes);
}

skw_status skw_buffer_download(const skw_processor *processor, void *to, const skw_buffer *from,
                               size_t bytes) {
  return processor->backend.device->download(processor->device, to, from, 0, bytes);
}

skw_status skw_buffer_copy(const skw_processor *processor, skw_buffer *to, const skw_buffer *from,
                           size_t bytes) {
  return processor->backend.device->copy(processor->device, to, from, bytes);
}

skw_status skw_buffer_zero(const skw_processor *processor, skw_buffer *buffer, size_t bytes) {
  return processor->backend.device->zero(processor->device, buffer, bytes);
}

skw_status skw_mirror_output(const skw_processor *processor, void *host, size_t bytes,
                             skw_mirror *mirror) {
  const skw_device_group *group = processor->backend.device;
  *mirror = (skw_mirror){processor, NULL, host, bytes, group->wrap != NULL};
  const skw_status status = group->wrap
                                ? group->wrap(processor->device, host, bytes, &mirror->buffer)
                                : skw_buffer_create(processor, bytes, &mirror->buffer);
  if (status != SKW_OK)
    mirror->buffer = NULL;
  return status;
}

skw_status skw_mirror_input(const skw_processor *processor, const void *host, size_t bytes,
                            skw_mirror *mirror) {
  SKW_TRY(skw_mirror_output(processor, (void *)host, bytes, mirror));
  const skw_status status = skw_mirror_push(mirror);
  if (status != SKW_OK)
    skw_mirror_close(mirror);
  return status;
}

skw_status skw_mirror_push(const skw_mirror *mirror) {
  if (mirror->shared)
    return SKW_OK;
  return skw_buffer_upload(mirror->processor, mirror->buffer, mirror->host, mirror->bytes);
}

skw_status skw_mirror_fetch(const skw_mirror *mirror) {
  if (mirror->shared)
    return mirror->processor->backend.device->wait(mirror->processor->device);
  return skw_buffer_download(mirror->processor, mirror->host, mirror->buffer, mirror->bytes);
}

void skw_mirror_close(skw_mirror *mirror) {
  skw_buffer_release(mirror->processor, mirror->buffer);
  mirror->buffer = NULL;
}
