#include "math/resample_tile.h"

enum { ROWS = SKW_RESAMPLE_ROWS, RUN = SKW_RESAMPLE_RUN, SPAN = SKW_RESAMPLE_SPAN };

SKW_INLINE size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

/* Row r of `to` is the sum over j of scalars[r][first + j * step] times vector j. The js are those
 * listed, or else all. */
SKW_INLINE void multiply(size_t count, const uint32_t *listed, const float *const scalars[ROWS],
                         size_t first, size_t step, const float *vectors, size_t pitch, float *to) {
  skw_floats sums[ROWS] = {0};
  for (size_t n = 0; n < count; n++) {
    const size_t j = listed ? listed[n] : n;
    const skw_floats vector = skw_load(vectors + j * pitch);
    SKW_UNROLL
    for (size_t r = 0; r < ROWS; r++)
      sums[r] += scalars[r][first + j * step] * vector;
  }
  SKW_UNROLL
  for (size_t r = 0; r < ROWS; r++)
    skw_store(to + r * SPAN, sums[r]);
}

/* Some rows of the inputs, along x. */
static void resample_rows(const skw_resampling *job, const skw_resample_side *side, size_t y,
                          size_t count, float *spare, float *to, bool *lit) {
  const skw_resampler *axis = &job->axes[0];
  const float *rows[ROWS], *any = NULL;
  for (size_t r = 0; r < ROWS; r++) {
    rows[r] = r < count ? job->load(job->user, side->first_input, y + r, side->inputs,
                                    spare + r * side->inputs)
                        : NULL;
    any = rows[r] ? rows[r] : any;
    lit[r] = rows[r] != NULL;
  }
  const float *filled[ROWS];
  for (size_t r = 0; r < ROWS; r++)
    filled[r] = rows[r] ? rows[r] : any;
  for (size_t run = side->first_run; any && run < side->end_run; run++)
    for (size_t lane = 0; lane < RUN; lane += SKW_LANES)
      multiply(axis->span, NULL, filled, axis->firsts[run] - side->first_input, 1,
               axis->weights + run * axis->span * RUN + lane, RUN,
               to + (run - side->first_run) * RUN + lane);
}

/* Makes some rows of the outputs, from those that are lit. */
static void resample_columns(const skw_resampling *job, const skw_resample_side sides[2], size_t y,
                             const float *between, const bool *lit, uint32_t *listed) {
  const skw_resampler *axis = &job->axes[1];
  const size_t run = y / RUN, x = sides[0].first_run * RUN;
  const size_t count = least(sides[0].end_run * RUN, job->axes[0].outputs) - x;
  const float *weights[ROWS];
  for (size_t r = 0; r < ROWS; r++)
    weights[r] = axis->weights + run * axis->span * RUN + y % RUN + r;
  const size_t first = axis->firsts[run] - sides[1].first_input;
  size_t terms = 0;
  for (uint32_t j = 0; j < axis->span; j++) {
    listed[terms] = j;
    terms += lit[first + j];
  }
  float made[ROWS * SPAN];
  for (size_t i = 0; i < count; i += SKW_LANES)
    multiply(terms, listed, weights, 0, RUN, between + first * SPAN + i, SPAN, made + i);
  for (size_t r = 0; r < least(ROWS, axis->outputs - y); r++)
    job->store(job->user, x, y + r, count, made + r * SPAN);
}

void SKW_VARIANT(skw_resample_tile)(const skw_resampling *job, const skw_resample_side sides[2],
                                    float *scratch) {
  const size_t rows = sides[1].inputs + ROWS;
  float *spare = scratch + rows * SPAN;
  uint32_t *listed = (uint32_t *)(spare + ROWS * sides[0].inputs);
  bool *lit = (bool *)(listed + rows);
  for (size_t row = 0; row < sides[1].inputs; row += ROWS)
    resample_rows(job, &sides[0], sides[1].first_input + row, least(ROWS, sides[1].inputs - row),
                  spare, scratch + row * SPAN, lit + row);
  const size_t end = least(sides[1].end_run * RUN, job->axes[1].outputs);
  for (size_t y = sides[1].first_run * RUN; y < end; y += ROWS)
    resample_columns(job, sides, y, scratch, lit, listed);
}
