#include "operator/beam_sums.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

#include "devices/pool.h"
#include "math/coordinates.h"
#include "operator/point_rows.h"
#include "operator/sparse.h"

enum { ROWS_A_STEP = 32, MOST_FLUXES = 1 << 19 /* in a thread's table */ };

/* What a term's predicting pass costs, in terms of the direct sum: for each pixel, and each node.
 */
static const double pixel_cost = 70, node_cost = 80;

typedef struct summing {
  const skw_beam_plan *plan;
  double tolerance;
  int threads;
  skw_sparse_model model;
  size_t padded, scratch_size;
  double *directions; /* as in skw_point_rows */
  float *apparent;    /* [knots][padded]: the fluxes that one pointing sees */
  float *scratch;     /* [threads][scratch_size] */
} summing;

static size_t widest_block(const skw_term_nodes *nodes) {
  size_t widest = 1;
  for (size_t b = 0; b < nodes->coordinates.block_count; b++)
    widest = nodes->blocks[b].channels > widest ? nodes->blocks[b].channels : widest;
  return widest;
}

/* Counts the pixels of a row, and lists them unless the arrays are NULL. */
static size_t scan_row(const skw_geometry *patch, skw_sky_rows *sky, const void *user, size_t y,
                       skw_component *components, float *fluxes) {
  size_t found = 0;
  for (size_t x = 0; x < patch->width; x += SKW_RESAMPLE_SPAN) {
    float spare[SKW_RESAMPLE_SPAN];
    const size_t count =
        patch->width - x < SKW_RESAMPLE_SPAN ? patch->width - x : SKW_RESAMPLE_SPAN;
    const float *pixels = sky(user, x, y, count, spare);
    for (size_t i = 0; pixels && i < count; i++) {
      if (pixels[i] != 0 && components) {
        components[found] = (skw_component){.l = skw_pixel_l(patch, (double)(x + i)),
                                            .m = skw_pixel_m(patch, (double)y)};
        fluxes[found] = pixels[i];
      }
      found += pixels[i] != 0;
    }
  }
  return found;
}

static skw_status list_pixels(summing *sum, skw_sky_rows *sky, const void *user, size_t most) {
  const skw_geometry *patch = &sum->plan->patch->geometry;
  skw_sparse_model *model = &sum->model;
  size_t *counts = skw_allocate(patch->height, sizeof *counts);
  model->components = skw_allocate(most, sizeof *model->components);
  model->fluxes = skw_allocate(most, sizeof *model->fluxes);
  const bool allocated = counts && model->components && model->fluxes;
  atomic_size_t total = 0;
#pragma omp parallel for num_threads(sum->threads) schedule(dynamic, 16)
  for (size_t y = 0; y < patch->height; y++)
    if (allocated && total <= most)
      total += counts[y] = scan_row(patch, sky, user, y, NULL, NULL);
  model->found = allocated && total <= most;
  for (size_t y = 0; model->found && y < patch->height; y++)
    if (counts[y] > 0)
      model->count += scan_row(patch, sky, user, y, model->components + model->count,
                               model->fluxes + model->count);
  skw_release(counts);
  return allocated ? SKW_OK : SKW_ERROR_MEMORY;
}

/* The padding has no flux. */
static void list_directions(const summing *sum) {
  for (size_t i = 0; i < sum->model.count; i++) {
    const skw_component *at = &sum->model.components[i];
    const double square = fmin(1, at->l * at->l + at->m * at->m);
    sum->directions[i] = at->l;
    sum->directions[sum->padded + i] = at->m;
    sum->directions[2 * sum->padded + i] = skw_n_less_one(square);
  }
}

static skw_status find_apparent(const summing *sum, size_t pointing) {
  const skw_plane_beam *plane = sum->plan->plane;
  const size_t knots = plane->knots.count;
  size_t failures = 0;
#pragma omp parallel for num_threads(sum->threads) reduction(+ : failures)
  for (size_t i = 0; i < sum->model.count; i++) {
    const skw_component *at = &sum->model.components[i];
    const bool in_sky = at->l * at->l + at->m * at->m < 1;
    for (size_t k = 0; in_sky && k < knots; k++) {
      const skw_jones_key key = {.pointing = pointing,
                                 .frequency = skw_beam_knot(&plane->knots, k)};
      float power = 0;
      failures +=
          skw_effects_power(&plane->beams->effects, &key, 1, &at->l, at->m, &power) != SKW_OK;
      sum->apparent[k * sum->padded + i] = power * sum->model.fluxes[i];
    }
  }
  return skw_effects_outcome(failures);
}

static void interpolate_fluxes(const summing *sum, const skw_block *block, float *fluxes) {
  for (size_t c = 0; c < block->channels; c++) {
    size_t at[4];
    double shares[4];
    skw_beam_knots_at(&sum->plan->plane->knots, block->wavenumbers[c] * SKW_SPEED_OF_LIGHT, at,
                      shares);
    float *to = memset(fluxes + c * sum->padded, 0, sum->padded * sizeof *to);
    for (int t = 0; t < 4; t++) {
      const float share = (float)shares[t], *from = sum->apparent + at[t] * sum->padded;
#pragma omp simd
      for (size_t i = 0; i < sum->padded; i++)
        to[i] += share * from[i];
    }
  }
}

/* Blocks of one pointing. A thread that takes rows of a block finds that block's fluxes. */
static void sum_blocks(const summing *sum, skw_range blocks, skw_complex *values) {
  const skw_term_nodes *nodes = &sum->plan->nodes;
  skw_point_function *sum_points =
      SKW_PICK_VARIANT(skw_context_services(sum->plan->context)->isa, skw_sum_points);
#pragma omp parallel num_threads(sum->threads)
  for (size_t b = blocks.first; b < blocks.end; b++) {
    const skw_block *block = &nodes->blocks[b];
    float *scratch = sum->scratch + (size_t)omp_get_thread_num() * sum->scratch_size;
    float *fluxes = scratch + 2 * sum->padded;
    bool found = false;
#pragma omp for schedule(dynamic) nowait
    for (size_t r = 0; r < block->rows; r += ROWS_A_STEP) {
      if (!found)
        interpolate_fluxes(sum, block, fluxes);
      found = true;
      const size_t rows = block->rows - r < ROWS_A_STEP ? block->rows - r : ROWS_A_STEP;
      sum_points(&(skw_point_rows){sum->padded, sum->directions, fluxes,
                                   skw_block_rows(*block, r, rows), sum->tolerance, scratch,
                                   values + nodes->places[b].first + r * block->channels});
    }
  }
}

static skw_status sum_pointings(summing *sum, skw_complex *values) {
  const skw_term_nodes *nodes = &sum->plan->nodes;
  const size_t count = nodes->coordinates.block_count;
  sum->padded = (sum->model.count + SKW_POINT_PADDING - 1) / SKW_POINT_PADDING * SKW_POINT_PADDING;
  sum->scratch_size = (2 + widest_block(nodes)) * sum->padded;
  sum->directions = skw_allocate_zeroed(3 * sum->padded, sizeof *sum->directions);
  sum->apparent = skw_allocate_zeroed(sum->plan->plane->knots.count * sum->padded, sizeof(float));
  sum->scratch = skw_allocate((size_t)sum->threads * sum->scratch_size, sizeof *sum->scratch);
  if (!sum->directions || !sum->apparent || !sum->scratch)
    return SKW_ERROR_MEMORY;
  list_directions(sum);
  for (skw_range blocks = {0, 0}; blocks.end < count; blocks.first = blocks.end) {
    const size_t pointing = nodes->places[blocks.first].pointing;
    while (blocks.end < count && nodes->places[blocks.end].pointing == pointing)
      blocks.end++;
    SKW_TRY(skw_check_cancelled(sum->plan->context));
    SKW_TRY(find_apparent(sum, pointing));
    sum_blocks(sum, blocks, values);
  }
  return SKW_OK;
}

skw_status skw_beam_sum(const skw_beam_plan *plan, const skw_beam_terms *terms, skw_sky_rows *sky,
                        const void *user, skw_complex *values, bool *done) {
  const skw_processor *primary = NULL;
  *done = false;
  SKW_TRY(skw_primary(plan->context, &primary));
  if (!plan->settings->sums_sparse_models || !skw_grids_on_host(primary))
    return SKW_OK;
  summing sum = {plan, terms->tolerance, .threads = skw_context_threads(plan->context)};
  const double nodes = (double)plan->nodes.count;
  const double term = node_cost * nodes + pixel_cost * (double)skw_pixel_count(plan->geometry);
  const double passes = (double)terms->count;
  const double fitting = (double)MOST_FLUXES / (double)widest_block(&plan->nodes);
  skw_status status = list_pixels(&sum, sky, user, (size_t)fmin(passes * term / nodes, fitting));
  *done = sum.model.found;
  if (status == SKW_OK && *done)
    status = SKW_TIMED(plan->context, "sum components", sum_pointings(&sum, values));
  skw_sparse_release(&sum.model);
  skw_release(sum.directions);
  skw_release(sum.apparent);
  skw_release(sum.scratch);
  return status;
}
