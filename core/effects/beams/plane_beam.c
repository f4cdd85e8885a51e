#include "effects/beams/plane_beam.h"

#include <omp.h>

#include "effects/beams/baseline_mean.h"

void skw_plane_beam_init(skw_context *context, skw_plane_beam *plane, const skw_beams *beams,
                         const skw_output_channel *channel) {
  *plane = (skw_plane_beam){.beams = beams, .context = context};
  if (!beams)
    return;
  const double *frequencies = beams->observation->frequencies;
  plane->knots =
      skw_beam_knots_between(frequencies[channel->channels.first],
                             frequencies[channel->channels.end - 1], beams->knot_fraction);
}

void skw_plane_beam_clear(skw_plane_beam *plane) {
  skw_release(plane->response);
  *plane = (skw_plane_beam){0};
}

/* Makes the weights add up to 1, and returns the largest share of a pointing. */
static double normalise_weights(const skw_plane_beam *plane, double *weights) {
  double total = 0, largest = 0;
  for (size_t p = 0; p < plane->beams->pointing_count; p++) {
    double sum = 0;
    for (size_t k = 0; k < plane->knots.count; k++)
      sum += weights[p * plane->knots.count + k];
    total += sum;
    largest = fmax(largest, sum);
  }
  for (size_t i = 0; total > 0 && i < plane->beams->pointing_count * plane->knots.count; i++)
    weights[i] /= total;
  return total > 0 ? largest / total : 1;
}

/* Adds <B>, or for gridded beams <B^2>, to one row of the response. */
static skw_status add_mean(const skw_plane_beam *plane, const double *weights, size_t row,
                           float *power) {
  const skw_beams *beams = plane->beams;
  const bool squares = skw_beams_are_gridded(beams);
  float *mean = plane->response + row * beams->grid.columns;
  for (size_t i = 0; i < beams->pointing_count * plane->knots.count; i++) {
    const float weight = (float)weights[i];
    const skw_jones_key key = {.pointing = i / plane->knots.count,
                               .frequency = skw_beam_knot(&plane->knots, i % plane->knots.count)};
    const skw_patch *patch = &beams->patches[beams->pointing_sets[key.pointing]];
    const skw_range rows = skw_beam_grid_points(&beams->grid, patch->y, patch->geometry.height);
    const skw_range columns = skw_beam_grid_points(&beams->grid, patch->x, patch->geometry.width);
    if (weight == 0 || row < rows.first || row >= rows.end)
      continue;
    SKW_TRY(skw_beam_grid_evaluate(&beams->grid, &beams->effects, &key, row, columns, power));
    for (size_t x = columns.first; x < columns.end; x++)
      mean[x] += weight * power[x] * (squares ? power[x] : 1);
  }
  return SKW_OK;
}

/* Over the image's pixels, since the peak lies between the points of the map. */
static float highest_response(const skw_plane_beam *plane) {
  const skw_geometry *g = &plane->beams->grid.geometry;
  float highest = 0;
#pragma omp parallel for num_threads(skw_context_threads(plane->context)) reduction(max : highest)
  for (size_t y = 0; y < g->height; y++)
    for (size_t x = 0; x < g->width; x += SKW_BEAM_SPAN) {
      const size_t count = g->width - x < SKW_BEAM_SPAN ? g->width - x : SKW_BEAM_SPAN;
      float row[SKW_BEAM_SPAN];
      skw_plane_beam_row(plane, x, y, count, (skw_map_use){.to = row});
#pragma omp simd reduction(max : highest)
      for (size_t i = 0; i < count; i++)
        highest = row[i] > highest ? row[i] : highest;
    }
  return highest;
}

/* The peak is at least one pointing's own, so that it need not lie inside the image. */
static void take_root(skw_plane_beam *plane, double largest_share) {
  const size_t count = skw_beam_grid_size(&plane->beams->grid);
  for (size_t i = 0; i < count; i++)
    plane->response[i] = sqrtf(fmaxf(plane->response[i], 0));
  const double peak = fmax(highest_response(plane), sqrt(largest_share));
  plane->peak_square = peak * peak;
  for (size_t i = 0; i < count; i++)
    plane->response[i] = (float)(plane->response[i] / peak);
}

skw_status skw_plane_beam_respond(skw_plane_beam *plane, double *weights) {
  skw_context *context = plane->context;
  const skw_beam_grid *grid = &plane->beams->grid;
  const int threads = skw_context_threads(context);
  plane->response = skw_allocate_zeroed(skw_beam_grid_size(grid), sizeof(float));
  if (plane->response && plane->beams->by_baseline)
    return SKW_TIMED(context, "mean beam",
                     skw_baseline_mean(threads, plane->beams, weights, plane->response));
  float *rows = skw_allocate((size_t)threads * grid->columns, sizeof *rows);
  if (!plane->response || !rows) {
    skw_release(rows);
    return SKW_ERROR_MEMORY;
  }
  skw_span_begin(context, "mean beam");
  const double largest_share = normalise_weights(plane, weights);
  size_t failures = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(+ : failures)
  for (size_t row = 0; row < grid->rows; row++)
    failures += add_mean(plane, weights, row,
                         rows + (size_t)omp_get_thread_num() * grid->columns) != SKW_OK;
  if (skw_beams_are_gridded(plane->beams))
    take_root(plane, largest_share);
  skw_span_end(context);
  skw_release(rows);
  return skw_effects_outcome(failures);
}

void skw_plane_beam_row(const skw_plane_beam *plane, size_t x, size_t y, size_t count,
                        skw_map_use use) {
  const skw_beam_grid *grid = &plane->beams->grid;
  skw_beam_grid_apply(grid, plane->response, y * grid->geometry.width + x, count, use);
}
