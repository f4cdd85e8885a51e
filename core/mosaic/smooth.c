/* The kernel is real, so an image's lower half goes through the transforms as the real part, and
 * its upper half as the imaginary part. */
#include "mosaic/smooth.h"

#include <math.h>

#include "devices/images.h"

enum { SIGMAS = 4, OVERLAP = 32 };

skw_status skw_smoother_open(skw_context *context, skw_smoother *smoother) {
  *smoother = (skw_smoother){0};
  skw_backend backend;
  SKW_TRY(skw_backend_load("cpu", &backend));
  skw_processor_describe(context, "cpu", &backend, 0, &smoother->cpu);
  return skw_processor_open(&smoother->cpu);
}

static void forget_plan(skw_smoother *smoother) {
  if (smoother->fft)
    smoother->cpu.backend.fft->destroy(smoother->fft);
  smoother->fft = NULL;
  skw_images_release(&smoother->array, 1);
}

void skw_smoother_close(skw_smoother *smoother) {
  forget_plan(smoother);
  skw_processor_close(&smoother->cpu);
}

static skw_ellipse in_pixels(const skw_geometry *g, skw_ellipse kernel) {
  return skw_ellipse_stretched(kernel, (skw_stretch){{{-1 / g->pixel_l, 0}, {0, 1 / g->pixel_m}}});
}

void skw_kernel_reach(const skw_geometry *geometry, skw_ellipse kernel, size_t reach[2]) {
  const skw_ellipse k = in_pixels(geometry, kernel);
  const bool matters = k.ll + k.mm > 1e-4;
  reach[0] = matters ? (size_t)fmin(ceil(SIGMAS * sqrt(fmax(k.ll, 1e-9))), geometry->width) : 0;
  reach[1] = matters ? (size_t)fmin(ceil(SIGMAS * sqrt(fmax(k.mm, 1e-9))), geometry->height) : 0;
}

static skw_fft_request request_for(const skw_geometry *g, skw_ellipse kernel) {
  size_t reach[2];
  skw_kernel_reach(g, kernel, reach);
  const uint32_t rows = g->height / 2 + (uint32_t)reach[1] + OVERLAP;
  return (skw_fft_request){.struct_size = sizeof(skw_fft_request),
                           .width = skw_fft_size(g->width),
                           .height = skw_fft_size(rows < g->height ? rows : g->height),
                           .batch = 1};
}

size_t skw_smoother_bytes(const skw_geometry *geometry, skw_ellipse kernel) {
  const skw_fft_request request = request_for(geometry, kernel);
  return sizeof(skw_complex) * request.width * request.height;
}

static skw_status plan(skw_smoother *smoother, skw_fft_request request) {
  if (smoother->fft && smoother->width == request.width && smoother->height == request.height)
    return SKW_OK;
  forget_plan(smoother);
  smoother->width = request.width;
  smoother->height = request.height;
  SKW_TRY(skw_image_create(&smoother->cpu, 2 * (size_t)request.width * request.height,
                           &smoother->array));
  return smoother->cpu.backend.fft->create(smoother->cpu.device, &request, &smoother->fft);
}

static skw_status transform(skw_smoother *smoother, int sign) {
  SKW_TRY(skw_mirror_push(&smoother->array));
  SKW_TRY(smoother->cpu.backend.fft->transform(smoother->fft, smoother->array.buffer, sign));
  return skw_mirror_fetch(&smoother->array);
}

static double frequency_of(size_t index, size_t side) {
  return (double)index / (double)side - (2 * index > side);
}

static void filter(const skw_smoother *smoother, skw_ellipse k, double gain, int threads) {
  const size_t width = smoother->width, height = smoother->height;
  const float scale = (float)(gain / (double)(width * height));
#pragma omp parallel for num_threads(threads)
  for (size_t y = 0; y < height; y++) {
    skw_complex *row = (skw_complex *)smoother->array.host + y * width;
    const double v = frequency_of(y, height);
    for (size_t x = 0; x < width; x++) {
      const double u = frequency_of(x, width);
      /* The highest frequency has no sign, and giving it one would mix the halves. */
      const double cross = 2 * x == width || 2 * y == height ? 0 : 2 * k.lm * u * v;
      const double exponent = 2 * M_PI * M_PI * (k.ll * u * u + cross + k.mm * v * v);
      const float factor = exponent < 30 ? scale * expf((float)-exponent) : 0;
      row[x] = (skw_complex){factor * row[x].re, factor * row[x].im};
    }
  }
}

skw_status skw_smooth(skw_smoother *smoother, const skw_geometry *geometry, skw_ellipse kernel,
                      double gain, float *pixels) {
  SKW_TRY(plan(smoother, request_for(geometry, kernel)));
  const int threads = skw_context_threads(smoother->cpu.context);
  const size_t width = geometry->width, height = geometry->height, pitch = smoother->width;
  const size_t rows = smoother->height < height ? smoother->height : height, shift = height - rows;
  skw_complex *array = smoother->array.host;
#pragma omp parallel for num_threads(threads)
  for (size_t y = 0; y < smoother->height; y++)
    for (size_t x = 0; x < pitch; x++)
      array[y * pitch + x] = x < width && y < rows ? (skw_complex){pixels[y * width + x],
                                                                   pixels[(y + shift) * width + x]}
                                                   : (skw_complex){0, 0};
  SKW_TRY(transform(smoother, -1));
  filter(smoother, in_pixels(geometry, kernel), gain, threads);
  SKW_TRY(transform(smoother, 1));
#pragma omp parallel for num_threads(threads)
  for (size_t y = 0; y < height; y++)
    for (size_t x = 0; x < width; x++)
      pixels[y * width + x] =
          y < height / 2 ? array[y * pitch + x].re : array[(y - shift) * pitch + x].im;
  return SKW_OK;
}
