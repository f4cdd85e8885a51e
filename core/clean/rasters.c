#include "clean/rasters.h"

/* Coarse rasters go a little beyond the image, where a low-pass filter spills. */
static uint32_t samples_across(uint32_t pixels, uint32_t shift, uint32_t extent) {
  const uint32_t whole = shift ? 2 * ((pixels / 2 >> shift) + 3) + 1 : pixels;
  const uint32_t cropped = 2 * (extent >> shift) + 1;
  return cropped < whole ? cropped : whole;
}

skw_status skw_raster_create(const skw_clean_device *device, uint32_t depth, uint32_t shift,
                             uint32_t extent, skw_raster *raster) {
  if (raster->buffer)
    return SKW_OK;
  *raster = (skw_raster){NULL, samples_across(device->width, shift, extent),
                         samples_across(device->height, shift, extent), depth, shift};
  return skw_buffer_create(device->processor, skw_raster_bytes(raster), &raster->buffer);
}

void skw_raster_release(const skw_clean_device *device, skw_raster *raster) {
  skw_buffer_release(device->processor, raster->buffer);
  raster->buffer = NULL;
}

skw_status skw_raster_filter(const skw_clean_device *device, const skw_raster *in,
                             const skw_taps *taps, const skw_raster *out, uint32_t layer) {
  const skw_filter_request request = {.struct_size = sizeof request,
                                      .in = *in,
                                      .out = *out,
                                      .layer = layer,
                                      .radius = taps->radius,
                                      .taps = taps->values};
  return device->run->filter(device->cleaner, &request);
}

static skw_status mix_by_filtering(const skw_clean_device *device, size_t count,
                                   const skw_raster *images, const float *weights,
                                   const skw_raster *out) {
  skw_filter_request request = {.struct_size = sizeof request, .out = *out};
  for (size_t n = 0; n < count; n++) {
    if (weights[n] == 0)
      continue;
    request.in = images[n];
    request.taps = &weights[n];
    SKW_TRY(device->run->filter(device->cleaner, &request));
    request.accumulate = true;
  }
  return request.accumulate
             ? SKW_OK
             : skw_buffer_zero(device->processor, out->buffer, skw_raster_bytes(out));
}

skw_status skw_raster_mix(const skw_clean_device *device, size_t count, const skw_raster *images,
                          const float *weights, size_t out_count, skw_raster *outs) {
  for (size_t j = 0; j < out_count; j++)
    SKW_TRY(skw_raster_create(device, 1, 0, SKW_CLEAN_EVERYWHERE, &outs[j]));
  const skw_mix_request request = {sizeof request, 0, count, out_count, images, outs, weights};
  if (SKW_CLEAN_HAS(device->run, mix))
    return device->run->mix(device->cleaner, &request);
  for (size_t j = 0; j < out_count; j++)
    SKW_TRY(mix_by_filtering(device, count, images, weights + j * count, &outs[j]));
  return SKW_OK;
}

skw_joining skw_joining_of_one(void) {
  static const float one = 1;
  return (skw_joining){.channels = 1, .polarizations = 1, .weights = &one};
}

skw_search skw_raster_search(const skw_raster *planes, skw_joining joining) {
  return (skw_search){.struct_size = sizeof(skw_search),
                      .joining = joining,
                      .planes = planes,
                      .low = {-SKW_CLEAN_EVERYWHERE, -SKW_CLEAN_EVERYWHERE},
                      .high = {SKW_CLEAN_EVERYWHERE, SKW_CLEAN_EVERYWHERE}};
}

skw_status skw_raster_maxima(const skw_clean_device *device, const skw_search *search,
                             float **maxima, float *greatest) {
  const size_t count =
      (size_t)skw_block_count(search->planes->width) * skw_block_count(search->planes->height);
  float *blocks = skw_allocate(count, sizeof *blocks), most = 0;
  if (!blocks)
    return SKW_ERROR_MEMORY;
  const skw_status status = device->run->maxima(device->cleaner, search, blocks);
  for (size_t n = 0; status == SKW_OK && n < count; n++)
    most = blocks[n] > most ? blocks[n] : most;
  if (greatest)
    *greatest = most;
  if (maxima && status == SKW_OK)
    *maxima = blocks;
  else
    skw_release(blocks);
  return status;
}

skw_status skw_pyramid_build(const skw_clean_device *device, const skw_raster *image, uint32_t top,
                             skw_pyramid *pyramid) {
  enum { RADIUS = 3, SIDE = 2 * RADIUS + 1 };
  static const float half_band[SIDE] = {-1, 0, 9, 16, 9, 0, -1};
  float values[SIDE * SIDE];
  for (int n = 0; n < SIDE * SIDE; n++)
    values[n] = half_band[n / SIDE] * half_band[n % SIDE] / (32 * 32);
  const skw_taps low_pass = {RADIUS, values};

  skw_raster *levels = pyramid->levels;
  levels[0] = *image;
  for (uint32_t level = 1; level <= top; level++) {
    SKW_TRY(skw_raster_create(device, 1, level, SKW_CLEAN_EVERYWHERE, &levels[level]));
    SKW_TRY(skw_raster_filter(device, &levels[level - 1], &low_pass, &levels[level], 0));
  }
  return SKW_OK;
}

void skw_pyramid_release(const skw_clean_device *device, skw_pyramid *pyramid) {
  for (int level = 1; level < SKW_MAX_LEVELS; level++)
    skw_raster_release(device, &pyramid->levels[level]);
}
