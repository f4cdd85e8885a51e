#include "mosaic/canvas.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "math/coordinates.h"
#include "math/resample.h"

enum { TAPS = SKW_SHEET_TAPS, PHASES = 1024, SPAN = 8192, BLANK_SPAN = 1 << 16 };

#define TAP_TOLERANCE 3e-3 /* sets the window: see docs/mosaics.md for the errors that follow */

typedef float quad __attribute__((vector_size(16), aligned(4)));

/* One thread's part of a row. */
typedef struct scratch {
  double places[SPAN][2];
  float values[SPAN], responses[SPAN], stored[SKW_CANVAS_FILES][SPAN];
} scratch;

skw_path skw_canvas_path(const char *prefix, skw_canvas_file file) {
  skw_path path;
  (void)snprintf(path.text, sizeof path.text, "%s-%s", prefix,
                 file == SKW_CANVAS_NOISE ? "noise.fits" : SKW_TILE_ENDING);
  return path;
}

/* Each set sums to 1, so that no flux is gained or lost. */
static void design_taps(float (*taps)[TAPS]) {
  for (int phase = 0; phase <= PHASES; phase++) {
    skw_resampler_taps(TAPS, TAP_TOLERANCE, 0.5 * TAPS - 1 + (double)phase / PHASES, 1,
                       taps[phase]);
    double sum = 0;
    for (int t = 0; t < TAPS; t++)
      sum += taps[phase][t];
    for (int t = 0; t < TAPS; t++)
      taps[phase][t] = (float)(taps[phase][t] / sum);
  }
}

static skw_status check(const skw_canvas *canvas) {
  for (skw_canvas_file file = 0; file < SKW_CANVAS_FILES; file++)
    SKW_TRY(skw_fits_writer_status(canvas->files[file]));
  return skw_check_cancelled(canvas->context);
}

static skw_status blank(const skw_canvas *canvas) {
  const size_t count = skw_pixel_count(&canvas->projection->geometry);
  float *blanks = skw_allocate(BLANK_SPAN, sizeof *blanks);
  skw_status status = blanks ? SKW_OK : SKW_ERROR_MEMORY;
  for (size_t i = 0; blanks && i < BLANK_SPAN; i++)
    blanks[i] = NAN;
  for (size_t first = 0; status == SKW_OK && first < count; first += BLANK_SPAN) {
    for (skw_canvas_file file = 0; file < SKW_CANVAS_FILES; file++)
      skw_fits_writer_put_part(canvas->files[file], first,
                               count - first < BLANK_SPAN ? count - first : BLANK_SPAN, blanks);
    skw_progress(canvas->context, "making the files", (double)first, (double)count);
    status = check(canvas);
  }
  skw_release(blanks);
  return status;
}

skw_status skw_canvas_open(skw_context *context, const skw_projection *projection,
                           const char *prefix, const skw_text *header, skw_canvas *canvas) {
  *canvas =
      (skw_canvas){context, projection, {NULL}, skw_allocate(PHASES + 1, sizeof *canvas->taps)};
  if (!canvas->taps)
    return SKW_ERROR_MEMORY;
  design_taps(canvas->taps);
  for (skw_canvas_file file = 0; file < SKW_CANVAS_FILES; file++)
    SKW_TRY(skw_fits_writer_open(skw_canvas_path(prefix, file).text, header,
                                 skw_pixel_count(&projection->geometry), 1, &canvas->files[file]));
  return blank(canvas);
}

static quad load(const float *from) {
  quad four;
  memcpy(&four, from, sizeof four);
  return four;
}

static float interpolate(const float *corner, size_t width, const float *across, const float *up) {
  quad left = {0}, right = {0};
  for (size_t t = 0; t < TAPS; t++) {
    left += up[t] * load(corner + t * width);
    right += up[t] * load(corner + t * width + 4);
  }
  const quad sum = left * load(across) + right * load(across + 4);
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/* Returns the response, and sets the value unless that is zero. Where the four nearest pixels have
 * a response, all the taps fall inside the sheet. */
static float sample(const skw_canvas *canvas, const skw_sheet *sheet, const double place[2],
                    float *value) {
  const size_t width = sheet->frame->geometry.width, height = sheet->frame->geometry.height;
  if (!(place[0] >= 0 && place[0] < (int)width - 1 && place[1] >= 0 && place[1] < (int)height - 1))
    return 0;
  const int x = (int)place[0], y = (int)place[1];
  const float dx = (float)(place[0] - x), dy = (float)(place[1] - y);
  const size_t pixel = (size_t)y * width + (size_t)x;
  const float *below = sheet->response + pixel, *above = below + width;
  if (below[0] == 0 || below[1] == 0 || above[0] == 0 || above[1] == 0)
    return 0;
  *value = interpolate(sheet->values + pixel - (TAPS / 2 - 1) * (width + 1), width,
                       canvas->taps[(int)(2 * PHASES * dx + 1) / 2],
                       canvas->taps[(int)(2 * PHASES * dy + 1) / 2]);
  return (1 - dy) * (below[0] + dx * (below[1] - below[0])) +
         dy * (above[0] + dx * (above[1] - above[0]));
}

/* Weights are inverse variances. Only the ratio of the noises is squared, as they may be tiny. */
static void blend(float sheet_noise, size_t first, size_t end, scratch *row) {
  float *noises = row->stored[SKW_CANVAS_NOISE], *means = row->stored[SKW_CANVAS_IMAGE];
  for (size_t i = first; i < end; i++) {
    if (row->responses[i] == 0)
      continue;
    const float noise = sheet_noise / row->responses[i];
    if (isnan(noises[i])) {
      means[i] = row->values[i];
      noises[i] = noise;
      continue;
    }
    const double ratio = (double)noises[i] / noise, old_share = 1 / (1 + ratio * ratio);
    means[i] = (float)(old_share * means[i] + (1 - old_share) * row->values[i]);
    noises[i] = (float)(noises[i] * sqrt(old_share));
  }
}

static void add_span(const skw_canvas *canvas, const skw_sheet *sheet, size_t x, size_t y,
                     size_t count, scratch *row) {
  skw_projection_locate(canvas->projection, sheet->frame, x, y, count, row->places);
  size_t first = 0, end = 0;
  for (size_t i = 0; i < count; i++) {
    row->responses[i] = sample(canvas, sheet, row->places[i], &row->values[i]);
    first = end ? first : i;
    end = row->responses[i] > 0 ? i + 1 : end;
  }
  if (end == 0)
    return;
  const size_t start = y * canvas->projection->geometry.width + x + first;
  for (skw_canvas_file file = 0; file < SKW_CANVAS_FILES; file++)
    skw_fits_writer_get_part(canvas->files[file], start, end - first, row->stored[file] + first);
  blend((float)sheet->noise, first, end, row);
  for (skw_canvas_file file = 0; file < SKW_CANVAS_FILES; file++)
    skw_fits_writer_put_part(canvas->files[file], start, end - first, row->stored[file] + first);
}

static long least(long a, long b) {
  return a < b ? a : b;
}

skw_status skw_canvas_add(const skw_canvas *canvas, const skw_sheet *sheet) {
  const skw_footprint box = skw_projection_footprint(canvas->projection, sheet->frame);
  const long width = canvas->projection->geometry.width;
  const int threads = skw_context_threads(canvas->context);
  scratch *rows = skw_allocate((size_t)threads, sizeof *rows);
  if (!rows)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
  for (long y = box.first_y; y < box.end_y; y++)
    for (long x = box.first_x; x < box.end_x;) {
      const long column = (x % width + width) % width;
      const long count = least(least(box.end_x - x, width - column), SPAN);
      add_span(canvas, sheet, (size_t)column, (size_t)y, (size_t)count,
               rows + omp_get_thread_num());
      x += count;
    }
  skw_release(rows);
  return check(canvas);
}

/* The image comes last, so that whoever finds it finds its noise too. */
skw_status skw_canvas_commit(const skw_canvas *canvas) {
  for (skw_canvas_file file = 0; file < SKW_CANVAS_FILES; file++)
    SKW_TRY(skw_fits_writer_commit(canvas->files[file]));
  return SKW_OK;
}

void skw_canvas_close(skw_canvas *canvas) {
  for (skw_canvas_file file = 0; file < SKW_CANVAS_FILES; file++)
    skw_fits_writer_close(canvas->files[file]);
  skw_release(canvas->taps);
  *canvas = (skw_canvas){0};
}
