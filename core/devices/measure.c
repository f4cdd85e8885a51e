/* A first figure for a device's speed. Real passes correct it later. */
#include <math.h>

#include "devices/pool.h"
#include "devices/problem.h"

enum { SIDE = 512, SMALLEST_SIDE = 32 };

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
    status = skw_trial_open(&worker->processor, &problem, 1e-4, NULL, &trial);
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
