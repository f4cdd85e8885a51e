#include "trials.h"

#include <ctype.h>
#include <stdlib.h>

enum { PROBES = 100 };

void require_backend(const char *name) {
  if (!test_exists(test_format("%s/lib/skyweft/skyweft-backend-%s.so", SKW_BUILD_DIR, name)))
    cr_skip_test("this build has no %s backend", name);
}

const skw_processor *open_processor(const char *backend, const char *memory) {
  const skw_processor *processor = NULL;
  ASSERT_OK(skw_primary(
      test_context_with((skw_context_options){.backend = backend, .gpu_memory = memory}),
      &processor));
  cr_assert_str_eq(processor->backend.name, backend);
  return processor;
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

double figure_before(const char *log, const char *words) {
  ASSERT_CONTAINS(log, words);
  const char *start = strstr(log, words);
  while (start > log && isdigit((unsigned char)start[-1]))
    start--;
  return strtod(start, NULL);
}
