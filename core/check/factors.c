/* Cases for the factor group. */
#include "check/case.h"

enum { WIDTH = 70, HEIGHT = 37, STRIDE = 6, FIRST = 5, PLACES = 23, SAMPLES = 1000 };

static const double limit = 1e-6;

/* Cubic along each axis, so that a map holds it exactly. */
static double cubic(double x, double y) {
  const double a = x / WIDTH, b = y / HEIGHT;
  return (1 + a * (2 - 3 * a * a)) * (0.5 - b * b * (1 - 2 * b));
}

/* The second variant accumulates. */
static skw_factor_request request_for(skw_case *c, int variant, size_t floats, const float *factors,
                                      size_t factor_count, float **from, float **truth) {
  *from = skw_case_noise(c, floats, -1, 1);
  *truth = variant ? skw_case_noise(c, floats, -1, 1) : skw_case_array(c, floats, sizeof(float));
  return (skw_factor_request){
      .struct_size = sizeof(skw_factor_request),
      .from = skw_case_buffer(c, *from, floats * sizeof(float)),
      .to = skw_case_buffer(c, variant ? *truth : NULL, floats * sizeof(float)),
      .factors = skw_case_buffer(c, factors, factor_count * sizeof(float)),
      .first = FIRST,
      .accumulate = variant};
}

static skw_status scale_image(skw_case *c, int variant) {
  const size_t columns = (WIDTH - 1) / STRIDE + 4, rows = (HEIGHT - 1) / STRIDE + 4;
  const size_t count = FIRST + columns * rows, pixels = (size_t)WIDTH * HEIGHT;
  if ((c->needless = !c->backend->factor))
    return SKW_OK;
  float *factors = skw_case_array(c, count, sizeof *factors), *from = NULL, *truth = NULL;
  for (size_t j = 0; j < rows; j++)
    for (size_t i = 0; i < columns; i++)
      factors[FIRST + j * columns + i] =
          (float)cubic(((double)i - 1) * STRIDE, ((double)j - 1) * STRIDE);
  const skw_factor_request request = request_for(c, variant, pixels, factors, count, &from, &truth);
  for (size_t y = 0; y < HEIGHT; y++)
    for (size_t x = 0; x < WIDTH; x++)
      truth[y * WIDTH + x] += (float)cubic((double)x, (double)y) * from[y * WIDTH + x];
  SKW_CASE_TRY(c, c->backend->factor->scale_image(c->device, &request, WIDTH, HEIGHT, STRIDE));
  return skw_case_compare(c, "the image", request.to, truth, pixels, limit);
}

static skw_status scale_samples(skw_case *c, int variant) {
  const size_t count = FIRST + PLACES, floats = 2UL * SAMPLES;
  if ((c->needless = !c->backend->factor))
    return SKW_OK;
  float *factors = skw_case_noise(c, count, -2, 2), *from = NULL, *truth = NULL;
  uint32_t *places = skw_case_array(c, SAMPLES, sizeof *places);
  for (size_t i = 0; i < SAMPLES; i++)
    places[i] = (uint32_t)skw_random_below(&c->random, PLACES);
  const skw_factor_request request = request_for(c, variant, floats, factors, count, &from, &truth);
  for (size_t i = 0; i < floats; i++)
    truth[i] += factors[FIRST + places[i / 2]] * from[i];
  const skw_buffer *placed = skw_case_buffer(c, places, SAMPLES * sizeof *places);
  SKW_CASE_TRY(c, c->backend->factor->scale_samples(c->device, &request, SAMPLES, placed, PLACES));
  return skw_case_compare(c, "the samples", request.to, truth, floats, limit);
}

const skw_case_entry skw_factor_cases[] = {
    {"factor/image", scale_image, 0},
    {"factor/added image", scale_image, 1},
    {"factor/samples", scale_samples, 0},
    {"factor/added samples", scale_samples, 1},
    {0},
};
