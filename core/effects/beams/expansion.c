#include "effects/beams/expansion.h"

#include "math/singular_pair.h"

enum { SMALL_MATRIX = 1 << 18 };

/* The gridder and compression make errors of their own beside this one. */
static const double share_of_tolerance = 0.7;

/* `left` is what the terms so far leave of each beam: a map for each pointing and knot. */
static skw_status evaluate(const skw_beams *beams, const skw_beam_expansion *expansion,
                           const skw_matrix *left) {
  const skw_beam_grid *grid = &beams->grid;
  const skw_beam_knots *knots = &expansion->knots;
  size_t failures = 0;
#pragma omp parallel for num_threads(left->threads) schedule(dynamic, 16) reduction(+ : failures)
  for (size_t i = 0; i < left->rows * grid->rows; i++) {
    const size_t row = i / grid->rows;
    const skw_jones_key key = {.pointing = expansion->members[row / knots->count],
                               .frequency = skw_beam_knot(knots, row % knots->count)};
    failures += skw_beam_grid_evaluate(grid, &beams->effects, &key, i % grid->rows,
                                       left->values + i * grid->columns) != SKW_OK;
  }
  return skw_effects_outcome(failures);
}

static skw_status add_terms(const skw_beams *beams, const skw_matrix *left,
                            skw_beam_expansion *expansion) {
  const double allowed = share_of_tolerance * beams->request.tolerance;
  SKW_TRY(evaluate(beams, expansion, left));
  for (; expansion->rank < left->rows; expansion->rank++) {
    SKW_TRY(skw_check_cancelled(beams->observation->context));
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
    if (map[worst] <= allowed * allowed)
      break;
    double *longer = skw_reallocate(expansion->coefficients, (k + 1) * left->rows, sizeof *longer);
    if (!longer)
      return SKW_ERROR_MEMORY;
    expansion->coefficients = longer;
    skw_take_singular_pair(left, worst, longer + k * left->rows, map);
  }
  return SKW_OK;
}

skw_status skw_beam_expansion_fit(skw_context *context, const skw_beams *beams, size_t pointing_set,
                                  const skw_beam_knots *knots, skw_beam_expansion *expansion) {
  *expansion = (skw_beam_expansion){.knots = *knots,
                                    .members = skw_allocate(beams->pointing_count, sizeof(size_t))};
  if (!expansion->members)
    return SKW_ERROR_MEMORY;
  for (size_t p = 0; p < beams->pointing_count; p++)
    if (beams->pointing_sets[p] == pointing_set)
      expansion->members[expansion->member_count++] = p;
  skw_matrix left = {.rows = expansion->member_count * knots->count,
                     .columns = skw_beam_grid_size(&beams->grid)};
  left.threads = left.rows * left.columns < SMALL_MATRIX ? 1 : skw_context_threads(context);
  left.values = skw_allocate(left.rows * left.columns, sizeof(float));
  skw_span_begin(context, "expand beams");
  const skw_status status = left.values ? add_terms(beams, &left, expansion) : SKW_ERROR_MEMORY;
  skw_span_end(context);
  skw_release(left.values);
  skw_log(context, SKW_LOG_VERBOSE, "%zu terms hold the beams of %zu pointings from %.6g MHz up",
          expansion->rank, expansion->member_count, 1e-6 * knots->lowest);
  return status;
}

void skw_beam_expansion_clear(skw_beam_expansion *expansion) {
  skw_release(expansion->members);
  skw_release(expansion->maps);
  skw_release(expansion->coefficients);
  *expansion = (skw_beam_expansion){0};
}

void skw_beam_expansion_at(const skw_beam_expansion *expansion, size_t pointing,
                           const skw_block *block, float *coefficients) {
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
      coefficients[k * block->channels + c] = (float)sum;
    }
  }
}
