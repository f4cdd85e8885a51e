#include "math/resample.h"

#include <math.h>
#include <omp.h>

#include "math/resample_tile.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { RUN = SKW_RESAMPLE_RUN, WINDOW_TERMS = 32, TILE_ROWS = 512 };

/* The kernel is a sinc under a Kaiser window, by Kaiser's formulae for its shape and its length.
 * Ripples of the pass band and of the stop band add. */
static double decibels(double tolerance) {
  return -20 * log10(tolerance / 3);
}

double skw_resampler_band(size_t taps, double tolerance) {
  return 0.5 - (decibels(tolerance) - 8) / (2.285 * 4 * M_PI * (double)taps);
}

/* The Bessel function I0, from a quarter of each argument's square. */
static void bessel(size_t count, const double *quarters, double *values) {
  for (size_t i = 0; i < count; i++)
    values[i] = 1;
  for (int k = WINDOW_TERMS; k > 0; k--) {
    const double factor = 1.0 / (k * k);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      values[i] = 1 + values[i] * (quarters[i] * factor);
  }
}

void skw_resampler_taps(size_t taps, double tolerance, double offset, size_t pitch,
                        float *weights) {
  const double beta = 0.1102 * (decibels(tolerance) - 8.7);
  double quarters[SKW_RESAMPLE_MOST_TAPS + 1], window[SKW_RESAMPLE_MOST_TAPS + 1];
  for (size_t t = 0; t <= taps; t++) {
    const double place = t < taps ? 2 * (offset - (double)t) / (double)taps : 0;
    quarters[t] = 0.25 * beta * beta * (1 - place * place);
  }
  bessel(taps + 1, quarters, window);
  const double nearest = rint(offset), sine = sin(M_PI * (offset - nearest));
  for (size_t t = 0; t < taps; t++) {
    const double distance = offset - (double)t, sign = ((size_t)nearest + t) % 2 ? -1 : 1;
    const double sinc = distance == 0 ? 1 : sign * sine / (M_PI * distance);
    weights[t * pitch] = (float)(sinc * window[t] / window[taps]);
  }
}

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

static size_t runs_of(const skw_resampler *resampler) {
  return (resampler->outputs + RUN - 1) / RUN;
}

static skw_status allocate(size_t inputs, size_t outputs, size_t span, skw_resampler *resampler) {
  *resampler = (skw_resampler){inputs, outputs, least(span, inputs), NULL, NULL};
  const size_t runs = runs_of(resampler);
  resampler->firsts = skw_allocate(runs, sizeof *resampler->firsts);
  resampler->weights = skw_allocate_zeroed(runs * resampler->span * RUN, sizeof(float));
  return resampler->firsts && resampler->weights ? SKW_OK : SKW_ERROR_MEMORY;
}

static void begin_run(skw_resampler *resampler, size_t run, size_t first) {
  resampler->firsts[run] = least(first, resampler->inputs - resampler->span);
}

static float *weight_at(const skw_resampler *resampler, size_t output, size_t input) {
  const size_t run = output / RUN;
  return resampler->weights + (run * resampler->span + input - resampler->firsts[run]) * RUN +
         output % RUN;
}

skw_status skw_resampler_create(size_t inputs, size_t outputs, double step, size_t taps,
                                double tolerance, int threads, skw_resampler *resampler) {
  SKW_TRY(allocate(inputs, outputs, taps + (size_t)((RUN - 1) * step + 1.001), resampler));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16 * RUN)
  for (size_t i = 0; i < outputs; i++) {
    const double place = 0.5 * (double)inputs + ((double)i - 0.5 * (double)outputs) * step;
    const size_t first = (size_t)place - (taps - 1) / 2;
    if (i % RUN == 0)
      begin_run(resampler, i / RUN, first);
    skw_resampler_taps(taps, tolerance, place - (double)first, RUN, weight_at(resampler, i, first));
  }
  return SKW_OK;
}

/* The outputs of `from` that one run of its inputs may reach, from `first` up to what is returned.
 * Give it the runs in order. */
static size_t find_reach(const skw_resampler *from, size_t run, size_t *first) {
  const size_t runs = runs_of(from);
  size_t reached = *first / RUN;
  while (reached + 1 < runs && from->firsts[reached] + from->span <= run * RUN)
    reached++;
  *first = reached * RUN;
  while (reached < runs && from->firsts[reached] < (run + 1) * RUN)
    reached++;
  return least(reached * RUN, from->outputs);
}

skw_status skw_resampler_transpose(const skw_resampler *from, skw_resampler *to) {
  size_t span = 1;
  for (size_t run = 0, first = 0; run * RUN < from->inputs; run++) {
    const size_t end = find_reach(from, run, &first);
    span = end > first + span ? end - first : span;
  }
  SKW_TRY(allocate(from->outputs, from->inputs, span, to));
  for (size_t run = 0, first = 0; run < runs_of(to); run++) {
    find_reach(from, run, &first);
    begin_run(to, run, first);
  }
  for (size_t i = 0; i < from->outputs; i++)
    for (size_t j = from->firsts[i / RUN], end = j + from->span; j < end; j++)
      *weight_at(to, j, i) = *weight_at(from, i, j);
  return SKW_OK;
}

void skw_resampler_clear(skw_resampler *resampler) {
  skw_release(resampler->firsts);
  skw_release(resampler->weights);
  *resampler = (skw_resampler){0};
}

static skw_resample_side side_of(const skw_resampler *axis, size_t tile, size_t runs) {
  const size_t first = tile * runs, end = least(first + runs, runs_of(axis));
  return (skw_resample_side){first, end, axis->firsts[first],
                             axis->firsts[end - 1] + axis->span - axis->firsts[first]};
}

skw_status skw_resample(const skw_services *services, const skw_resampling *job) {
  const skw_resampler *axes = job->axes;
  const size_t rows = least(TILE_ROWS, TILE_ROWS * axes[1].outputs / axes[1].inputs);
  const size_t runs[2] = {SKW_RESAMPLE_SPAN / RUN, 1 + (rows + axes[1].span / 2) / RUN};
  size_t tiles[2], most[2] = {0};
  for (int axis = 0; axis < 2; axis++) {
    tiles[axis] = (runs_of(&axes[axis]) + runs[axis] - 1) / runs[axis];
    for (size_t tile = 0; tile < tiles[axis]; tile++) {
      const size_t inputs = side_of(&axes[axis], tile, runs[axis]).inputs;
      most[axis] = inputs > most[axis] ? inputs : most[axis];
    }
  }
  const size_t floats = (skw_resample_scratch(most[0], most[1]) + RUN - 1) / RUN * RUN;
  const size_t threads = least((size_t)services->threads, tiles[0] * tiles[1]);
  float *scratch = skw_allocate(threads * floats, sizeof *scratch);
  if (!scratch)
    return SKW_ERROR_MEMORY;
  skw_resample_function *resample_tile = SKW_PICK_VARIANT(services->isa, skw_resample_tile);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (size_t tile = 0; tile < tiles[0] * tiles[1]; tile++) {
    const skw_resample_side sides[2] = {side_of(&axes[0], tile % tiles[0], runs[0]),
                                        side_of(&axes[1], tile / tiles[0], runs[1])};
    resample_tile(job, sides, scratch + (size_t)omp_get_thread_num() * floats);
  }
  skw_release(scratch);
  return SKW_OK;
}
