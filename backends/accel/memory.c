/* Device memory: the limit, a pool of released buffers, and spilling to the host.
 *
 * The accounting is our own, because drivers allocate lazily and some never refuse. */
#include "accel.h"

enum { GRANULE = 256, POOLED_BUFFERS = 32, SMALL_BYTES = 1 << 20 };
static const double MEBIBYTE = 1 << 20;

static void destroy_buffer(skw_device *device, skw_buffer *buffer) {
  device->services->span_begin(device->services, "free");
  driver_free(device->driver, buffer->memory);
  device->services->span_end(device->services);
  if (!buffer->on_host)
    device->held -= buffer->capacity;
  device->services->release(buffer);
}

static void destroy_from(skw_device *device, skw_buffer **link) {
  while (*link) {
    skw_buffer *buffer = *link;
    *link = buffer->next;
    destroy_buffer(device, buffer);
  }
}

void accel_empty_pool(skw_device *device) {
  destroy_from(device, &device->pool);
}

void accel_release(skw_device *device, skw_buffer *buffer) {
  if (!buffer)
    return;
  if (buffer->on_host) {
    destroy_buffer(device, buffer);
    return;
  }
  buffer->next = device->pool;
  device->pool = buffer;
  skw_buffer **link = &device->pool;
  for (int kept = 0; *link && kept < POOLED_BUFFERS; kept++)
    link = &(*link)->next;
  destroy_from(device, link);
}

static skw_buffer *take_from_pool(skw_device *device, size_t capacity) {
  for (skw_buffer **link = &device->pool; *link; link = &(*link)->next) {
    skw_buffer *buffer = *link;
    if (buffer->capacity >= capacity && buffer->capacity - capacity <= capacity / 8) {
      *link = buffer->next;
      return buffer;
    }
  }
  return NULL;
}

static skw_status obtain_memory(skw_device *device, accel_placement placement, skw_buffer *buffer) {
  const skw_services *services = device->services;
  const size_t capacity = buffer->capacity;
  /* The pool saves calls to the driver, but must not add much to the peak. */
  if (device->held + capacity > least_of(device->peak + device->peak / 16, device->limit))
    accel_empty_pool(device);

  buffer->on_host = device->held + capacity > device->limit;
  if (buffer->on_host && placement != MAY_SPILL)
    return services->fail(SKW_ERROR_MEMORY,
                          "the %s device has no room for %.1f MiB: %.1f of %.1f MiB are in use",
                          driver_name, (double)capacity / MEBIBYTE, (double)device->held / MEBIBYTE,
                          (double)device->limit / MEBIBYTE);
  skw_status status = driver_allocate(device->driver, capacity, buffer->on_host, &buffer->memory);
  if (status == SKW_ERROR_MEMORY && device->pool) {
    accel_empty_pool(device);
    status = driver_allocate(device->driver, capacity, buffer->on_host, &buffer->memory);
  }
  /* Smaller batches would not make a small buffer any smaller. */
  if (status == SKW_ERROR_MEMORY && !buffer->on_host &&
      (placement != ON_DEVICE || capacity <= SMALL_BYTES)) {
    buffer->on_host = true;
    status = driver_allocate(device->driver, capacity, true, &buffer->memory);
  }
  SKW_TRY(status);

  if (buffer->on_host && !device->has_spilled)
    services->log(services, SKW_LOG_WARNING,
                  "the %s device is full with %.0f MiB of this job; the rest stays in host memory, "
                  "which is slower",
                  driver_name, (double)device->held / MEBIBYTE);
  device->has_spilled |= buffer->on_host;
  device->held += buffer->on_host ? 0 : capacity;
  device->peak = most_of(device->peak, device->held);
  return SKW_OK;
}

skw_status accel_allocate(skw_device *device, size_t bytes, accel_placement placement,
                          skw_buffer **allocated) {
  const skw_services *services = device->services;
  if (bytes > SIZE_MAX / 2)
    return services->fail(SKW_ERROR_MEMORY, "no device has room for %zu bytes", bytes);
  const size_t capacity = pieces_of(most_of(bytes, 1), GRANULE) * GRANULE;
  skw_buffer *buffer = take_from_pool(device, capacity);
  if (!buffer) {
    buffer = services->allocate(1, sizeof *buffer);
    if (!buffer)
      return SKW_ERROR_MEMORY;
    *buffer = (skw_buffer){.capacity = capacity};
    const skw_status status = SPAN(services, "allocate", obtain_memory(device, placement, buffer));
    if (status != SKW_OK) {
      services->release(buffer);
      return status;
    }
  }
  buffer->bytes = bytes;
  *allocated = buffer;
  return SKW_OK;
}

skw_status accel_reserve(skw_device *device, size_t bytes, accel_placement placement,
                         skw_buffer **buffer) {
  if (*buffer && (*buffer)->capacity >= bytes) {
    (*buffer)->bytes = most_of((*buffer)->bytes, bytes);
    return SKW_OK;
  }
  accel_release(device, *buffer);
  *buffer = NULL;
  return accel_allocate(device, bytes, placement, buffer);
}
