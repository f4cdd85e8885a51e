/* Whether a device works, and a first figure for its speed. Real passes correct that later. */
#include <math.h>

#include "devices/pool.h"
#include "devices/problem.h"
#include "gridding/direct.h"

enum {
  SIDE = 512,
  SMALLEST_SIDE = 32,
  PROOF_SAMPLES = 200,
  PROOF_PIXELS = SMALLEST_SIDE * SMALLEST_SIDE
};
static const double tolerance = 1e-4;

/* A residual takes a device through both directions. */
static skw_status compare_residual(const skw_processor *processor, const skw_problem *problem,
                                   const skw_trial *trial) {
  skw_complex left[PROOF_SAMPLES];
  float found[PROOF_PIXELS], truth[PROOF_PIXELS];
  SKW_TRY(processor->backend.gridder->residual(trial->gridder, &trial->pass));
  skw_direct_predict(1, &problem->geometry, &problem->coordinates, problem->model, left);
  for (size_t i = 0; i < PROOF_SAMPLES; i++)
    left[i] = (skw_complex){problem->values[i].re - problem->weights[i] * left[i].re,
                            problem->values[i].im - problem->weights[i] * left[i].im};
  for (uint32_t i = 0; i < PROOF_PIXELS; i++)
    truth[i] = (float)skw_direct_pixel(&problem->geometry, &problem->coordinates, left, NULL,
                                       i % SMALLEST_SIDE, i / SMALLEST_SIDE);
  SKW_TRY(skw_buffer_download(processor, found, trial->pass.image, sizeof found));
  const double error = skw_relative_error(found, truth, PROOF_PIXELS);
  if (error < 3 * tolerance) /* for two passes, on few samples */
    return SKW_OK;
  return skw_fail(SKW_ERROR_DEVICE,
                  "it computes wrongly: a trial image has a relative error of %.2g; update its "
                  "driver, and run `skyweft check`",
                  error);
}

skw_status skw_worker_prove(skw_worker *worker) {
  const skw_processor *processor = &worker->processor;
  if (worker->proven || skw_is_cpu(processor) || !skw_worker_grids(worker))
    return SKW_OK;
  const skw_problem_shape shape = {SMALLEST_SIDE, SMALLEST_SIDE, 0.05, 500, PROOF_SAMPLES, 1};
  skw_problem problem;
  skw_trial trial = {0};
  skw_span_begin(processor->context, "try device");
  skw_status status = skw_problem_create(shape, &problem);
  if (status == SKW_OK)
    status = skw_trial_open(processor, &problem, tolerance, NULL, &trial);
  if (status == SKW_OK)
    status = compare_residual(processor, &problem, &trial);
  skw_trial_close(processor, &trial);
  skw_problem_destroy(&problem);
  skw_span_end(processor->context);
  /* A lack of memory says nothing against it, and the scheduler can make room. */
  worker->proven = status == SKW_OK || status == SKW_ERROR_MEMORY;
  return worker->proven ? SKW_OK : status;
}

/* The first pass may compile kernels, and either may be interrupted, so the better one counts. */
static skw_status time_passes(skw_worker *worker, const skw_trial *trial, size_t samples) {
  const skw_processor *processor = &worker->processor;
  for (int pass = 0; pass < 2; pass++) {
    const double start = skw_now();
    SKW_TRY(processor->backend.gridder->image(trial->gridder, &trial->pass));
    SKW_TRY(processor->backend.device->wait(processor->device));
    const double seconds = fmax(skw_now() - start, 1e-6);
    worker->throughput = fmax(worker->throughput, (double)samples / seconds);
  }
  return SKW_OK;
}

static skw_status measure_at(skw_worker *worker, uint32_t side) {
  const skw_problem_shape shape = {side, side, 0.05, 500, (size_t)side * side, 1};
  skw_problem problem;
  skw_trial trial = {0};
  skw_status status = skw_problem_create(shape, &problem);
  if (status == SKW_OK)
    status = skw_trial_open(&worker->processor, &problem, tolerance, NULL, &trial);
  if (status == SKW_OK)
    status = time_passes(worker, &trial, problem.samples);
  skw_trial_close(&worker->processor, &trial);
  skw_problem_destroy(&problem);
  return status;
}

skw_status skw_worker_measure(skw_worker *worker) {
  skw_context *context = worker->processor.context;
  skw_status status = SKW_ERROR_MEMORY;
  skw_span_begin(context, "measure devices");
  for (uint32_t side = SIDE; status == SKW_ERROR_MEMORY && side >= SMALLEST_SIDE; side /= 2)
    status = measure_at(worker, side);
  skw_span_end(context);
  if (status == SKW_OK)
    skw_log(context, SKW_LOG_VERBOSE, "%s grids %.3g million samples a second on a small problem",
            worker->processor.label, 1e-6 * worker->throughput);
  return status;
}
