/* The map of local noise. It is smooth, so the device reduces the squared residual to a coarse
 * raster, and the rest is done on that. */
#include <float.h>
#include <math.h>

#include "clean/residuals.h"
#include "math/units.h"

enum { SAMPLES_PER_WINDOW = 12 };

typedef struct workspace {
  skw_raster mean;
  skw_pyramid squares;
  float *maps; /* the powers, their weights, and room for one more */
} workspace;

/* Halves the resolution with taps that keep squares positive. */
static skw_status reduce(const skw_clean_device *device, const skw_raster *in, skw_raster *out,
                         bool square, bool accumulate) {
  static const float tent[] = {0.0625F, 0.125F,  0.0625F, 0.125F, 0.25F,
                               0.125F,  0.0625F, 0.125F,  0.0625F};
  SKW_TRY(skw_raster_create(device, 1, in->shift + 1, SKW_CLEAN_EVERYWHERE, out));
  const skw_filter_request request = {.struct_size = sizeof request,
                                      .in = *in,
                                      .out = *out,
                                      .radius = 1,
                                      .taps = tent,
                                      .square = square,
                                      .accumulate = accumulate};
  return device->run->filter(device->cleaner, &request);
}

static skw_status reduce_squares(const skw_clean_residuals *residuals, uint32_t top,
                                 workspace *work) {
  const skw_clean_device *device = residuals->basis->device;
  const size_t layers = residuals->joining.channels;
  skw_raster *levels = work->squares.levels;
  for (size_t p = 0; p < residuals->joining.polarizations; p++) {
    const skw_raster *joined = skw_clean_residuals_search(residuals, NULL).planes + p * layers;
    if (layers > 1) {
      SKW_TRY(skw_raster_mix(device, layers, joined, residuals->joining.weights, 1, &work->mean));
      joined = &work->mean;
    }
    SKW_TRY(reduce(device, joined, &levels[1], true, p > 0));
  }
  for (uint32_t level = 2; level <= top; level++)
    SKW_TRY(reduce(device, &levels[level - 1], &levels[level], false, false));
  return SKW_OK;
}

/* A Gaussian along one axis: that of the rows if `down`, else that of the columns. */
static void blur(const skw_raster *shape, double sigma, bool down, int threads, const float *from,
                 float *restrict to) {
  const ptrdiff_t width = shape->width, height = shape->height;
  const ptrdiff_t radius = (ptrdiff_t)fmin(ceil(5 * sigma), (double)(down ? height : width));
#pragma omp parallel for num_threads(threads)
  for (ptrdiff_t y = 0; y < height; y++) {
    float *row = to + y * width;
    for (ptrdiff_t x = 0; x < width; x++)
      row[x] = 0;
    for (ptrdiff_t k = -radius; k <= radius; k++) {
      const ptrdiff_t dx = down ? 0 : k, source = down ? y + k : y;
      if (source < 0 || source >= height)
        continue;
      const float weight = expf((float)(-0.5 * (double)(k * k) / (sigma * sigma)));
      for (ptrdiff_t x = dx < 0 ? -dx : 0; x < (dx > 0 ? width - dx : width); x++)
        row[x] += weight * from[source * width + x + dx];
    }
  }
}

/* A sample counts if it and its neighbours hold power: it is then wholly inside the image and the
 * horizon, where no zeros bring its mean down. */
static void weigh(const skw_raster *shape, float *powers, float *weights) {
  const size_t width = shape->width, count = width * shape->height;
  for (size_t n = 0; n < count; n++) {
    bool counts = n >= 2 * width && n + 2 * width < count && powers[n] <= FLT_MAX;
    counts = counts && powers[n - 2] > 0 && powers[n + 2] > 0 && powers[n - 2 * width] > 0 &&
             powers[n + 2 * width] > 0;
    weights[n] = counts ? 1 : 0;
  }
  for (size_t n = 0; n < count; n++)
    powers[n] = weights[n] > 0 ? powers[n] : 0;
}

/* Turns the blurred powers into the emphasis, and returns the least rms. */
static float emphasise(size_t count, float *powers, const float *weights) {
  float heaviest = 0, least = INFINITY;
  for (size_t n = 0; n < count; n++)
    heaviest = weights[n] > heaviest ? weights[n] : heaviest;
  for (size_t n = 0; n < count; n++) {
    powers[n] = weights[n] > 0 ? sqrtf(powers[n] / weights[n]) : 0;
    if (weights[n] > 0.4F * heaviest && powers[n] < least)
      least = powers[n];
  }
  for (size_t n = 0; n < count; n++)
    powers[n] = powers[n] > least ? least / powers[n] : 1;
  return least;
}

static skw_status map_noise(skw_clean_residuals *residuals, double width, workspace *work,
                            double *noise) {
  const skw_clean_device *device = residuals->basis->device;
  const int threads = skw_context_threads(device->processor->context);
  const double widest = fmin(width, fmin(device->width, device->height) / 4);
  uint32_t top = 1;
  while (ldexp(SAMPLES_PER_WINDOW, (int)top + 1) <= widest)
    top++;
  SKW_TRY(reduce_squares(residuals, top, work));

  const skw_raster *coarse = &work->squares.levels[top];
  const size_t count = (size_t)coarse->width * coarse->height, bytes = skw_raster_bytes(coarse);
  work->maps = skw_allocate(3, bytes);
  if (!work->maps)
    return SKW_ERROR_MEMORY;
  float *powers = work->maps, *weights = powers + count, *room = weights + count;
  SKW_TRY(skw_buffer_download(device->processor, powers, coarse->buffer, bytes));
  weigh(coarse, powers, weights);
  const double sigma = ldexp(width, -(int)top) / SKW_FWHM_PER_SIGMA;
  for (float *map = powers; map < room; map += count) {
    blur(coarse, sigma, false, threads, map, room);
    blur(coarse, sigma, true, threads, room, map);
  }
  const float least = emphasise(count, powers, weights);
  if (isfinite(least))
    *noise = least;
  SKW_TRY(skw_raster_create(device, 1, top, SKW_CLEAN_EVERYWHERE, &residuals->emphasis));
  return skw_buffer_upload(device->processor, residuals->emphasis.buffer, powers, bytes);
}

skw_status skw_clean_residuals_weigh_locally(skw_clean_residuals *residuals, double width,
                                             double *noise) {
  workspace work = {0};
  const skw_status status = map_noise(residuals, width, &work, noise);
  skw_raster_release(residuals->basis->device, &work.mean);
  skw_pyramid_release(residuals->basis->device, &work.squares);
  skw_release(work.maps);
  return status;
}
