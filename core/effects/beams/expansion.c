#include "effects/beams/expansion.h"

#include "math/coordinates.h"
#include "math/singular_pair.h"

enum { SMALL_MATRIX = 1 << 18 };

/* What errors are measured against, at each point of a map. */
static void find_scales(const skw_expansion_request *request, const skw_beam_grid *grid,
                        float *scales) {
  const skw_beams *beams = request->plane->beams;
  const skw_geometry *image = &beams->grid.geometry;
  for (size_t i = 0; i < skw_beam_grid_size(grid); i++) {
    scales[i] = 1;
    if (!request->relative)
      continue;
    double l = 0, m = 0;
    skw_beam_grid_direction(grid, i % grid->columns, i / grid->columns, &l, &m);
    const double x = skw_pixel_x(image, l), y = skw_pixel_y(image, m);
    skw_plane_beam_row(request->plane, (size_t)fmax(0, fmin(x, image->width - 1)),
                       (size_t)fmax(0, fmin(y, image->height - 1)), 1,
                       (skw_map_use){.to = &scales[i]});
    scales[i] = (float)fmax(scales[i], fmax(beams->request.limit, beams->request.tolerance));
  }
}

/* `left` is what the terms so far leave of each beam: a map for each pointing and knot. */
static skw_status evaluate(const skw_beams *beams, const skw_beam_expansion *expansion,
                           const float *scales, const skw_matrix *left) {
  const skw_beam_grid *grid = &expansion->grid;
  const skw_beam_knots *knots = &expansion->knots;
  size_t failures = 0;
#pragma omp parallel for num_threads(left->threads) schedule(dynamic, 16) reduction(+ : failures)
  for (size_t i = 0; i < left->rows * grid->rows; i++) {
    const size_t row = i / grid->rows;
    const skw_jones_key key = {.pointing = expansion->members[row / knots->count],
                               .frequency = skw_beam_knot(knots, row % knots->count)};
    float *power = left->values + i * grid->columns;
    failures += skw_beam_grid_evaluate(grid, &beams->effects, &key, i % grid->rows,
                                       (skw_range){0, grid->columns}, power) != SKW_OK;
    for (size_t x = 0; x < grid->columns; x++)
      power[x] /= scales[i % grid->rows * grid->columns + x];
  }
  return skw_effects_outcome(failures);
}

static skw_status add_terms(skw_context *context, const skw_expansion_request *request,
                            const skw_matrix *left, float *scales, skw_beam_expansion *expansion) {
  find_scales(request, &expansion->grid, scales);
  SKW_TRY(evaluate(request->plane->beams, expansion, scales, left));
  for (; expansion->rank < left->rows; expansion->rank++) {
    SKW_TRY(skw_check_cancelled(context));
    const size_t k = expansion->rank;
    float *maps = skw_reallocate(expansion->maps, (k + 1) * left->columns, sizeof *maps);
    if (!maps)
      return SKW_ERROR_MEMORY;
    expansion->maps = maps;
    float *map = maps + k * left->columns;
    skw_column_means(left, NULL, map);
    size_t worst = 0;
    for (size_t i = 1; i < left->columns; i++)
      worst = map[i] > map[worst] ? i : worst;
    expansion->tails[k] = sqrtf(map[worst]);
    if (expansion->tails[k] <= request->tolerance)
      break;
    double *longer = skw_reallocate(expansion->coefficients, (k + 1) * left->rows, sizeof *longer);
    if (!longer)
      return SKW_ERROR_MEMORY;
    expansion->coefficients = longer;
    skw_take_singular_pair(left, worst, longer + k * left->rows, map);
    for (size_t i = 0; i < left->columns; i++)
      map[i] *= scales[i];
  }
  return SKW_OK;
}

skw_status skw_beam_expansion_fit(skw_context *context, const skw_expansion_request *request,
                                  skw_beam_expansion *expansion) {
  *expansion = (skw_beam_expansion){.member_count = request->member_count,
                                    .members = request->members,
                                    .knots = request->plane->knots};
  /* Away from a frame's pole, the beams are foreshortened. */
  const skw_geometry *g = request->geometry;
  const double n = sqrt(1 - g->centre_l * g->centre_l - g->centre_m * g->centre_m);
  skw_beam_grid_init(&expansion->grid, g, n * request->plane->beams->step,
                     skw_context_services(context)->isa);
  expansion->grid.frame = request->frame;
  skw_matrix left = {.rows = expansion->member_count * expansion->knots.count,
                     .columns = skw_beam_grid_size(&expansion->grid)};
  left.threads = left.rows * left.columns < SMALL_MATRIX ? 1 : skw_context_threads(context);
  left.values = skw_allocate((left.rows + 1) * left.columns, sizeof(float));
  expansion->tails = skw_allocate(left.rows, sizeof *expansion->tails);
  skw_span_begin(context, "expand beams");
  const skw_status status =
      left.values && expansion->tails
          ? add_terms(context, request, &left, left.values + left.rows * left.columns, expansion)
          : SKW_ERROR_MEMORY;
  skw_span_end(context);
  skw_release(left.values);
  skw_log(context, SKW_LOG_VERBOSE,
          "%zu terms hold the beams of %zu pointings from %.6g MHz up, to %.2g", expansion->rank,
          expansion->member_count, 1e-6 * expansion->knots.lowest, request->tolerance);
  return status;
}

void skw_beam_expansion_clear(skw_beam_expansion *expansion) {
  skw_release(expansion->maps);
  skw_release(expansion->coefficients);
  skw_release(expansion->tails);
  *expansion = (skw_beam_expansion){0};
}

void skw_beam_expansion_at(const skw_beam_expansion *expansion, size_t pointing,
                           const skw_block *block, size_t pitch, float *coefficients) {
  size_t member = 0;
  while (expansion->members[member] != pointing)
    member++;
  for (size_t c = 0; c < block->channels; c++) {
    size_t knots[4];
    double weights[4];
    skw_beam_knots_at(&expansion->knots, block->wavenumbers[c] * SKW_SPEED_OF_LIGHT, knots,
                      weights);
    for (size_t k = 0; k < expansion->rank; k++) {
      const double *at =
          expansion->coefficients + (k * expansion->member_count + member) * expansion->knots.count;
      double sum = 0;
      for (int t = 0; t < 4; t++)
        sum += weights[t] * at[knots[t]];
      coefficients[k * pitch + c] = (float)sum;
    }
  }
}
