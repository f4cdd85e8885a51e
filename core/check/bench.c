#include "check/bench.h"

#include "devices/problem.h"
#include "gridding/direct.h"
#include "math/random.h"

enum { PROBES = 16, PROBED_ROWS = 256, COMPONENTS = 50, ITERATIONS = 1000, PSF_SIDE = 64 };

typedef struct bench {
  const skw_processor *processor;
  const skw_backend *backend;
  double tolerance;
  skw_problem problem;
  skw_complex *results; /* host room for one result of any operation */
  skw_trial trial;
  skw_mirror inputs[3];
  skw_component_request components;
  skw_fft *fft;
  skw_cleaner *cleaner;
  skw_minor_request minor;
  uint32_t chosen[ITERATIONS];
  float fluxes[ITERATIONS];
  skw_timing timing;
} bench;

/* The first call may compile kernels, so there are at least two. `reset` is not timed. */
static skw_status time_calls(bench *b, skw_status (*reset)(bench *), skw_status (*call)(bench *),
                             double units) {
  double best = INFINITY, spent = 0;
  for (int round = 0; round < 2 || (round < 5 && spent < 0.3); round++) {
    SKW_TRY(skw_check_cancelled(b->processor->context));
    if (reset)
      SKW_TRY(reset(b));
    SKW_TRY(b->backend->device->wait(b->processor->device));
    const double start = skw_now();
    SKW_TRY(call(b));
    SKW_TRY(b->backend->device->wait(b->processor->device));
    const double seconds = skw_now() - start;
    best = fmin(best, seconds);
    spent += seconds;
  }
  b->timing = (skw_timing){best, units / best, NAN};
  return SKW_OK;
}

static skw_status open_trial(bench *b) {
  return skw_trial_open(b->processor, &b->problem, b->tolerance, NULL, &b->trial);
}

static skw_status call_plan(bench *b) {
  const skw_gridder_request request = {
      sizeof request, 0, &b->problem.geometry, b->tolerance, &b->problem.coordinates, .mask = NULL};
  skw_gridder *gridder = NULL;
  SKW_TRY(b->backend->gridder->create(b->processor->device, &request, &gridder));
  b->backend->gridder->destroy(gridder);
  return SKW_OK;
}

static skw_status bench_plan(bench *b) {
  return time_calls(b, NULL, call_plan, (double)b->problem.samples);
}

static size_t probed_pixel(const bench *b, size_t probe) {
  return probe == 0 ? 0 : skw_random_below(&(skw_random){probe}, b->problem.pixels);
}

static skw_status find_image_error(bench *b, const skw_complex *values, const float *weights) {
  const skw_problem *problem = &b->problem;
  float truth[PROBES], found[PROBES];
#pragma omp parallel for num_threads(skw_context_threads(b->processor->context))
  for (size_t i = 0; i < PROBES; i++) {
    const size_t pixel = probed_pixel(b, i), width = problem->geometry.width;
    truth[i] = (float)skw_direct_pixel(&problem->geometry, &problem->coordinates, values, weights,
                                       (uint32_t)(pixel % width), (uint32_t)(pixel / width));
  }
  for (size_t i = 0; i < PROBES; i++)
    SKW_TRY(b->backend->device->download(b->processor->device, &found[i], b->trial.pass.image,
                                         probed_pixel(b, i) * sizeof *found, sizeof *found));
  b->timing.error = skw_relative_error(found, truth, PROBES);
  return SKW_OK;
}

static skw_status call_image(bench *b) {
  return b->backend->gridder->image(b->trial.gridder, &b->trial.pass);
}

static skw_status bench_image(bench *b) {
  SKW_TRY(open_trial(b));
  SKW_TRY(time_calls(b, NULL, call_image, (double)b->problem.samples));
  return find_image_error(b, b->problem.values, b->problem.weights);
}

static skw_status call_residual(bench *b) {
  return b->backend->gridder->residual(b->trial.gridder, &b->trial.pass);
}

static skw_status bench_residual(bench *b) {
  const skw_problem *problem = &b->problem;
  SKW_TRY(open_trial(b));
  SKW_TRY(time_calls(b, NULL, call_residual, (double)problem->samples));
  skw_complex *left = b->results;
  skw_direct_predict(skw_context_threads(b->processor->context), &problem->geometry,
                     &problem->coordinates, problem->model, left);
  for (size_t i = 0; i < problem->samples; i++)
    left[i] = (skw_complex){problem->values[i].re - problem->weights[i] * left[i].re,
                            problem->values[i].im - problem->weights[i] * left[i].im};
  return find_image_error(b, left, NULL);
}

static skw_block probed_rows(const bench *b) {
  skw_block block = b->problem.blocks[0];
  block.rows = block.rows < PROBED_ROWS ? block.rows : PROBED_ROWS;
  return block;
}

/* The truth for those rows is in `results`. */
static skw_status find_sample_error(bench *b, const skw_buffer *values) {
  skw_complex found[PROBED_ROWS * SKW_PROBLEM_CHANNELS];
  const size_t count = probed_rows(b).rows * SKW_PROBLEM_CHANNELS;
  SKW_TRY(skw_buffer_download(b->processor, found, values, count * sizeof *found));
  b->timing.error = skw_relative_error((float *)found, (float *)b->results, 2 * count);
  return SKW_OK;
}

static skw_status call_predict(bench *b) {
  const skw_gridder_pass pass = {
      .struct_size = sizeof pass, .values = b->trial.predicted, .model = b->trial.pass.model};
  return b->backend->predict->from_image(b->trial.gridder, &pass);
}

static skw_status bench_predict(bench *b) {
  SKW_TRY(open_trial(b));
  SKW_TRY(time_calls(b, NULL, call_predict, (double)b->problem.samples));
  const skw_block rows = probed_rows(b);
  skw_direct_predict(1, &b->problem.geometry, &(skw_coordinates){sizeof(skw_coordinates), 1, &rows},
                     b->problem.model, b->results);
  return find_sample_error(b, b->trial.predicted);
}

static skw_status call_components(bench *b) {
  return b->backend->predict->from_components(b->processor->device, &b->components);
}

static skw_status bench_components(bench *b) {
  skw_component sources[COMPONENTS] = {{0}};
  skw_random random = {1};
  for (size_t i = 0; i < COMPONENTS; i++) {
    sources[i].l = skw_random_uniform(&random, -0.03, 0.03);
    sources[i].m = skw_random_uniform(&random, -0.03, 0.03);
  }
  const skw_block *block = b->problem.blocks, rows = probed_rows(b);
  const size_t samples = block->rows * block->channels;
  SKW_TRY(
      skw_mirror_output(b->processor, b->problem.values, samples * sizeof(skw_complex), b->inputs));
  skw_component_request request = {sizeof request, 0,       b->tolerance,       block,
                                   COMPONENTS,     sources, b->problem.weights, b->inputs->buffer};
  b->components = request;
  const skw_status status = time_calls(b, NULL, call_components, (double)samples * COMPONENTS);
  b->components = (skw_component_request){0};
  SKW_TRY(status);
  request.block = &rows;
  skw_direct_components(&request, b->results);
  return find_sample_error(b, request.values);
}

static skw_status reset_fft(bench *b) {
  return skw_buffer_upload(b->processor, b->inputs->buffer, b->problem.values, b->inputs->bytes);
}

static skw_status call_fft(bench *b) {
  return b->backend->fft->transform(b->fft, b->inputs->buffer, -1);
}

static skw_complex true_fft_point(const skw_problem *problem, size_t point) {
  const size_t side = problem->geometry.width, j = point % side, k = point / side;
  double re = 0, im = 0;
  for (size_t i = 0; i < problem->pixels; i++) {
    const size_t steps = (j * (i % side) + k * (i / side)) % side;
    const double angle = -2 * M_PI * (double)steps / (double)side;
    re += problem->values[i].re * cos(angle) - problem->values[i].im * sin(angle);
    im += problem->values[i].re * sin(angle) + problem->values[i].im * cos(angle);
  }
  return (skw_complex){(float)re, (float)im};
}

static skw_status bench_fft(bench *b) {
  const uint32_t side = b->problem.geometry.width;
  const skw_fft_request request = {sizeof request, 0, side, side, 1};
  skw_fft *fft = NULL;
  SKW_TRY(b->backend->fft->create(b->processor->device, &request, &fft));
  b->fft = fft;
  SKW_TRY(skw_mirror_output(b->processor, b->results, b->problem.pixels * sizeof(skw_complex),
                            b->inputs));
  SKW_TRY(time_calls(b, reset_fft, call_fft, (double)b->problem.pixels));
  SKW_TRY(skw_mirror_fetch(b->inputs));
  skw_complex truth[PROBES], found[PROBES];
#pragma omp parallel for num_threads(skw_context_threads(b->processor->context))
  for (size_t i = 0; i < PROBES; i++) {
    truth[i] = true_fft_point(&b->problem, probed_pixel(b, i));
    found[i] = b->results[probed_pixel(b, i)];
  }
  b->timing.error = skw_relative_error((float *)found, (float *)truth, 2UL * PROBES);
  return SKW_OK;
}

static skw_status reset_clean(bench *b) {
  return skw_buffer_upload(b->processor, b->minor.list.values, b->problem.weights,
                           b->minor.list.count * sizeof(float));
}

static skw_status call_clean(bench *b) {
  skw_minor_result result = {0};
  SKW_TRY(b->backend->clean->iterate(b->cleaner, &b->minor, &result));
  return result.iterations == ITERATIONS ? SKW_OK
                                         : skw_fail(SKW_ERROR_DEVICE, "the clean stopped early");
}

static float psf_at(int32_t x, int32_t y) {
  if (x < -PSF_SIDE / 2 || x >= PSF_SIDE / 2 || y < -PSF_SIDE / 2 || y >= PSF_SIDE / 2)
    return 0;
  return 1 / (1 + 0.3F * (float)(x * x + y * y));
}

/* Against the list's first values, less the components that were reported. */
static void find_clean_error(bench *b, const skw_point *points, const float *values) {
  float truth[PROBES], found[PROBES];
  for (size_t i = 0; i < PROBES; i++) {
    const size_t n = probed_pixel(b, i) % b->minor.list.count;
    double value = b->problem.weights[n];
    for (size_t k = 0; k < ITERATIONS; k++) {
      const skw_point at = points[b->minor.chosen[k] % b->minor.list.count];
      value -= (double)b->minor.fluxes[k] * psf_at(points[n].x - at.x, points[n].y - at.y);
    }
    truth[i] = (float)value;
    found[i] = values[n];
  }
  b->timing.error = skw_relative_error(found, truth, PROBES);
}

/* The short list holds every fourth pixel of every fourth row. */
static skw_status bench_clean(bench *b) {
  static const float one = 1, gain = 0.1F;
  const int32_t across = (int32_t)b->problem.geometry.width / 4;
  const size_t count = (size_t)across * (size_t)across;
  skw_point *points = (skw_point *)b->results;
  float *values = (float *)b->problem.values, *psf = b->problem.model;
  for (int32_t n = 0; n < across * across; n++)
    points[n] = (skw_point){4 * (n % across - across / 2), 4 * (n / across - across / 2)};
  for (int32_t i = 0; i < PSF_SIDE * PSF_SIDE; i++)
    psf[i] = psf_at(i % PSF_SIDE - PSF_SIDE / 2, i / PSF_SIDE - PSF_SIDE / 2);
  SKW_TRY(skw_mirror_input(b->processor, points, count * sizeof *points, &b->inputs[0]));
  SKW_TRY(skw_mirror_output(b->processor, values, count * sizeof *values, &b->inputs[1]));
  SKW_TRY(skw_mirror_input(b->processor, psf, sizeof *psf * PSF_SIDE * PSF_SIDE, &b->inputs[2]));
  skw_cleaner *cleaner = NULL;
  SKW_TRY(b->backend->clean->create(b->processor->device, &cleaner));
  b->cleaner = cleaner;
  b->minor = (skw_minor_request){.struct_size = sizeof b->minor,
                                 .joining = {1, 1, &one, 0},
                                 .list = {count, b->inputs[0].buffer, b->inputs[1].buffer, NULL},
                                 .psf = {b->inputs[2].buffer, PSF_SIDE, PSF_SIDE, 1, 0},
                                 .response = &gain,
                                 .reach = SKW_CLEAN_EVERYWHERE,
                                 .ceiling = 1e9F,
                                 .iterations = ITERATIONS,
                                 .chosen = b->chosen,
                                 .fluxes = b->fluxes};
  SKW_TRY(time_calls(b, reset_clean, call_clean, ITERATIONS));
  SKW_TRY(skw_mirror_fetch(&b->inputs[1]));
  find_clean_error(b, points, values);
  return SKW_OK;
}

static const struct {
  const char *name, *unit;
  skw_status (*run)(bench *b);
} benchmarks[SKW_BENCH_COUNT] = {
    [SKW_BENCH_PLAN] = {"plan", "samples", bench_plan},
    [SKW_BENCH_IMAGE] = {"image", "samples", bench_image},
    [SKW_BENCH_PREDICT] = {"predict", "samples", bench_predict},
    [SKW_BENCH_RESIDUAL] = {"residual", "samples", bench_residual},
    [SKW_BENCH_COMPONENTS] = {"components", "terms", bench_components},
    [SKW_BENCH_FFT] = {"fft", "points", bench_fft},
    [SKW_BENCH_CLEAN] = {"clean", "iterations", bench_clean},
};

const char *skw_benchmark_name(skw_benchmark benchmark) {
  return benchmarks[benchmark].name;
}

const char *skw_benchmark_unit(skw_benchmark benchmark) {
  return benchmarks[benchmark].unit;
}

bool skw_benchmark_applies(skw_benchmark benchmark, const skw_backend *backend) {
  if (benchmark == SKW_BENCH_FFT)
    return backend->fft;
  return benchmark == SKW_BENCH_CLEAN ? backend->clean != NULL : backend->gridder != NULL;
}

skw_status skw_benchmark_run(const skw_processor *processor, skw_benchmark benchmark, uint32_t side,
                             double tolerance, skw_timing *timing) {
  /* Three degrees, with |w| up to a fifth of the longest baseline. */
  const double field = 0.05;
  const skw_problem_shape shape = {side, side, field, 0.1 * side / field, (size_t)side * side, 1};
  bench b = {.processor = processor, .backend = &processor->backend, .tolerance = tolerance};
  skw_span_begin(processor->context, benchmarks[benchmark].name);
  skw_status status = skw_problem_create(shape, &b.problem);
  if (status == SKW_OK) {
    b.results = skw_allocate(shape.samples, sizeof *b.results);
    status = b.results ? benchmarks[benchmark].run(&b) : SKW_ERROR_MEMORY;
  }
  *timing = b.timing;
  if (b.fft)
    b.backend->fft->destroy(b.fft);
  if (b.cleaner)
    b.backend->clean->destroy(b.cleaner);
  for (size_t i = 0; i < sizeof b.inputs / sizeof *b.inputs; i++)
    skw_mirror_close(&b.inputs[i]);
  skw_trial_close(processor, &b.trial);
  skw_release(b.results);
  skw_problem_destroy(&b.problem);
  skw_span_end(processor->context);
  return status;
}
