#include "devices/problem.h"

#include "math/random.h"

static void draw_baselines(skw_problem *problem, double depth, skw_random *random) {
  const double edge = 0.49 / problem->geometry.pixel_l;
  for (double *uvw = problem->uvw; uvw < problem->uvw + 3 * problem->rows; uvw += 3) {
    const double reach = skw_random_uniform(random, 0, 1);
    uvw[0] = reach * skw_random_uniform(random, -edge, edge);
    uvw[1] = reach * skw_random_uniform(random, -edge, edge);
    uvw[2] = reach * skw_random_uniform(random, -depth, depth);
  }
}

static void draw_data(skw_problem *problem, skw_random *random) {
  for (size_t i = 0; i < problem->samples; i++) {
    problem->values[i].re = (float)skw_random_uniform(random, -1, 1);
    problem->values[i].im = (float)skw_random_uniform(random, -1, 1);
    problem->weights[i] = (float)skw_random_uniform(random, 0.5, 1.5);
  }
  const size_t width = problem->geometry.width, last = problem->pixels - 1;
  const size_t fixed[] = {0, width - 1, last - width + 1, last, problem->pixels / 2 + width / 2};
  for (size_t i = 0; i < 12; i++) {
    const size_t pixel =
        i < sizeof fixed / sizeof *fixed ? fixed[i] : skw_random_below(random, problem->pixels);
    problem->model[pixel] = (float)skw_random_uniform(random, 0.5, 1) * (i % 3 == 2 ? -1.0F : 1.0F);
  }
}

skw_status skw_problem_create(skw_problem_shape shape, skw_problem *problem) {
  const size_t wide_rows = shape.samples * 3 / 4 / SKW_PROBLEM_CHANNELS;
  const size_t narrow_rows = shape.samples - wide_rows * SKW_PROBLEM_CHANNELS;
  const double pixel = shape.field / shape.width;
  *problem = (skw_problem){
      .geometry = {sizeof(skw_geometry), shape.width, shape.height, pixel, pixel, 0, 0},
      .coordinates = {sizeof(skw_coordinates), 2, problem->blocks},
      .wavenumbers = {1, 0.8, 0.93, 0.87},
      .rows = wide_rows + narrow_rows,
      .samples = shape.samples,
      .pixels = (size_t)shape.width * shape.height,
  };
  problem->uvw = skw_allocate(problem->rows, 3 * sizeof *problem->uvw);
  problem->values = skw_allocate(problem->samples, sizeof *problem->values);
  problem->weights = skw_allocate(problem->samples, sizeof *problem->weights);
  problem->model = skw_allocate_zeroed(problem->pixels, sizeof *problem->model);
  if (!problem->uvw || !problem->values || !problem->weights || !problem->model)
    return SKW_ERROR_MEMORY;
  problem->blocks[0] = (skw_block){.rows = wide_rows,
                                   .channels = SKW_PROBLEM_CHANNELS,
                                   .uvw = problem->uvw,
                                   .wavenumbers = problem->wavenumbers};
  problem->blocks[1] = (skw_block){.rows = narrow_rows,
                                   .channels = 1,
                                   .uvw = problem->uvw + 3 * wide_rows,
                                   .wavenumbers = problem->wavenumbers};
  skw_random random = {shape.seed};
  draw_baselines(problem, shape.depth, &random);
  draw_data(problem, &random);
  return SKW_OK;
}

void skw_problem_destroy(skw_problem *problem) {
  skw_release(problem->uvw);
  skw_release(problem->values);
  skw_release(problem->weights);
  skw_release(problem->model);
}

skw_status skw_trial_open(const skw_processor *processor, const skw_problem *problem,
                          double tolerance, const float *mask, skw_trial *trial) {
  const skw_gridder_request request = {.struct_size = sizeof request,
                                       .geometry = &problem->geometry,
                                       .tolerance = tolerance,
                                       .coordinates = &problem->coordinates,
                                       .mask = mask};
  const size_t samples = problem->samples, image_bytes = problem->pixels * sizeof(float);
  *trial = (skw_trial){.pass = {.struct_size = sizeof trial->pass, .scale = 1}};
  skw_gridder *gridder = NULL;
  SKW_TRY(processor->backend.gridder->create(processor->device, &request, &gridder));
  trial->gridder = gridder;
  SKW_TRY(
      skw_mirror_input(processor, problem->values, samples * sizeof(skw_complex), &trial->values));
  SKW_TRY(skw_mirror_input(processor, problem->weights, samples * sizeof(float), &trial->weights));
  SKW_TRY(skw_mirror_input(processor, problem->model, image_bytes, &trial->model));
  trial->pass.values = trial->values.buffer;
  trial->pass.weights = trial->weights.buffer;
  trial->pass.model = trial->model.buffer;
  SKW_TRY(skw_buffer_create(processor, image_bytes, &trial->pass.image));
  return skw_buffer_create(processor, samples * sizeof(skw_complex), &trial->predicted);
}

void skw_trial_close(const skw_processor *processor, skw_trial *trial) {
  if (trial->gridder)
    processor->backend.gridder->destroy(trial->gridder);
  skw_mirror_close(&trial->values);
  skw_mirror_close(&trial->weights);
  skw_mirror_close(&trial->model);
  skw_buffer_release(processor, trial->pass.image);
  skw_buffer_release(processor, trial->predicted);
  *trial = (skw_trial){0};
}
