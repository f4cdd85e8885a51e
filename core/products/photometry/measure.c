/* The measurements of one plane. */
#include "products/photometry/photometry.h"
#include "products/response.h"

enum { BOX_BEAMS = 32, SMALLEST_BOX = 48, BOX_SAMPLES = 2039, MANY_TARGETS = 64 };

/* The noise in boxes about the middles of cells that are half as wide. A long list then costs no
 * more than the image has cells. */
typedef struct noise_map {
  size_t cell, columns, rows;
  float *sigmas; /* NaN in a cell that has no target */
} noise_map;

static size_t cell_of(const noise_map *map, const skw_target *target) {
  return (size_t)target->y / map->cell * map->columns + (size_t)target->x / map->cell;
}

/* A box keeps its size at an edge. */
static skw_range box_about(size_t middle, size_t half, size_t length) {
  const size_t size = 2 * half < length ? 2 * half : length;
  const size_t first = middle < half ? 0 : middle - half;
  return first + size > length ? (skw_range){length - size, length}
                               : (skw_range){first, first + size};
}

static float noise_in_cell(const noise_map *map, const skw_pixels *image, size_t cell) {
  const size_t side = map->cell;
  const skw_range x = box_about(cell % map->columns * side + side / 2, side, image->width);
  const skw_range y = box_about(cell / map->columns * side + side / 2, side, image->height);
  const skw_pixels box = {image->values + y.first * image->stride + x.first, skw_range_size(x),
                          skw_range_size(y), image->stride};
  return skw_pixels_noise_from(&box, BOX_SAMPLES).sigma;
}

static skw_status map_noise(const skw_targets *targets, const skw_pixels *image, double beam_pixels,
                            int threads, noise_map *map) {
  map->cell = (size_t)fmin(fmax(BOX_BEAMS * beam_pixels, SMALLEST_BOX) / 2, SKW_LONGEST_SIDE);
  map->columns = (image->width + map->cell - 1) / map->cell;
  map->rows = (image->height + map->cell - 1) / map->cell;
  const size_t cells = map->columns * map->rows;
  map->sigmas = skw_allocate(cells, sizeof *map->sigmas);
  if (!map->sigmas)
    return SKW_ERROR_MEMORY;
  for (size_t cell = 0; cell < cells; cell++)
    map->sigmas[cell] = NAN;
  for (size_t t = 0; t < targets->count; t++)
    map->sigmas[cell_of(map, &targets->each[t])] = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
  for (size_t cell = 0; cell < cells; cell++)
    if (map->sigmas[cell] == 0)
      map->sigmas[cell] = noise_in_cell(map, image, cell);
  return SKW_OK;
}

/* A beam is smooth enough to be linear between pixels. */
static float response_at(const skw_response *response, const skw_pixels *image,
                         const skw_target *target) {
  const size_t x = (size_t)fmin(target->x, (double)image->width - 2);
  const size_t y = (size_t)fmin(target->y, (double)image->height - 2);
  const double across = target->x - (double)x, up = target->y - (double)y;
  double sum = 0;
  for (size_t row = 0; row < 2; row++) {
    float pair[2];
    skw_response_at(response, (y + row) * image->width + x, 2, pair);
    sum += (row ? up : 1 - up) * (pair[0] + across * (pair[1] - pair[0]));
  }
  return (float)(sum < 0 ? 0 : sum); /* interpolation can undershoot at a null */
}

typedef struct measuring {
  const skw_photometry *photometry;
  const skw_plane *plane;
  skw_pixels residual, model;
  skw_response response;
  noise_map noise;
} measuring;

static skw_measurement measure(const measuring *work, const skw_target *target) {
  double peak = skw_sampler_at(&work->photometry->sampler, &work->residual, target->x, target->y);
  if (work->model.values)
    peak += skw_lobe_sum(&work->plane->lobe, &work->model, target->x, target->y);
  return (skw_measurement){(float)peak, work->noise.sigmas[cell_of(&work->noise, target)],
                           skw_has_response(work->photometry->settings)
                               ? response_at(&work->response, &work->residual, target)
                               : 1};
}

static skw_status measure_all(skw_context *context, measuring *work, double beam,
                              skw_measurement *values) {
  const skw_product_settings *settings = work->photometry->settings;
  const skw_targets *targets = &work->photometry->targets;
  const int threads = targets->count > MANY_TARGETS ? skw_context_threads(context) : 1;
  SKW_TRY(skw_response_open(context, settings, work->plane, &work->response));
  SKW_TRY(map_noise(targets, &work->residual, beam / settings->frame.geometry.pixel_m, threads,
                    &work->noise));
#pragma omp parallel for num_threads(threads) schedule(dynamic, MANY_TARGETS)
  for (size_t t = 0; t < targets->count; t++)
    values[t] = measure(work, &targets->each[t]);
  return SKW_OK;
}

/* Without a PSF there is only the theoretical one. */
static double beam_width(const skw_plane *plane) {
  const double longest = plane->statistics.longest_baseline;
  return plane->lobe.width > 0 ? plane->lobe.width : longest > 0 ? 1 / longest : 0;
}

skw_status skw_photometry_measure(skw_context *context, const skw_photometry *photometry,
                                  const skw_plane *plane, const float *residual,
                                  const float *model) {
  const skw_product_settings *settings = photometry->settings;
  const skw_geometry *geometry = &settings->frame.geometry;
  const skw_measured_plane facts = {.has_samples = plane->statistics.weight_sum > 0,
                                    .frequency = skw_plane_frequency(settings->observation, plane),
                                    .mean_frequency = plane->statistics.mean_frequency,
                                    .beam = beam_width(plane)};
  measuring work = {photometry, plane, skw_image_view(geometry, residual),
                    .model = skw_image_view(geometry, model)};
  skw_measurement *values = skw_allocate_zeroed(photometry->targets.count, sizeof *values);
  skw_status status = values ? SKW_OK : SKW_ERROR_MEMORY;
  if (status == SKW_OK && facts.has_samples)
    status = measure_all(context, &work, facts.beam, values);
  if (status == SKW_OK)
    status = skw_store_put(&photometry->store, plane->index, facts, values);
  skw_response_close(&work.response);
  skw_release(work.noise.sigmas);
  skw_release(values);
  return status;
}
