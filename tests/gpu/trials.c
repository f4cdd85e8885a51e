#include "trials.h"

#include <ctype.h>
#include <stdlib.h>

#include "check/check.h"
#include "devices/pool.h"
#include "gridding/tiling/tiling.h"
#include "io/fits_read.h"

enum { PROBES = 100 };

void require_backend(const char *name) {
  if (!test_exists(test_format("%s/lib/skyweft/skyweft-backend-%s.so", SKW_BUILD_DIR, name)))
    cr_skip_test("this build has no %s backend", name);
}

void choose_oclgrind(void) {
  require_backend("opencl");
  setenv("OCL_ICD_VENDORS", "/usr/lib/oclgrind/liboclgrind-rt-icd.so", 1);
  setenv("OCLGRIND_LOG", test_path("oclgrind.log"), 1);
  setenv("OCLGRIND_BUILD_OPTIONS", OCLGRIND_OPTIONS, 1);
  setenv("XDG_CACHE_HOME", test_path("cache"), 1);
}

static skw_context *context;
static skw_processor unproven;

void close_processor(void) {
  if (unproven.device)
    skw_processor_close(&unproven);
  unproven.device = NULL;
  if (context)
    skw_pool_close(skw_context_pool(context));
}

const skw_processor *open_processor(const char *backend, const char *memory) {
  close_processor();
  context = test_context_with((skw_context_options){.backend = backend, .gpu_memory = memory});
  const skw_processor *processor = NULL;
  ASSERT_OK(skw_primary(context, &processor));
  cr_assert_str_eq(processor->backend.name, backend);
  return processor;
}

const skw_processor *open_unproven(const char *backend) {
  close_processor();
  context = test_context_with((skw_context_options){.backend = backend});
  skw_backend table;
  ASSERT_OK(skw_backend_load(backend, &table));
  skw_processor_describe(context, backend, &table, 0, &unproven);
  ASSERT_OK(skw_processor_open(&unproven));
  return &unproven;
}

static double image_error(const skw_processor *processor, const skw_problem *problem,
                          const skw_buffer *buffer, const skw_complex *values,
                          const float *weights) {
  float *image = test_allocate(problem->pixels, sizeof *image), found[PROBES], truth[PROBES];
  ASSERT_OK(skw_buffer_download(processor, image, buffer, problem->pixels * sizeof *image));
  skw_random random = {1};
  for (size_t i = 0; i < PROBES; i++) {
    const size_t width = problem->geometry.width;
    const size_t pixel =
        i < 2 ? i * (problem->pixels - 1) : skw_random_below(&random, problem->pixels);
    found[i] = image[pixel];
    truth[i] = (float)skw_direct_pixel(&problem->geometry, &problem->coordinates, values, weights,
                                       pixel % width, pixel / width);
  }
  return skw_relative_error(found, truth, PROBES);
}

void assert_accurate(const skw_processor *processor, const skw_problem *problem, double tolerance) {
  const skw_backend *backend = &processor->backend;
  const size_t count = problem->samples;
  skw_trial trial;
  ASSERT_OK(skw_trial_open(processor, problem, tolerance, NULL, &trial));
  ASSERT_OK(backend->gridder->image(trial.gridder, &trial.pass));
  double error =
      image_error(processor, problem, trial.pass.image, problem->values, problem->weights);
  cr_assert_lt(error, tolerance, "image: %g\n%s", error, test_log());

  skw_complex *found = test_allocate(count, sizeof *found);
  skw_complex *truth = test_allocate(count, sizeof *truth);
  skw_gridder_pass pass = trial.pass;
  pass.values = trial.predicted;
  ASSERT_OK(backend->predict->from_image(trial.gridder, &pass));
  ASSERT_OK(skw_buffer_download(processor, found, trial.predicted, count * sizeof *found));
  skw_direct_predict(1, &problem->geometry, &problem->coordinates, problem->model, truth);
  error = skw_relative_error((float *)found, (float *)truth, 2 * count);
  cr_assert_lt(error, tolerance, "predict: %g\n%s", error, test_log());

  for (size_t i = 0; i < count; i++)
    truth[i] = (skw_complex){problem->values[i].re - problem->weights[i] * truth[i].re,
                             problem->values[i].im - problem->weights[i] * truth[i].im};
  ASSERT_OK(backend->gridder->residual(trial.gridder, &trial.pass));
  error = image_error(processor, problem, trial.pass.image, truth, NULL);
  cr_assert_lt(error, 2 * tolerance, "residual: %g\n%s", error, test_log());
  skw_trial_close(processor, &trial);
}

void assert_shape_accurate(const skw_processor *processor, skw_problem_shape shape,
                           double tolerance) {
  skw_problem problem;
  ASSERT_OK(skw_problem_create(shape, &problem));
  assert_accurate(processor, &problem, tolerance);
  skw_problem_destroy(&problem);
}

static void count_finding(void *user, const skw_finding *finding) {
  cr_assert_eq(finding->verdict, SKW_PASSED, "%s: %s", finding->name, finding->message);
  ++*(size_t *)user;
}

void assert_conforms(const skw_processor *processor, const char *filter) {
  size_t passed = 0;
  ASSERT_OK(skw_check_device(processor, filter, count_finding, &passed));
  cr_assert_gt(passed, 0, "no case is named '%s'", filter);
}

static skw_tiling_costs forced_costs;
static uint32_t forced_subgrid;

static skw_status create_forced_tiling(const skw_services *services,
                                       const skw_tiling_request *request, skw_tiling **tiling) {
  skw_tiling_request forced = *request;
  forced.costs = &forced_costs;
  forced.subgrid = forced_subgrid;
  return skw_tiling_create(services, &forced, tiling);
}

/* Only plain layers spread a sample more than once, so a reward for spreading selects them. */
void force_layers(const skw_processor *processor, layering kind, uint32_t subgrid) {
  const double spreading = kind == PLAIN_LAYERS ? -1e12 : 0;
  forced_costs = (skw_tiling_costs){sizeof forced_costs, spreading, 1, 1e6, 1e6};
  forced_subgrid = subgrid;
  ((skw_services *)skw_context_services(processor->context))->tiling_create = create_forced_tiling;
}

void simulate_sky(void) {
  test_shell_ok(
      "skyweft simulate -size 128 -scale 10asec -times 6 -channels 4 -points 5 sky.uvfits");
}

double image_difference(const char *name, const char *other) {
  skw_fits_image found = {0}, truth = {0};
  ASSERT_OK(skw_fits_read(test_path(name), true, &found));
  ASSERT_OK(skw_fits_read(test_path(other), true, &truth));
  ASSERT_OK(skw_fits_check_frame(name, &found, &truth.frame, 1e-6));
  const size_t pixels = (size_t)truth.frame.geometry.width * truth.frame.geometry.height;
  const double difference = skw_relative_error(found.pixels, truth.pixels, pixels);
  skw_fits_image_release(&found);
  skw_fits_image_release(&truth);
  return difference;
}

double difference_from_cpu(const char *prefix, const char *flags, const char *kind) {
  test_shell_ok("skyweft " JOB " %s -backend cpu -name cpu sky.uvfits", flags);
  return image_difference(test_format("%s-%s.fits", prefix, kind),
                          test_format("cpu-%s.fits", kind));
}

double figure_before(const char *log, const char *words) {
  ASSERT_CONTAINS(log, words);
  const char *start = strstr(log, words);
  while (start > log && isdigit((unsigned char)start[-1]))
    start--;
  return strtod(start, NULL);
}
