/* The CPU backend's operations on inputs that the conformance suite is too small for: long lists,
 * sampled medians and wide rows, on every instruction set. */
#include <stdlib.h>

#include "clean/rasters.h"
#include "support/support.h"

enum { SIDE = 1100, ROWS = 200, PIXELS = SIDE * ROWS, POINTS = 5000, ITERATIONS = 200 };

static const skw_backend *backend;
static skw_services services;
static skw_device *device;
static skw_cleaner *cleaner;
static skw_buffer *buffers[4];
static size_t buffer_count;

/* Returns false once `isa` is beyond this processor. */
static bool open_with(int isa) {
  const skw_processor *processor = NULL;
  ASSERT_OK(skw_primary(test_context(), &processor));
  backend = &processor->backend;
  services = *skw_context_services(test_context());
  if (isa > (int)services.isa)
    return false;
  services.isa = isa;
  const skw_device_request request = {.struct_size = sizeof request};
  ASSERT_OK(backend->device->open(&services, &request, &device));
  ASSERT_OK(backend->clean->create(device, &cleaner));
  return true;
}

static skw_buffer *wrapped(void *host, size_t bytes) {
  ASSERT_OK(backend->device->wrap(device, host, bytes, &buffers[buffer_count]));
  return buffers[buffer_count++];
}

static void close_all(void) {
  while (buffer_count > 0)
    backend->device->release(device, buffers[--buffer_count]);
  backend->clean->destroy(cleaner);
  backend->device->close(device);
}

static int ascending(const void *first, const void *second) {
  const float a = *(const float *)first, b = *(const float *)second;
  return (a > b) - (a < b);
}

static float sorted_median(const float *image, bool deviations, float centre) {
  static float values[PIXELS];
  size_t count = 0;
  for (int n = 0; n < PIXELS; n++)
    if (image[n] != 0 && isfinite(image[n]))
      values[count++] = deviations ? fabsf(image[n] - centre) : image[n];
  qsort(values, count, sizeof *values, ascending);
  return values[count / 2];
}

Test(operations, medians_are_exact_for_noise_ties_and_nearly_empty_images) {
  static float image[PIXELS];
  skw_random random = {5};
  for (int kind = 0; kind < 3; kind++) {
    for (int n = 0; n < PIXELS; n++) {
      const float noise = (float)skw_random_normal(&random);
      image[n] = n % 997 == 0 ? NAN : kind == 0 ? noise : kind == 1 ? rintf(noise) : 0;
    }
    image[5] = 7;
    image[6] = INFINITY;
    const float median = sorted_median(image, false, 0),
                spread = sorted_median(image, true, median);
    for (int isa = 0; open_with(isa); isa++) {
      const skw_raster raster = {wrapped(image, sizeof image), SIDE, ROWS, 1, 0};
      const skw_search search = skw_raster_search(&raster, skw_joining_of_one());
      float found[2];
      ASSERT_OK(backend->clean->medians(cleaner, &search, &found[0], &found[1]));
      cr_assert_eq(found[0], median);
      cr_assert_eq(found[1], spread);
      close_all();
    }
  }
}

Test(operations, wide_rows_are_searched_to_their_ends) {
  static float image[PIXELS];
  image[3 * SIDE + 1023] = 2;
  image[4 * SIDE + 1024] = -3;
  image[PIXELS - 1] = 4;
  for (int isa = 0; open_with(isa); isa++) {
    const skw_raster raster = {wrapped(image, sizeof image), SIDE, ROWS, 1, 0};
    const skw_search search = skw_raster_search(&raster, skw_joining_of_one());
    const size_t blocks = (size_t)skw_block_count(SIDE) * skw_block_count(ROWS);
    float *maxima = test_allocate(blocks, sizeof *maxima);
    ASSERT_OK(backend->clean->maxima(cleaner, &search, maxima));
    cr_assert(maxima[63] == 2 && maxima[64] == 3 && maxima[blocks - 1] == 4);
    skw_point point;
    size_t count = 0;
    ASSERT_OK(backend->clean->select(cleaner, &search, 1, 1, &point, &count));
    cr_assert_eq(count, 3);
    ASSERT_OK(backend->clean->select(cleaner, &search, 3, 1, &point, &count));
    cr_assert(count == 1 && point.x == SIDE / 2 - 1 && point.y == ROWS / 2 - 1);
    close_all();
  }
}

/* Replays the loop on a plain array. With powers of two for factors, nothing rounds differently. */
static void check_iterations(const skw_point *points, float *values, const float *psf,
                             const skw_minor_request *request) {
  for (int i = 0; i < ITERATIONS; i++) {
    uint32_t peak = 0;
    for (uint32_t n = 0; n < POINTS; n++)
      peak = fabsf(values[n]) > fabsf(values[peak]) ? n : peak;
    cr_assert_eq(request->chosen[i], peak);
    const float flux = values[peak] / 2;
    for (int n = 0; n < POINTS; n++) {
      const int dx = points[n].x - points[peak].x, dy = points[n].y - points[peak].y;
      if (abs(dx) <= request->reach && abs(dy) <= request->reach)
        values[n] -= flux * psf[(dy + 8) * 17 + dx + 8];
    }
  }
}

Test(operations, a_long_list_is_cleaned_in_the_order_of_a_plain_search) {
  static skw_point points[POINTS];
  static float values[POINTS], plain[POINTS], psf[17 * 17], fluxes[ITERATIONS];
  static uint32_t chosen[ITERATIONS];
  const float half = 0.5F;
  for (int n = 0; n < 17 * 17; n++)
    psf[n] = n == 8 * 17 + 8 ? 1 : 0.0625F * (float)(n % 3 - 1);
  for (int isa = 0; open_with(isa); isa++) {
    skw_random random = {6};
    for (int n = 0; n < POINTS; n++) {
      points[n] = (skw_point){n % 70 * 2 - 70, n / 70 * 3 - 100};
      plain[n] = values[n] = (float)skw_random_below(&random, 200) - 100;
    }
    const skw_minor_request request = {
        .struct_size = sizeof request,
        .joining = skw_joining_of_one(),
        .list = {POINTS, wrapped(points, sizeof points), wrapped(values, sizeof values), NULL},
        .psf = {wrapped(psf, sizeof psf), 17, 17, 1, 0},
        .response = &half,
        .reach = 6,
        .ceiling = INFINITY,
        .iterations = ITERATIONS,
        .chosen = chosen,
        .fluxes = fluxes};
    skw_minor_result result;
    ASSERT_OK(backend->clean->iterate(cleaner, &request, &result));
    cr_assert_eq(result.iterations, ITERATIONS);
    check_iterations(points, plain, psf, &request);
    cr_assert_arr_eq(values, plain, sizeof values);
    close_all();
  }
}
