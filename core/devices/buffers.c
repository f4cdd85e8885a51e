/* A processor's buffers, and mirrors of host memory. */
#include "devices/processor.h"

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
