/* Uploads and downloads, through stages of pinned memory.
 *
 * One thread copies to or from the stages far more slowly than the bus does. So a long transfer is
 * cut into parts, each with a thread and two stages. */
#include <string.h>

#include "accel.h"

/* It takes its stages in turn, from `next`. */
typedef struct part {
  const skw_device *device;
  driver_memory *memory;
  size_t offset, bytes;
  char *host;
  bool early;
  int first_stage, stages, next;
} part;

static char *stage_memory(const part *own, int stage) {
  return own->device->traits.stages + (size_t)stage * DRIVER_STAGE_BYTES;
}

static int stage_of(const part *own, size_t piece) {
  return own->first_stage + (int)((own->next + piece) % own->stages);
}

static size_t piece_bytes(const part *own, size_t piece) {
  return least_of(own->bytes - piece * DRIVER_STAGE_BYTES, DRIVER_STAGE_BYTES);
}

/* The host fills one stage while the others are on their way. */
static skw_status write_part(const part *own) {
  for (size_t piece = 0; piece < pieces_of(own->bytes, DRIVER_STAGE_BYTES); piece++) {
    const size_t start = piece * DRIVER_STAGE_BYTES, length = piece_bytes(own, piece);
    const int stage = stage_of(own, piece);
    SKW_TRY(driver_wait_for_stage(own->device->driver, stage));
    memcpy(stage_memory(own, stage), own->host + start, length);
    SKW_TRY(driver_write(own->device->driver, stage, own->memory, own->offset + start, length,
                         own->early));
  }
  return SKW_OK;
}

/* The device runs as many pieces ahead of the host as there are stages. */
static skw_status read_part(const part *own) {
  const size_t pieces = pieces_of(own->bytes, DRIVER_STAGE_BYTES);
  const size_t ahead = least_of(own->stages, pieces);
  if (ahead == 0)
    return SKW_OK;
  for (size_t piece = 0; piece < pieces + ahead; piece++) {
    const int stage = stage_of(own, piece % ahead);
    SKW_TRY(driver_wait_for_stage(own->device->driver, stage));
    if (piece >= ahead)
      memcpy(own->host + (piece - ahead) * DRIVER_STAGE_BYTES, stage_memory(own, stage),
             piece_bytes(own, piece - ahead));
    if (piece < pieces)
      SKW_TRY(driver_read(own->device->driver, stage, own->memory,
                          own->offset + piece * DRIVER_STAGE_BYTES, piece_bytes(own, piece)));
  }
  return SKW_OK;
}

static skw_status move(skw_device *device, part whole, skw_status (*move_part)(const part *)) {
  const size_t pieces = pieces_of(whole.bytes, DRIVER_STAGE_BYTES);
  const int threads = (int)(least_of(device->traits.stage_count, pieces) / 2);
  whole.stages = device->traits.stage_count;
  whole.next = device->next_stage;
  device->next_stage = (int)((whole.next + pieces) % whole.stages);
  if (threads < 2)
    return move_part(&whole);
  bool failed = false;
#pragma omp parallel for num_threads(threads) reduction(|| : failed)
  for (int t = 0; t < threads; t++) {
    const size_t start = pieces * t / threads * DRIVER_STAGE_BYTES;
    const size_t end = least_of(pieces * (t + 1) / threads * DRIVER_STAGE_BYTES, whole.bytes);
    failed = move_part(&(part){device, whole.memory, whole.offset + start, end - start,
                               whole.host + start, whole.early, 2 * t, 2, 0}) != SKW_OK ||
             failed;
  }
  /* A message stays with its own thread, so this one must meet the failure for itself. */
  return failed ? move_part(&whole) : SKW_OK;
}

/* If nothing queued touches the buffer, the transfer overlaps the kernels that are running. */
skw_status accel_upload(skw_device *device, skw_buffer *to, size_t offset, const void *from,
                        size_t bytes) {
  SKW_TRY(accel_check_size(device, to, offset + bytes));
  const part whole = {device, to->memory,   offset,
                      bytes,  (char *)from, .early = to->last_use != device->epoch};
  device->uploaded += bytes;
  return SPAN(device->services, "upload", move(device, whole, write_part));
}

skw_status accel_download(skw_device *device, void *to, const skw_buffer *from, size_t offset,
                          size_t bytes) {
  SKW_TRY(accel_check_size(device, from, offset + bytes));
  if (bytes == 0)
    return SKW_OK;
  const part whole = {device, from->memory, offset, bytes, .host = to};
  SKW_TRY(SPAN(device->services, "download", move(device, whole, read_part)));
  device->downloaded += bytes;
  accel_note_round_trip(device);
  return SKW_OK;
}

skw_status accel_send(skw_device *device, const void *from, size_t bytes, skw_buffer **buffer) {
  SKW_TRY(accel_reserve(device, bytes, ON_DEVICE, buffer));
  return accel_upload(device, *buffer, 0, from, bytes);
}
