#include "io/preview.h"

#include <math.h>
#include <png.h>

#include "runtime/error.h"
#include "runtime/memory.h"

enum { COLOURS = 256, SMALLEST_SIDE = 512 };

typedef struct stretch {

  float low, knee, high; /* linear for about `knee` above `low`, then logarithmic */
} stretch;

/* The mean of a block, unless it holds a source, which the mean would dim. */
static float reduce_block(const skw_pixels *source, size_t left, size_t bottom, size_t side,
                          float source_level) {
  float sum = 0, most = -INFINITY, count = 0;
  for (size_t y = bottom; y < bottom + side && y < source->height; y++)
    for (size_t x = left; x < left + side && x < source->width; x++) {
      const float value = source->values[y * source->stride + x];
      if (isfinite(value)) {
        sum += value;
        most = value > most ? value : most;
        count++;
      }
    }
  return most > source_level ? most : sum / count;
}

static uint8_t colour_of(float value, const stretch *scale) {
  const float level =
      asinhf((value - scale->low) / scale->knee) / asinhf((scale->high - scale->low) / scale->knee);
  return (uint8_t)(level > 0 ? fminf(level, 1) * (COLOURS - 1) : 0);
}

/* Black through purple and orange to pale yellow, growing steadily lighter. */
static void fill_palette(uint8_t palette[COLOURS][3]) {
  static const float stops[][3] = {{2, 2, 10},     {45, 16, 90},   {120, 30, 110}, {195, 60, 80},
                                   {243, 120, 30}, {250, 195, 45}, {255, 255, 225}};
  for (int i = 0; i < COLOURS; i++) {
    const float position = 6.0F * (float)i / COLOURS;
    const int stop = (int)position;
    for (int c = 0; c < 3; c++)
      palette[i][c] = (uint8_t)(stops[stop][c] +
                                (position - (float)stop) * (stops[stop + 1][c] - stops[stop][c]));
  }
}

static skw_status encode(const uint8_t *colours, size_t width, size_t height, skw_text *png) {
  uint8_t palette[COLOURS][3];
  fill_palette(palette);
  png_image picture = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .flags = PNG_IMAGE_FLAG_FAST,
                       .colormap_entries = COLOURS};
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(picture);
  void *encoded = skw_allocate(bytes, 1);
  if (!encoded)
    return SKW_ERROR_MEMORY;
  /* The stride is negative, since the first row is the southernmost. */
  const int done =
      png_image_write_to_memory(&picture, encoded, &bytes, 0, colours, -(png_int_32)width, palette);
  if (done)
    skw_text_append(png, encoded, bytes);
  skw_release(encoded);
  return done ? skw_text_status(png)
              : skw_fail(SKW_ERROR_OUTPUT, "cannot make a PNG: %s", picture.message);
}

static stretch stretch_for(skw_noise noise, float peak) {
  /* Emission that fills the field stays nearly linear, and keeps its contrast. A source far above
   * the noise is allowed to saturate, so that faint ones stay visible. */
  const float knee = noise.sigma > 0 ? fmaxf(5 * noise.sigma, noise.bright) : peak / 100;
  return (stretch){fminf(noise.median, 0) - 2 * noise.sigma, knee, fminf(peak, 100 * knee)};
}

static skw_status create(const skw_pixels *source, skw_noise noise, size_t side, int threads,
                         skw_preview *preview) {
  *preview = (skw_preview){.width = source->width};
  const size_t longer = source->width > source->height ? source->width : source->height;
  const size_t block = (longer + side - 1) / side;
  const size_t zoom = block > 1 ? 1 : (SMALLEST_SIDE + longer - 1) / longer;
  const size_t width = (source->width + block - 1) / block * zoom;
  const size_t height = (source->height + block - 1) / block * zoom;
  float *values = skw_allocate(width * height, sizeof(float) + 1);
  if (!values)
    return SKW_ERROR_MEMORY;
  uint8_t *colours = (uint8_t *)(values + width * height);

  float high = 0;
#pragma omp parallel for num_threads(threads) reduction(max : high)
  for (size_t i = 0; i < width * height; i++) {
    values[i] = reduce_block(source, i % width / zoom * block, i / width / zoom * block, block,
                             noise.median + 4.5F * noise.sigma);
    high = values[i] > high ? values[i] : high;
  }
  const stretch scale = stretch_for(noise, high);
#pragma omp parallel for num_threads(threads)
  for (size_t i = 0; i < width * height; i++)
    colours[i] = colour_of(values[i], &scale);
  preview->low = scale.low;
  preview->high = scale.high;
  const skw_status status = encode(colours, width, height, &preview->png);
  skw_release(values);
  return status;
}

skw_status skw_preview_create(const skw_pixels *source, size_t side, int threads,
                              skw_preview *preview) {
  return create(source, skw_pixels_noise(source), side, threads, preview);
}

skw_status skw_preview_density(const skw_pixels *source, skw_preview *preview) {
  return create(source, (skw_noise){0}, source->width, 1, preview);
}
