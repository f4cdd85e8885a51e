/* A model of points is restored by stamping the beam at each. A dense one is filtered with a small
 * beam, and convolved with a large one by FFTs. */
#include "clean/restore.h"

#include <float.h>
#include <math.h>

#include "devices/runners.h"

/* The beam is drawn out to this many of its widths, where it has fallen to 1e-7. */
#define BEAM_EXTENT 2.41

/* For each pixel of the image, a convolution costs about as much as so many stamped values, or as
 * so many taps of a filter. */
enum { STAMPS_PER_PIXEL = 64, TAPS_PER_PIXEL = 1280 };

typedef struct restoration {
  skw_context *context, *on_cpu;
  const skw_processor *processor;
  const skw_geometry *geometry;
  int threads;
  const float *model;
  size_t *row_starts; /* [height + 1]: how many components lie in the rows before */
  bool finite;
  float *beam, *fluxes;
  skw_point *positions;
  skw_raster shape;
  skw_mirror beam_mirror, image_mirror, model_mirror;
  skw_cleaner *cleaner;
  skw_convolution *convolution;
} restoration;

static bool is_component(float flux) {
  return (flux != 0) & (fabsf(flux) <= FLT_MAX);
}

static skw_status count_components(restoration *work) {
  const size_t width = work->geometry->width, height = work->geometry->height;
  work->row_starts = skw_allocate_zeroed(height + 1, sizeof(size_t));
  if (!work->row_starts)
    return SKW_ERROR_MEMORY;
  size_t lit = 0;
#pragma omp parallel for num_threads(work->threads) reduction(+ : lit)
  for (size_t y = 0; y < height; y++) {
    const float *row = work->model + y * width;
    int lit_here = 0, components = 0;
#pragma omp simd reduction(+ : lit_here, components)
    for (size_t x = 0; x < width; x++) {
      lit_here += row[x] != 0;
      components += is_component(row[x]);
    }
    lit += lit_here;
    work->row_starts[y + 1] = components;
  }
  for (size_t y = 0; y < height; y++)
    work->row_starts[y + 1] += work->row_starts[y];
  work->finite = lit == work->row_starts[height];
  return SKW_OK;
}

static skw_raster shape_of_beam(const skw_geometry *geometry, const skw_restoring_beam *beam) {
  const double sine = sin(beam->angle), cosine = cos(beam->angle);
  const double extent = beam->major > 0 && beam->minor > 0 ? BEAM_EXTENT : 0;
  const int half_width =
      (int)fmin(extent * hypot(beam->major * sine, beam->minor * cosine) / geometry->pixel_l,
                geometry->width);
  const int half_height =
      (int)fmin(extent * hypot(beam->major * cosine, beam->minor * sine) / geometry->pixel_m,
                geometry->height);
  return (skw_raster){NULL, 2 * half_width + 1, 2 * half_height + 1, 1, 0};
}

/* Fills the shape. A filter's taps are turned about, which leaves an ellipse as it is. */
static skw_status draw_beam(restoration *work, const skw_restoring_beam *beam) {
  const skw_geometry *geometry = work->geometry;
  const bool point = !(beam->major > 0 && beam->minor > 0);
  const double sine = sin(beam->angle), cosine = cos(beam->angle);
  const int half_width = (int)work->shape.width / 2, half_height = (int)work->shape.height / 2;
  const size_t count = (size_t)work->shape.width * work->shape.height;
  float *value = work->beam = skw_allocate(count, sizeof(float));
  if (!value)
    return SKW_ERROR_MEMORY;
  for (int y = -half_height; y <= half_height; y++)
    for (int x = -half_width; x <= half_width; x++) {
      const double east = -x * geometry->pixel_l, north = y * geometry->pixel_m;
      const double widths = point ? 0
                                  : hypot((east * sine + north * cosine) / beam->major,
                                          (east * cosine - north * sine) / beam->minor);
      *value++ = widths > BEAM_EXTENT ? 0 : (float)exp(-4 * M_LN2 * widths * widths);
    }
  SKW_TRY(skw_mirror_input(work->processor, work->beam, count * sizeof(float), &work->beam_mirror));
  work->shape.buffer = work->beam_mirror.buffer;
  return SKW_OK;
}

static skw_status stamp(restoration *work) {
  const int width = (int)work->geometry->width, height = (int)work->geometry->height;
  const size_t count = work->row_starts[height];
  work->positions = skw_allocate(count, sizeof(skw_point));
  work->fluxes = skw_allocate(count, sizeof(float));
  if (!work->positions || !work->fluxes)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(work->threads)
  for (int y = 0; y < height; y++) {
    const float *row = work->model + (size_t)y * width;
    size_t next = work->row_starts[y];
    for (int x = 0; next < work->row_starts[y + 1]; x++)
      if (row[x] != 0 && is_component(row[x])) {
        work->positions[next] = (skw_point){x - width / 2, y - height / 2};
        work->fluxes[next++] = row[x];
      }
  }
  const skw_stamp_request request = {.struct_size = sizeof request,
                                     .image = {work->image_mirror.buffer, width, height, 1, 0},
                                     .shape = work->shape,
                                     .count = count,
                                     .positions = work->positions,
                                     .fluxes = work->fluxes};
  const skw_clean_group *clean = work->processor->backend.clean;
  SKW_TRY(clean->create(work->processor->device, &work->cleaner));
  return clean->stamp(work->cleaner, &request);
}

static skw_status filter(restoration *work) {
  const skw_raster image = {work->image_mirror.buffer, work->geometry->width,
                            work->geometry->height, 1, 0};
  SKW_TRY(skw_mirror_input(work->processor, work->model, work->image_mirror.bytes,
                           &work->model_mirror));
  skw_filter_request request = {.struct_size = sizeof request,
                                .in = image,
                                .out = image,
                                .radius = work->shape.width / 2,
                                .taps = work->beam,
                                .accumulate = true};
  request.in.buffer = work->model_mirror.buffer;
  const skw_clean_group *clean = work->processor->backend.clean;
  SKW_TRY(clean->create(work->processor->device, &work->cleaner));
  return clean->filter(work->cleaner, &request);
}

static skw_status convolve(restoration *work) {
  const skw_processor *processor = work->processor;
  const skw_convolution_request request = {.struct_size = sizeof request,
                                           .width = work->geometry->width,
                                           .height = work->geometry->height,
                                           .kernel_width = work->shape.width,
                                           .kernel_height = work->shape.height,
                                           .kernel = work->shape.buffer};
  SKW_TRY(skw_mirror_input(processor, work->model, work->image_mirror.bytes, &work->model_mirror));
  SKW_TRY(
      processor->backend.fft->create_convolution(processor->device, &request, &work->convolution));
  return processor->backend.fft->convolve(work->convolution, work->image_mirror.buffer,
                                          work->model_mirror.buffer, 1);
}

static skw_status restore(restoration *work, const skw_restoring_beam *beam, float *image) {
  const size_t pixels = (size_t)work->geometry->width * work->geometry->height;
  SKW_TRY(count_components(work));
  const size_t count = work->row_starts[work->geometry->height];
  if (count == 0)
    return SKW_OK;
  work->shape = shape_of_beam(work->geometry, beam);
  const size_t side =
      work->shape.width > work->shape.height ? work->shape.width : work->shape.height;
  const double stamping =
      (double)count * work->shape.width * work->shape.height / (double)pixels / STAMPS_PER_PIXEL;
  const double filtering = (double)(side * side) / TAPS_PER_PIXEL;
  /* The other two would spread one non-finite pixel over many. */
  const bool stamps = stamping <= fmin(filtering, 1) || !work->finite;
  const bool filters = !stamps && filtering < 1;
  if (filters)
    work->shape.width = work->shape.height = side;
  /* A few stamps are not worth the image's way to a card and back. */
  if (stamps && work->processor->memory_limit > 0) {
    SKW_TRY(skw_fork_on_cpu(work->context, work->threads, &work->on_cpu));
    SKW_TRY(skw_primary(work->on_cpu, &work->processor));
  }
  SKW_TRY(draw_beam(work, beam));
  SKW_TRY(skw_mirror_input(work->processor, image, pixels * sizeof *image, &work->image_mirror));
  SKW_TRY(stamps ? stamp(work) : filters ? filter(work) : convolve(work));
  return skw_mirror_fetch(&work->image_mirror);
}

skw_status skw_restore(skw_context *context, const skw_geometry *geometry,
                       const skw_restoring_beam *beam, const float *model, float *image) {
  restoration work = {.context = context,
                      .geometry = geometry,
                      .threads = skw_context_threads(context),
                      .model = model};
  SKW_TRY(skw_primary(context, &work.processor));
  const skw_status status = restore(&work, beam, image);
  if (work.cleaner)
    work.processor->backend.clean->destroy(work.cleaner);
  if (work.convolution)
    work.processor->backend.fft->destroy_convolution(work.convolution);
  skw_mirror_close(&work.beam_mirror);
  skw_mirror_close(&work.image_mirror);
  skw_mirror_close(&work.model_mirror);
  skw_context_destroy(work.on_cpu);
  skw_release(work.row_starts);
  skw_release(work.beam);
  skw_release(work.fluxes);
  skw_release(work.positions);
  return status;
}
