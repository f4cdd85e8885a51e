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
                         float weight, bool square, bool accumulate) {
  const float corner = weight / 16, edge = weight / 8;
  const float tent[] = {corner, edge, corner, edge, weight / 4, edge, corner, edge, corner};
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
    for (size_t c = 0; residuals->features && c < layers; c++)
      SKW_TRY(
          reduce(device, joined + c, &levels[1], residuals->joining.weights[c], true, p + c > 0));
    if (residuals->features)
      continue;
    if (layers > 1) {
      SKW_TRY(skw_raster_mix(device, layers, joined, residuals->joining.weights, 1, &work->mean));
      joined = &work->mean;
    }
    SKW_TRY(reduce(device, joined, &levels[1], 1, true, p > 0));
  }
  for (uint32_t level = 2; level <= top; level++)
    SKW_TRY(reduce(device, &levels[level - 1], &levels[level], 1, false, false));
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

/* The depth of the most negative pixel near each sample, to the nearest block. */
static skw_status find_holes(const skw_clean_residuals *residuals, const skw_raster *coarse,
                             double width, float *holes) {
  const skw_clean_device *device = residuals->basis->device;
  skw_search search =
      skw_raster_search(skw_clean_residuals_search(residuals, NULL).planes, residuals->joining);
  float *maxima = NULL, *negated = skw_allocate(search.joining.channels, sizeof *negated);
  if (!negated)
    return SKW_ERROR_MEMORY;
  for (size_t c = 0; c < search.joining.channels; c++)
    negated[c] = -search.joining.weights[c];
  search.joining = (skw_joining){search.joining.channels, 1, negated, 1};
  const skw_status status = skw_raster_maxima(device, &search, &maxima, NULL);
  skw_release(negated);
  SKW_TRY(status);
  const uint32_t sides[] = {device->width, device->height},
                 samples[] = {coarse->width, coarse->height};
  for (size_t n = 0; n < (size_t)coarse->width * coarse->height; n++) {
    size_t blocks[2][2];
    for (size_t i = 0; i < 4; i++) {
      const size_t axis = i / 2, sample = axis ? n / coarse->width : n % coarse->width;
      const double pixel = 0.5 * sides[axis] +
                           ldexp((double)sample - floor(0.5 * samples[axis]), (int)coarse->shift) +
                           (i % 2 ? width : -width) / 2;
      blocks[axis][i % 2] = (size_t)fmax(0, fmin(sides[axis] - 1, pixel)) / SKW_CLEAN_BLOCK;
    }
    holes[n] = 0;
    for (size_t y = blocks[1][0]; y <= blocks[1][1]; y++)
      for (size_t x = blocks[0][0]; x <= blocks[0][1]; x++)
        holes[n] = fmaxf(holes[n], maxima[y * skw_block_count(device->width) + x]);
  }
  skw_release(maxima);
  return SKW_OK;
}

static float emphasis_of(float rms, float least, double strength) {
  return !(rms > least) ? 1 : strength == 1 ? least / rms : powf(least / rms, (float)strength);
}

/* Turns the blurred powers into the emphasis, and returns the least rms. `holes` may be NULL. */
static float emphasise(size_t count, float *powers, const float *weights, const float *holes,
                       double strength) {
  float heaviest = 0, least = INFINITY;
  for (size_t n = 0; n < count; n++)
    heaviest = weights[n] > heaviest ? weights[n] : heaviest;
  for (size_t n = 0; n < count; n++) {
    powers[n] = weights[n] > 0 ? sqrtf(powers[n] / weights[n]) : 0;
    if (holes)
      powers[n] = fmaxf(powers[n], 0.3F * holes[n]);
    if (weights[n] > 0.4F * heaviest && powers[n] < least)
      least = powers[n];
  }
  for (size_t n = 0; n < count; n++)
    powers[n] = emphasis_of(powers[n], least, strength);
  return least;
}

static skw_status map_noise(skw_clean_residuals *residuals, const skw_clean_settings *settings,
                            double width, workspace *work, double *noise) {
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
  /* A sum of squares has no holes. */
  const bool with_holes =
      settings->rms_with_min && !residuals->features && residuals->joining.polarizations == 1;
  if (with_holes)
    SKW_TRY(find_holes(residuals, coarse, width, room));
  const float least =
      emphasise(count, powers, weights, with_holes ? room : NULL, settings->local_rms_strength);
  if (isfinite(least))
    *noise = least;
  SKW_TRY(skw_raster_create(device, 1, top, SKW_CLEAN_EVERYWHERE, &residuals->emphasis));
  return skw_buffer_upload(device->processor, residuals->emphasis.buffer, powers, bytes);
}

static skw_status take_noise(skw_clean_residuals *residuals, double strength, workspace *work,
                             double *noise) {
  const skw_clean_device *device = residuals->basis->device;
  const size_t count = (size_t)device->width * device->height;
  const float *given = residuals->noise;
  float least = INFINITY;
  for (size_t n = 0; n < count; n++)
    least = given[n] > 0 && given[n] < least ? given[n] : least;
  *noise = least;
  if (residuals->emphasis.buffer)
    return SKW_OK;
  if (!(work->maps = skw_allocate(count, sizeof *work->maps)))
    return SKW_ERROR_MEMORY;
  for (size_t n = 0; n < count; n++)
    work->maps[n] = given[n] > 0 ? emphasis_of(given[n], least, strength) : 0;
  SKW_TRY(skw_raster_create(device, 1, 0, SKW_CLEAN_EVERYWHERE, &residuals->emphasis));
  return skw_buffer_upload(device->processor, residuals->emphasis.buffer, work->maps,
                           count * sizeof(float));
}

skw_status skw_clean_residuals_weigh_locally(skw_clean_residuals *residuals,
                                             const skw_clean_settings *settings, double width,
                                             double *noise) {
  workspace work = {0};
  const skw_status status = residuals->noise
                                ? take_noise(residuals, settings->local_rms_strength, &work, noise)
                                : map_noise(residuals, settings, width, &work, noise);
  skw_raster_release(residuals->basis->device, &work.mean);
  skw_pyramid_release(residuals->basis->device, &work.squares);
  skw_release(work.maps);
  return status;
}
