/* A whole backend, to start a new one from. It evaluates the measurement equation term by term, so
 * it meets any tolerance and is very slow. It leaves the fft and clean groups to the CPU backend.
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <skyweft/backend.h>

static const double two_pi = 6.283185307179586;

/* The core never looks inside these three. */
struct skw_device {
  const skw_services *services;
};

struct skw_buffer {
  void *data; /* a real device would keep a handle to its own memory */
};

typedef struct vector {
  double x, y, z;
} vector;

struct skw_gridder {
  const skw_services *services;
  skw_geometry geometry;
  size_t count;
  vector *baselines; /* of each sample, in wavelengths */
};

static skw_status check_features(const skw_services *services, uint64_t required) {
  if (required != 0)
    return services->fail(SKW_ERROR_UNSUPPORTED, "the example backend has no optional features");
  return SKW_OK;
}

/* The device group. */

static skw_status count_devices(const skw_services *services, uint32_t *count) {
  (void)services;
  *count = 1;
  return SKW_OK;
}

static skw_status describe_device(const skw_services *services, uint32_t index,
                                  skw_device_info *info) {
  (void)services, (void)index;
  info->kind = SKW_DEVICE_OTHER; /* `-backend auto` considers only SKW_DEVICE_GPU */
  (void)snprintf(info->name, sizeof info->name, "one host thread");
  return SKW_OK;
}

static skw_status open_device(const skw_services *services, const skw_device_request *request,
                              skw_device **device) {
  SKW_TRY(check_features(services, request->required));
  *device = services->allocate(1, sizeof **device);
  if (!*device)
    return SKW_ERROR_MEMORY;
  (*device)->services = services;
  return SKW_OK;
}

static void close_device(skw_device *device) {
  device->services->release(device);
}

static skw_status allocate(skw_device *device, size_t bytes, skw_buffer **buffer) {
  void *data = device->services->allocate(bytes, 1);
  *buffer = data ? device->services->allocate(1, sizeof **buffer) : NULL;
  if (!*buffer) {
    device->services->release(data);
    return SKW_ERROR_MEMORY;
  }
  (*buffer)->data = data;
  return SKW_OK;
}

static void release(skw_device *device, skw_buffer *buffer) {
  device->services->release(buffer->data);
  device->services->release(buffer);
}

static skw_status upload(skw_device *device, skw_buffer *to, size_t offset, const void *from,
                         size_t bytes) {
  (void)device;
  memcpy((char *)to->data + offset, from, bytes);
  return SKW_OK;
}

static skw_status download(skw_device *device, void *to, const skw_buffer *from, size_t offset,
                           size_t bytes) {
  (void)device;
  memcpy(to, (const char *)from->data + offset, bytes);
  return SKW_OK;
}

static skw_status copy(skw_device *device, skw_buffer *to, const skw_buffer *from, size_t bytes) {
  return upload(device, to, 0, from->data, bytes);
}

static skw_status zero(skw_device *device, skw_buffer *buffer, size_t bytes) {
  (void)device;
  memset(buffer->data, 0, bytes);
  return SKW_OK;
}

static skw_status wait_for_device(skw_device *device) {
  (void)device; /* every call here has finished when it returns */
  return SKW_OK;
}

/* The conventions of skyweft/types.h. */

/* (l, m, n - 1), or false beyond the horizon. This form of n - 1 is precise on tiny fields too. */
static bool direction_at(double l, double m, vector *direction) {
  const double squared = l * l + m * m;
  if (squared >= 1)
    return false;
  *direction = (vector){l, m, -squared / (1 + sqrt(1 - squared))};
  return true;
}

static bool direction_of_pixel(const skw_geometry *g, size_t pixel, vector *direction) {
  const size_t x = pixel % g->width, y = pixel / g->width;
  return direction_at(g->centre_l + (0.5 * g->width - (double)x) * g->pixel_l,
                      g->centre_m + ((double)y - 0.5 * g->height) * g->pixel_m, direction);
}

static vector baseline_of(const skw_block *block, size_t sample) {
  const double *uvw = &block->uvw[sample / block->channels * 3];
  const double wavenumber = block->wavenumbers[sample % block->channels];
  return (vector){uvw[0] * wavenumber, uvw[1] * wavenumber, uvw[2] * wavenumber};
}

/* exp(+2 pi i (u l + v m + w (n - 1))). Whole turns go in double precision; then float will do. */
static skw_complex fringe(vector baseline, vector direction) {
  const double turns =
      baseline.x * direction.x + baseline.y * direction.y + baseline.z * direction.z;
  const float angle = (float)(two_pi * (turns - rint(turns)));
  return (skw_complex){cosf(angle), sinf(angle)};
}

/* The gridder and predict groups. */

static void destroy_gridder(skw_gridder *gridder) {
  gridder->services->release(gridder->baselines);
  gridder->services->release(gridder);
}

/* A fast backend would call services->tiling_create here, and upload the plan that it returns. */
static skw_status create_gridder(skw_device *device, const skw_gridder_request *request,
                                 skw_gridder **gridder) {
  const skw_services *services = device->services;
  const skw_coordinates *coordinates = request->coordinates;
  SKW_TRY(check_features(services, request->required));
  const size_t count = skw_coordinates_count(coordinates);
  vector *baselines = services->allocate(count, sizeof *baselines);
  *gridder = baselines ? services->allocate(1, sizeof **gridder) : NULL;
  if (!*gridder) {
    services->release(baselines);
    return SKW_ERROR_MEMORY;
  }
  **gridder = (skw_gridder){services, *request->geometry, count, baselines};
  for (size_t b = 0; b < coordinates->block_count; b++)
    for (size_t i = 0; i < coordinates->blocks[b].rows * coordinates->blocks[b].channels; i++)
      *baselines++ = baseline_of(&coordinates->blocks[b], i);
  return SKW_OK;
}

static size_t pixel_count(const skw_gridder *gridder) {
  return (size_t)gridder->geometry.width * gridder->geometry.height;
}

static double image_pixel(const skw_gridder *gridder, const skw_gridder_pass *pass, size_t pixel) {
  const skw_complex *values = pass->values ? pass->values->data : NULL;
  const float *weights = pass->weights ? pass->weights->data : NULL;
  vector direction;
  if (!direction_of_pixel(&gridder->geometry, pixel, &direction))
    return 0;
  double sum = 0;
  for (size_t i = 0; i < gridder->count; i++) {
    const double weight = weights ? weights[i] : 1;
    if (weight == 0)
      continue; /* its value may be NaN */
    const skw_complex value = values ? values[i] : (skw_complex){1, 0};
    const skw_complex phasor = fringe(gridder->baselines[i], direction);
    sum += weight * (value.re * phasor.re + value.im * phasor.im);
  }
  return sum;
}

static skw_status image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  SKW_TRY(check_features(gridder->services, pass->required));
  float *pixels = pass->image->data;
  for (size_t pixel = 0; pixel < pixel_count(gridder); pixel++) {
    SKW_TRY(gridder->services->check_cancelled(gridder->services));
    const float value = (float)(pass->scale * image_pixel(gridder, pass, pixel));
    pixels[pixel] = pass->accumulate ? pixels[pixel] + value : value;
  }
  return SKW_OK;
}

static skw_status from_image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  SKW_TRY(check_features(gridder->services, pass->required));
  const float *model = pass->model->data;
  skw_complex *values = pass->values->data;
  memset(values, 0, gridder->count * sizeof *values);
  for (size_t pixel = 0; pixel < pixel_count(gridder); pixel++) {
    vector direction;
    if (model[pixel] == 0 || !direction_of_pixel(&gridder->geometry, pixel, &direction))
      continue;
    for (size_t i = 0; i < gridder->count; i++) {
      const skw_complex phasor = fringe(gridder->baselines[i], direction);
      values[i].re += model[pixel] * phasor.re;
      values[i].im += model[pixel] * phasor.im;
    }
  }
  return SKW_OK;
}

static skw_status residual(skw_gridder *gridder, const skw_gridder_pass *pass) {
  const skw_complex *values = pass->values ? pass->values->data : NULL;
  const float *weights = pass->weights ? pass->weights->data : NULL;
  skw_complex *left = gridder->services->allocate(gridder->count, sizeof *left);
  if (!left)
    return SKW_ERROR_MEMORY;
  skw_gridder_pass step = *pass;
  step.values = &(skw_buffer){left};
  step.weights = NULL;
  skw_status status = from_image(gridder, &step);
  for (size_t i = 0; status == SKW_OK && i < gridder->count; i++) {
    const skw_complex value = values ? values[i] : (skw_complex){0, 0};
    const float weight = weights ? weights[i] : 1;
    left[i] = (skw_complex){value.re - weight * left[i].re, value.im - weight * left[i].im};
  }
  if (status == SKW_OK)
    status = image(gridder, &step);
  gridder->services->release(left);
  return status;
}

static skw_status from_components(skw_device *device, const skw_component_request *request) {
  SKW_TRY(check_features(device->services, request->required));
  const skw_block *block = request->block;
  skw_complex *values = request->values->data;
  for (size_t i = 0; i < block->rows * block->channels; i++) {
    const vector b = baseline_of(block, i);
    double re = 0, im = 0;
    for (size_t c = 0; c < request->component_count; c++) {
      const skw_component *source = &request->components[c];
      vector direction;
      if (!direction_at(source->l, source->m, &direction))
        continue;
      const double amplitude =
          request->fluxes[c * block->channels + i % block->channels] *
          exp(-(source->uu * b.x * b.x + source->uv * b.x * b.y + source->vv * b.y * b.y));
      const skw_complex phasor = fringe(b, direction);
      re += amplitude * phasor.re;
      im += amplitude * phasor.im;
    }
    values[i] = (skw_complex){(float)re, (float)im};
  }
  return SKW_OK;
}

/* The table: the one symbol that a backend exports. */

static const skw_device_group device_group = {
    .struct_size = sizeof device_group,
    .count = count_devices,
    .describe = describe_device,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .copy = copy,
    .zero = zero,
    .wait = wait_for_device,
};

static const skw_gridder_group gridder_group = {
    .struct_size = sizeof gridder_group,
    .create = create_gridder,
    .destroy = destroy_gridder,
    .image = image,
    .residual = residual,
};

static const skw_predict_group predict_group = {
    .struct_size = sizeof predict_group,
    .from_image = from_image,
    .from_components = from_components,
};

SKW_EXPORT const skw_backend skyweft_backend = {
    .abi = SKW_BACKEND_ABI,
    .struct_size = sizeof(skw_backend),
    .name = "example",
    .description = "the direct sum, as a model for new backends",
    .device = &device_group,
    .gridder = &gridder_group,
    .predict = &predict_group,
};
