#include "clean/psfs.h"

#include <math.h>

/* Smoothed PSFs are kept out to TABLE_EXTENT samples of the larger scale's level, which is over 16
 * times its size. Their farther sidelobes are left to the major cycle. */
enum { TABLE_EXTENT = 384, RING_WIDTH = 4 };

/* The scratch of one layer's tables. */
typedef struct workspace {
  skw_raster smoothed;
  skw_pyramid pyramid;
  float *heights; /* [layers] */
} workspace;

static size_t pair_index(size_t first, size_t second) {
  return first > second ? first * (first + 1) / 2 + second : second * (second + 1) / 2 + first;
}

const skw_cross_psf *skw_psfs_pair(const skw_psfs *psfs, size_t first, size_t second) {
  return &psfs->pairs[pair_index(first, second)];
}

const float *skw_psfs_response(const skw_psfs *psfs, size_t scale) {
  const size_t layers = psfs->pairs->table.depth;
  return psfs->responses + scale * layers * layers;
}

/* Fills one layer of the tables between a scale and all those up to it. */
static skw_status fill_tables(const skw_model_basis *basis, size_t large, uint32_t layer,
                              workspace *work, skw_psfs *psfs) {
  const skw_clean_device *device = basis->device;
  const skw_scales *scales = basis->scales;
  const skw_scale *scale = &scales->each[large];
  const skw_raster *smoothed = &work->pyramid.levels[scale->level];
  uint32_t extent = SKW_CLEAN_EVERYWHERE;
  if (scale->size > 0) {
    extent = TABLE_EXTENT << scale->level;
    skw_raster_release(device, &work->smoothed);
    SKW_TRY(skw_raster_create(device, 1, scale->level, extent, &work->smoothed));
    SKW_TRY(skw_scale_smooth(device, scales, large, smoothed, &work->smoothed, 0));
    smoothed = &work->smoothed;
  }
  for (size_t small = 0; small <= large; small++) {
    skw_cross_psf *pair = &psfs->pairs[pair_index(small, large)];
    if (scale->size == 0 && !basis->layers->mixing && basis->layers->count == 1) {
      *pair = (skw_cross_psf){.table = *smoothed, .borrowed = true};
      continue;
    }
    const uint32_t shift = scales->each[small].shift == scale->shift ? scale->shift : scale->level;
    SKW_TRY(skw_raster_create(device, basis->layers->count, shift, extent, &pair->table));
    SKW_TRY(skw_scale_smooth(device, scales, small, smoothed, &pair->table, layer));
  }
  return SKW_OK;
}

static skw_status fill_layer(const skw_model_basis *basis, const skw_raster *psf, size_t layer,
                             workspace *work, skw_psfs *psfs) {
  const skw_scales *scales = basis->scales;
  SKW_TRY(
      skw_pyramid_build(basis->device, psf, scales->each[scales->count - 1].level, &work->pyramid));
  for (size_t s = 0; s < scales->count; s++)
    SKW_TRY(fill_tables(basis, s, layer, work, psfs));
  return SKW_OK;
}

/* The farthest that samples first to last lie from the middle one. */
static uint32_t farthest(uint32_t first, uint32_t last, uint32_t side) {
  const int before = (int)(side / 2) - (int)first, after = (int)last - (int)(side / 2);
  return before > after ? before : after;
}

/* The layers are searched together, as one wide plane. */
static skw_status measure_sidelobes(const skw_clean_device *device, skw_cross_psf *psf) {
  const skw_raster *table = &psf->table;
  const skw_raster flat = {table->buffer, table->width * table->depth, table->height, 1, 0};
  const skw_search search = skw_raster_search(&flat, skw_joining_of_one());
  const uint32_t side = table->width > table->height ? table->width : table->height;
  psf->ring_count = (side / 2 + SKW_CLEAN_BLOCK) / RING_WIDTH + 1;
  psf->sidelobes = skw_allocate_zeroed(psf->ring_count, sizeof(float));
  if (!psf->sidelobes)
    return SKW_ERROR_MEMORY;
  float *maxima = NULL;
  SKW_TRY(skw_raster_maxima(device, &search, &maxima, NULL));
  const float *block = maxima;
  for (uint32_t y = 0; y < flat.height; y += SKW_CLEAN_BLOCK)
    for (uint32_t x = 0; x < flat.width; x += SKW_CLEAN_BLOCK, block++) {
      const uint32_t dx =
          farthest(x / table->depth, (x + SKW_CLEAN_BLOCK - 1) / table->depth, table->width);
      const uint32_t dy = farthest(y, y + SKW_CLEAN_BLOCK - 1, table->height);
      float *ring = &psf->sidelobes[(dx > dy ? dx : dy) / RING_WIDTH];
      *ring = *block > *ring ? *block : *ring;
    }
  for (size_t ring = psf->ring_count - 1; ring > 0; ring--)
    psf->sidelobes[ring - 1] = fmaxf(psf->sidelobes[ring - 1], psf->sidelobes[ring]);
  skw_release(maxima);
  return SKW_OK;
}

int32_t skw_psf_reach(const skw_cross_psf *psf, float level) {
  size_t low = 0, high = psf->ring_count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (psf->sidelobes[middle] > level)
      low = middle + 1;
    else
      high = middle;
  }
  return (int32_t)(low * RING_WIDTH << psf->table.shift);
}

/* A layer that barely sees a scale must not answer its residual with a huge flux. */
static skw_status find_response(const skw_model_basis *basis, size_t scale, double gain,
                                float *heights, skw_psfs *psfs) {
  const skw_layers *layers = basis->layers;
  const skw_processor *processor = basis->device->processor;
  const skw_raster *table = &skw_psfs_pair(psfs, scale, scale)->table;
  const size_t centre = (size_t)(table->height / 2) * table->width + table->width / 2;
  const size_t bytes = layers->count * sizeof(float);
  SKW_TRY(processor->backend.device->download(processor->device, heights, table->buffer,
                                              centre * bytes, bytes));
  float mean = 0;
  for (size_t l = 0; l < layers->count; l++)
    mean += layers->weights[l] * heights[l];
  psfs->visible[scale] = mean > 1e-6F;
  for (size_t l = 0; l < layers->count; l++)
    heights[l] = psfs->visible[scale] ? fmaxf(heights[l], 0.5F * mean) : 1;
  skw_layers_response(basis->spectra, layers, heights, gain,
                      psfs->responses + scale * layers->count * layers->count);
  return SKW_OK;
}

static skw_status build(const skw_model_basis *basis, const skw_raster *images, double gain,
                        workspace *work, skw_psfs *psfs) {
  const size_t layers = basis->layers->count, scales = basis->scales->count;
  work->heights = skw_allocate(layers, sizeof(float));
  psfs->responses = skw_allocate(scales * layers * layers, sizeof(float));
  if (!work->heights || !psfs->responses)
    return SKW_ERROR_MEMORY;
  for (size_t layer = 0; layer < layers; layer++)
    SKW_TRY(fill_layer(basis, &images[layer], layer, work, psfs));
  for (size_t pair = 0; pair < pair_index(0, scales); pair++)
    SKW_TRY(measure_sidelobes(basis->device, &psfs->pairs[pair]));
  for (size_t s = 0; s < scales; s++)
    SKW_TRY(find_response(basis, s, gain, work->heights, psfs));
  return SKW_OK;
}

skw_status skw_psfs_create(const skw_model_basis *basis, const skw_raster *images, double gain,
                           skw_psfs *psfs) {
  workspace work = {0};
  const skw_status status = build(basis, images, gain, &work, psfs);
  skw_raster_release(basis->device, &work.smoothed);
  skw_pyramid_release(basis->device, &work.pyramid);
  skw_release(work.heights);
  return status;
}

void skw_psfs_release(const skw_clean_device *device, skw_psfs *psfs) {
  for (size_t pair = 0; pair < sizeof psfs->pairs / sizeof *psfs->pairs; pair++) {
    if (!psfs->pairs[pair].borrowed)
      skw_raster_release(device, &psfs->pairs[pair].table);
    skw_release(psfs->pairs[pair].sidelobes);
  }
  skw_release(psfs->responses);
}
