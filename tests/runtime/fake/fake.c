#include "fake.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BUFFERS = 256, BYTES_PER_PLANNED_SAMPLE = 16, BYTES_PER_GRID_PIXEL = 16 };

SKW_EXPORT skw_backend skyweft_backend;
SKW_EXPORT fake_machine skyweft_fake = {
    1, {{.memory = 1 << 30}, {.memory = 1 << 30}}, &skyweft_backend};

/* Devices and buffers are the CPU backend's own, so that its fft and clean groups can take them. */
static const skw_backend *cpu;

typedef struct slot {
  fake_card *card;
  skw_device *device;
  const skw_services *services;
  struct {
    skw_buffer *buffer;
    size_t bytes;
  } buffers[MAX_BUFFERS];
} slot;

static slot slots[2];

struct skw_gridder {
  slot *owner;
  skw_gridder *inner; /* NULL while the scheduler times a fast card */
  size_t bytes;
  bool timing, is_proof;
};

static slot *slot_of(const skw_device *device) {
  return &slots[slots[1].device == device];
}

static bool strikes(int *countdown) {
  return *countdown > 0 && --*countdown == 0;
}

static skw_status check_present(const slot *self) {
  return self->card->lost ? self->services->fail(SKW_ERROR_DEVICE, "the device was lost") : SKW_OK;
}

static skw_status take_memory(const slot *self, size_t bytes) {
  fake_card *card = self->card;
  SKW_TRY(check_present(self));
  if (strikes(&card->allocations_to_failure) ||
      bytes > card->limit - card->taken_by_others - card->used)
    return self->services->fail(SKW_ERROR_MEMORY, "the fake device is full");
  card->used += bytes;
  card->peak = card->used > card->peak ? card->used : card->peak;
  return SKW_OK;
}

static skw_status launch(const slot *self) {
  self->card->lost |= strikes(&self->card->launches_to_loss);
  if (strikes(&self->card->launches_to_failure))
    return self->services->fail(SKW_ERROR_DEVICE, "the launch failed");
  return check_present(self);
}

static skw_status count_devices(const skw_services *services, uint32_t *count) {
  /* For a test that runs the command, and so cannot reach skyweft_fake. */
  const char *cards = getenv("FAKE_CARDS");
  *count = cards ? (uint32_t)strtoul(cards, NULL, 10) : skyweft_fake.count;
  return *count ? SKW_OK : services->fail(SKW_ERROR_DEVICE, "the fake driver is too old");
}

static skw_status describe(const skw_services *services, uint32_t index, skw_device_info *info) {
  (void)services;
  const fake_card *card = &skyweft_fake.cards[index];
  info->kind = card->is_not_a_gpu ? SKW_DEVICE_CPU : SKW_DEVICE_GPU;
  info->memory_bytes = card->memory;
  (void)snprintf(info->name, sizeof info->name, "Fake \"card\"");
  (void)snprintf(info->pci_address, sizeof info->pci_address, "0000:%s:00.0", index ? "81" : "01");
  (void)snprintf(info->problem, sizeof info->problem, "%s", card->problem ? card->problem : "");
  return SKW_OK;
}

static skw_status open_device(const skw_services *services, const skw_device_request *request,
                              skw_device **device) {
  fake_card *card = &skyweft_fake.cards[request->index];
  if (card->fails_to_open)
    return services->fail(SKW_ERROR_DEVICE, "the fake device is busy");
  skw_device_request inner = *request;
  inner.index = 0;
  SKW_TRY(cpu->device->open(services, &inner, device));
  slots[request->index] = (slot){.card = card, .device = *device, .services = services};
  card->limit = request->memory_limit;
  return SKW_OK;
}

static void close_device(skw_device *device) {
  slot *self = slot_of(device);
  if (self->card->used != 0)
    abort(); /* the core has leaked device memory */
  self->device = NULL;
  cpu->device->close(device);
}

static size_t find_buffer(const slot *self, const skw_buffer *buffer) {
  for (size_t i = 0; i < MAX_BUFFERS; i++)
    if (self->buffers[i].buffer == buffer)
      return i;
  abort(); /* it belongs to another device */
}

static skw_status allocate(skw_device *device, size_t bytes, skw_buffer **buffer) {
  slot *self = slot_of(device);
  SKW_TRY(take_memory(self, bytes));
  void *poison = malloc(bytes + 1);
  if (!poison || cpu->device->allocate(device, bytes, buffer) != SKW_OK)
    abort();
  (void)cpu->device->upload(device, *buffer, 0, memset(poison, 0xff, bytes), bytes);
  free(poison);
  const size_t place = find_buffer(self, NULL);
  self->buffers[place].buffer = *buffer;
  self->buffers[place].bytes = bytes;
  return SKW_OK;
}

static void release(skw_device *device, skw_buffer *buffer) {
  slot *self = slot_of(device);
  const size_t place = find_buffer(self, buffer);
  self->card->used -= self->buffers[place].bytes;
  self->buffers[place].buffer = NULL;
  cpu->device->release(device, buffer);
}

static skw_status upload(skw_device *device, skw_buffer *to, size_t offset, const void *from,
                         size_t bytes) {
  SKW_TRY(check_present(slot_of(device)));
  (void)find_buffer(slot_of(device), to);
  slot_of(device)->card->uploaded += bytes;
  return cpu->device->upload(device, to, offset, from, bytes);
}

static skw_status download(skw_device *device, void *to, const skw_buffer *from, size_t offset,
                           size_t bytes) {
  SKW_TRY(check_present(slot_of(device)));
  (void)find_buffer(slot_of(device), from);
  slot_of(device)->card->downloaded += bytes;
  return cpu->device->download(device, to, from, offset, bytes);
}

static skw_status create_gridder(skw_device *device, const skw_gridder_request *request,
                                 skw_gridder **gridder) {
  const size_t samples = skw_coordinates_count(request->coordinates);
  const size_t pixels = (size_t)request->geometry->width * request->geometry->height;
  /* A new device must first image 200 samples on 32 x 32 pixels, which no count includes. */
  if (samples == 200 && pixels == 1024) {
    if (!(*gridder = malloc(sizeof **gridder)))
      abort();
    **gridder = (skw_gridder){slot_of(device), .is_proof = true};
    return cpu->gridder->create(device, request, &(*gridder)->inner);
  }
  /* The scheduler's standard problem is known by its one sample for each pixel. */
  skw_gridder made = {
      slot_of(device), NULL, samples * BYTES_PER_PLANNED_SAMPLE + pixels * BYTES_PER_GRID_PIXEL,
      samples == pixels && request->geometry->width == request->geometry->height, false};
  fake_card *card = made.owner->card;
  if (request->required & card->refused_features)
    return SKW_ERROR_UNSUPPORTED;
  SKW_TRY(take_memory(made.owner, made.bytes));
  if (!made.timing || card->is_slow) {
    const skw_status status = cpu->gridder->create(device, request, &made.inner);
    card->used -= status == SKW_OK ? 0 : made.bytes;
    SKW_TRY(status);
  }
  card->plans += !made.timing;
  card->samples_planned += made.timing ? 0 : samples;
  if (!(*gridder = malloc(sizeof made)))
    abort();
  **gridder = made;
  return SKW_OK;
}

static void destroy_gridder(skw_gridder *gridder) {
  gridder->owner->card->used -= gridder->bytes;
  if (gridder->is_proof)
    gridder->owner->card->uploaded = gridder->owner->card->downloaded = 0;
  if (gridder->inner)
    cpu->gridder->destroy(gridder->inner);
  free(gridder);
}

static skw_status launch_pass(const skw_gridder *gridder, const skw_gridder_pass *pass) {
  const skw_buffer *const buffers[] = {pass->values, pass->weights, pass->model, pass->image};
  for (size_t i = 0; i < 4; i++)
    (void)find_buffer(gridder->owner, buffers[i]);
  return gridder->is_proof ? SKW_OK : launch(gridder->owner);
}

static skw_status image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  SKW_TRY(launch_pass(gridder, pass));
  const int repeats = !gridder->inner ? 0 : gridder->timing ? 10 : 1;
  for (int i = 0; i < repeats; i++)
    SKW_TRY(cpu->gridder->image(gridder->inner, pass));
  return SKW_OK;
}

static skw_status residual(skw_gridder *gridder, const skw_gridder_pass *pass) {
  SKW_TRY(launch_pass(gridder, pass));
  return cpu->gridder->residual(gridder->inner, pass);
}

static skw_status from_image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  SKW_TRY(launch_pass(gridder, pass));
  return cpu->predict->from_image(gridder->inner, pass);
}

static skw_status from_components(skw_device *device, const skw_component_request *request) {
  SKW_TRY(launch(slot_of(device)));
  return cpu->predict->from_components(device, request);
}

__attribute__((constructor)) static void fill_table(void) {
  static const skw_gridder_group gridder = {sizeof gridder, create_gridder, destroy_gridder, image,
                                            .residual = residual};
  static const skw_predict_group predict = {sizeof predict, from_image, from_components};
  static skw_device_group device;
  void *module = dlopen(CPU_BACKEND, RTLD_NOW);
  if (!module || !(cpu = dlsym(module, "skyweft_backend")))
    abort();
  device = *cpu->device;
  device.count = count_devices;
  device.describe = describe;
  device.open = open_device;
  device.close = close_device;
  device.allocate = allocate;
  device.wrap = NULL;
  device.release = release;
  device.upload = upload;
  device.download = download;
  skyweft_backend = (skw_backend){
      SKW_BACKEND_ABI, sizeof(skw_backend), "fake", "a fake GPU", &device, &gridder, &predict,
      cpu->fft,        cpu->clean,          NULL};
}
