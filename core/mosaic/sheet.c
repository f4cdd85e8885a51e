#include "mosaic/sheet.h"

#include <float.h>
#include <math.h>

#include "io/pixels.h"
#include "math/coordinates.h"

enum { NOISE_ROWS = 512 };

static skw_ellipse kernel_to(const skw_tile *tile, skw_ellipse beam) {
  return (skw_ellipse){beam.ll - tile->beam.ll, beam.lm - tile->beam.lm, beam.mm - tile->beam.mm};
}

size_t skw_sheet_bytes(const skw_tile *tile, skw_ellipse beam) {
  const skw_geometry *g = &tile->frame.geometry;
  return (tile->response.kinds[1] ? 3 : 2) * sizeof(float) * skw_pixel_count(g) +
         sizeof(float) * NOISE_ROWS * g->width + skw_smoother_bytes(g, kernel_to(tile, beam));
}

static skw_status read_values(const skw_tile *tile, float **values) {
  skw_fits_image image;
  skw_status status = skw_fits_read(tile->path, true, &image);
  if (status == SKW_OK) /* a pipeline may have replaced it since its header was read */
    status = skw_fits_check_frame(tile->path, &image, &tile->frame, 1e-3);
  *values = image.pixels;
  image.pixels = NULL;
  skw_fits_image_release(&image);
  return status;
}

/* Marks the blank pixels with a negative response. Far below the limit, a tile is noise divided by
 * almost nothing, and counts as blank. */
static void normalise(const skw_sheet *sheet, double unit_factor, float limit, int threads) {
  const skw_geometry *g = &sheet->frame->geometry;
  const skw_pixels response = {sheet->response, g->width, g->height, g->width};
  const float peak = fabsf(skw_pixels_peak(&response, threads).value);
  const size_t count = skw_pixel_count(g);
#pragma omp parallel for simd num_threads(threads)
  for (size_t i = 0; i < count; i++) {
    const float share = sheet->response[i] / peak, value = sheet->values[i] * (float)unit_factor;
    const bool known = (share > limit / 16) & (share <= 1) & (fabsf(value) <= FLT_MAX);
    sheet->values[i] = known ? value : 0;
    sheet->response[i] = !known ? -1 : share < limit ? 0 : share;
  }
}

/* Counts, for each column, the rows since one had a blank within reach. */
static void count_clear_rows(const float *row, size_t width, size_t reach, uint32_t *clear_rows) {
  size_t run = 0;
  for (size_t x = 0; x < width; x++) {
    run = row[x] < 0 ? 0 : run + 1;
    if (x >= 2 * reach)
      clear_rows[x - reach] = run > 2 * reach ? clear_rows[x - reach] + 1 : 0;
  }
}

static skw_status trim_edges(const skw_sheet *sheet, const size_t reach[2]) {
  const size_t width = sheet->frame->geometry.width, height = sheet->frame->geometry.height;
  uint32_t *clear_rows = skw_allocate_zeroed(width, sizeof *clear_rows);
  if (!clear_rows)
    return SKW_ERROR_MEMORY;
  for (size_t y = 0; y < height + reach[1]; y++) {
    if (y < height)
      count_clear_rows(sheet->response + y * width, width, reach[0], clear_rows);
    if (y < reach[1])
      continue;
    float *row = sheet->response + (y - reach[1]) * width;
    const uint32_t needed = y < height ? 2 * (uint32_t)reach[1] + 1 : UINT32_MAX;
    for (size_t x = 0; x < width; x++)
      row[x] = clear_rows[x] >= needed ? row[x] : 0;
  }
  skw_release(clear_rows);
  return SKW_OK;
}

/* Times the response, the noise is even. That of a made-up tile without any is its rounding. */
static skw_status measure_noise(skw_sheet *sheet, int threads) {
  const size_t width = sheet->frame->geometry.width, height = sheet->frame->geometry.height;
  float *flat = skw_allocate(NOISE_ROWS * width, sizeof *flat);
  if (!flat)
    return SKW_ERROR_MEMORY;
  size_t count = 0;
  for (size_t y = 0; y < height; y += height / NOISE_ROWS + 1)
    for (size_t i = y * width; i < (y + 1) * width; i++)
      if (sheet->response[i] > 0)
        flat[count++] = sheet->values[i] * sheet->response[i];
  const skw_pixels sample = {flat, count, 1, count};
  if (count > 0)
    sheet->noise = fmaxf(skw_pixels_noise(&sample).sigma,
                         FLT_EPSILON * fabsf(skw_pixels_peak(&sample, threads).value));
  skw_release(flat);
  return SKW_OK;
}

skw_status skw_sheet_load(skw_smoother *smoother, const skw_tile *tile, skw_ellipse beam,
                          double limit, skw_sheet *sheet) {
  const int threads = skw_context_threads(smoother->cpu.context);
  *sheet = (skw_sheet){.frame = &tile->frame};
  SKW_TRY(read_values(tile, &sheet->values));
  SKW_TRY(skw_tile_read_response(tile, sheet->values, &sheet->response));
  normalise(sheet, tile->unit_factor, (float)limit, threads);
  const skw_ellipse kernel = kernel_to(tile, beam);
  size_t reach[2];
  skw_kernel_reach(&tile->frame.geometry, kernel, reach);
  /* Fluxes are per beam, so they grow with its area, and a point keeps its peak. */
  if (reach[0] > 0)
    SKW_TRY(skw_smooth(smoother, &tile->frame.geometry, kernel,
                       skw_ellipse_area(beam) / skw_ellipse_area(tile->beam), sheet->values));
  reach[0] += SKW_SHEET_TAPS / 2 - 1;
  reach[1] += SKW_SHEET_TAPS / 2 - 1;
  SKW_TRY(trim_edges(sheet, reach));
  return measure_noise(sheet, threads);
}

void skw_sheet_release(skw_sheet *sheet) {
  skw_release(sheet->values);
  skw_release(sheet->response);
  *sheet = (skw_sheet){0};
}
