#include "runtime/rig.h"

#include <dlfcn.h>
#include <stdlib.h>

static const double tolerance = 1e-4;
enum { IMAGE_BYTES = RIG_WIDTH * RIG_HEIGHT * sizeof(float), PROBES = 48 };

fake_machine *fake_install(const char *name) {
  const char *folder = test_format("%s/tests/runtime/%s", SKW_BUILD_DIR, name);
  const char *before = getenv("SKYWEFT_PLUGIN_PATH");
  setenv("SKYWEFT_PLUGIN_PATH", test_format("%s:%s", before ? before : "", folder), 1);
  void *module = dlopen(test_format("%s/skyweft-backend-%s.so", folder, name), RTLD_NOW);
  cr_assert_not_null(module, "%s", dlerror());
  return dlsym(module, "skyweft_fake");
}

skw_status rig_open(rig *self, skw_context *context) {
  *self = (rig){0};
  skw_problem *problem = &self->problem;
  SKW_TRY(skw_problem_create((skw_problem_shape){RIG_WIDTH, RIG_HEIGHT, 0.1, 200, RIG_SAMPLES, 3},
                             problem));
  problem->geometry.centre_m = 0.02;
  for (size_t i = 0; i < RIG_SAMPLES; i += 7) {
    problem->weights[i] = 0;
    problem->values[i] = (skw_complex){0, 0};
  }
  skw_expect_images(context, RIG_WIDTH, RIG_HEIGHT);
  SKW_TRY(skw_primary(context, &self->primary));
  SKW_TRY(skw_mirror_input(self->primary, problem->model, IMAGE_BYTES, &self->model));
  SKW_TRY(skw_buffer_create(self->primary, IMAGE_BYTES, &self->image));
  SKW_TRY(skw_transform_create(context, &problem->geometry, tolerance, &problem->coordinates,
                               problem->weights, (skw_gridding){0}, &self->transform));
  SKW_TRY(skw_transform_attach_values(self->transform, problem->values, &self->values));
  return skw_transform_attach_weights(self->transform, problem->weights, &self->weights);
}

void rig_close(rig *self) {
  skw_transform_destroy(self->transform);
  skw_mirror_close(&self->model);
  skw_buffer_release(self->primary, self->image);
  skw_problem_destroy(&self->problem);
}

/* The probes run from the first row to the last, so that they fall in every strip. */
static skw_status compare_image(const rig *self, const skw_complex *values, const float *weights,
                                double scale, const float *before) {
  float *image = test_allocate(IMAGE_BYTES, 1), found[PROBES], truth[PROBES];
  SKW_TRY(skw_buffer_download(self->primary, image, self->image, IMAGE_BYTES));
  for (uint32_t i = 0; i < PROBES; i++) {
    const uint32_t x = i * 37 % RIG_WIDTH, y = i * (RIG_HEIGHT - 1) / (PROBES - 1);
    found[i] = image[y * RIG_WIDTH + x] - (before ? before[y * RIG_WIDTH + x] : 0);
    truth[i] = (float)(scale * skw_direct_pixel(&self->problem.geometry, &self->problem.coordinates,
                                                values, weights, x, y));
  }
  cr_assert_lt(skw_relative_error(found, truth, PROBES), before ? 2 * tolerance : tolerance);
  return SKW_OK;
}

skw_status rig_image(rig *self) {
  const skw_pass pass = {self->values, self->weights, NULL, self->image, 0.5, false, false};
  SKW_TRY(skw_transform_image(self->transform, &pass));
  return compare_image(self, self->problem.values, self->problem.weights, 0.5, NULL);
}

static skw_complex *true_prediction(const skw_problem *problem) {
  skw_complex *truth = test_allocate(RIG_SAMPLES, sizeof *truth);
  skw_direct_predict(1, &problem->geometry, &problem->coordinates, problem->model, truth);
  return truth;
}

skw_status rig_residual(rig *self) {
  const skw_problem *problem = &self->problem;
  float *before = test_allocate(IMAGE_BYTES, 1);
  for (size_t i = 0; i < problem->pixels; i++)
    before[i] = (float)(i % 100);
  SKW_TRY(skw_buffer_upload(self->primary, self->image, before, IMAGE_BYTES));
  const skw_pass pass = {self->values, self->weights, self->model.buffer, self->image, -2,
                         true,         false};
  SKW_TRY(skw_transform_residual(self->transform, &pass));
  skw_complex *left = true_prediction(problem);
  for (size_t i = 0; i < RIG_SAMPLES; i++)
    left[i] = (skw_complex){problem->values[i].re - problem->weights[i] * left[i].re,
                            problem->values[i].im - problem->weights[i] * left[i].im};
  return compare_image(self, left, NULL, -2, before);
}

skw_status rig_predict(rig *self) {
  skw_complex *found = test_allocate(RIG_SAMPLES, sizeof *found);
  skw_complex *truth = true_prediction(&self->problem);
  SKW_TRY(skw_transform_predict(self->transform, self->model.buffer, found));
  for (size_t i = 0; i < RIG_SAMPLES; i++)
    if (self->problem.weights[i] == 0)
      found[i] = truth[i] = (skw_complex){0, 0};
  cr_assert_lt(skw_relative_error((float *)found, (float *)truth, 2UL * RIG_SAMPLES), tolerance);
  return SKW_OK;
}

skw_status rig_components(rig *self) {
  static const skw_component component = {0.01, -0.02, 0, 0, 0};
  static const float fluxes[SKW_PROBLEM_CHANNELS] = {1, 2, 3, 4};
  const skw_block *block = self->problem.blocks;
  const skw_component_request request = {sizeof request, 0,      tolerance, block, 1,
                                         &component,     fluxes, NULL};
  const size_t count = block->rows * block->channels;
  skw_complex *found = test_allocate(count, sizeof *found);
  skw_complex *truth = test_allocate(count, sizeof *truth);
  SKW_TRY(skw_predict_components(self->primary->context, &request, found));
  skw_direct_components(&request, truth);
  cr_assert_lt(skw_relative_error((float *)found, (float *)truth, 2 * count), tolerance);
  return SKW_OK;
}

skw_status rig_run(skw_context *context) {
  skw_status (*const steps[])(rig *) = {rig_image, rig_residual, rig_predict, rig_components};
  rig self;
  skw_status status = rig_open(&self, context);
  for (size_t i = 0; i < 4 && status == SKW_OK; i++)
    status = steps[i](&self);
  rig_close(&self);
  return status;
}

void rig_set_speeds(skw_context *context, const double *speeds) {
  const skw_processor *primary = NULL;
  ASSERT_OK(skw_primary(context, &primary));
  skw_pool *pool = skw_context_pool(context);
  for (size_t i = 0; i < pool->count; i++)
    pool->workers[i].throughput = speeds[i];
}
