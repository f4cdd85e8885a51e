/* Cases for the gridder group, and for prediction from an image, which goes with it. */
#include <string.h>

#include "check/case.h"

enum { PROBES = 256 };
static const double usual_tolerance = 1e-4;
static const skw_problem_shape usual_shape = {64, 48, 0.2, 150, 1200, 7};

static skw_gridder_request request_for(const skw_case *c, double tolerance, const float *mask) {
  return (skw_gridder_request){.struct_size = sizeof(skw_gridder_request),
                               .geometry = &c->problem.geometry,
                               .tolerance = tolerance,
                               .coordinates = &c->problem.coordinates,
                               .mask = mask};
}

/* Plans the case's problem, and gives a pass with all its buffers. */
static skw_status plan(skw_case *c, double tolerance, const float *mask, skw_gridder_pass *pass) {
  *pass = skw_case_pass(c);
  const skw_gridder_request request = request_for(c, tolerance, mask);
  skw_gridder *gridder = NULL;
  SKW_CASE_TRY(c, c->backend->gridder->create(c->device, &request, &gridder));
  c->gridder = gridder;
  return SKW_OK;
}

/* What a pass should have left in its image: before + scale Re A^H (weights * values). */
typedef struct expectation {
  const skw_complex *values;
  const float *weights, *before;
  double limit;
  bool everywhere; /* otherwise at the corners and some random pixels */
} expectation;

static skw_status compare_image(skw_case *c, const char *what, const skw_gridder_pass *pass,
                                expectation expected) {
  const skw_problem *problem = &c->problem;
  const size_t width = problem->geometry.width, pixels = problem->pixels;
  const size_t count = expected.everywhere ? pixels : PROBES;
  const size_t corners[] = {0, width - 1, pixels - width, pixels - 1};
  const float *image = skw_case_fetch(c, pass->image);
  float *found = skw_case_array(c, count, sizeof *found);
  float *truth = skw_case_array(c, count, sizeof *truth);
  for (size_t i = 0; i < count; i++) {
    size_t pixel = i;
    if (!expected.everywhere)
      pixel = i < 4 ? corners[i] : skw_random_below(&c->random, pixels);
    found[i] = image[pixel] - (expected.before ? expected.before[pixel] : 0);
    truth[i] = (float)(pass->scale * skw_direct_pixel(&problem->geometry, &problem->coordinates,
                                                      expected.values, expected.weights,
                                                      (uint32_t)(pixel % width),
                                                      (uint32_t)(pixel / width)));
  }
  SKW_TRY(skw_case_within(c, what, skw_relative_error(found, truth, count), expected.limit));
  return skw_case_expect(skw_relative_error(image, image, pixels) == 0, "every pixel is finite");
}

static skw_complex *true_prediction(skw_case *c) {
  const skw_problem *problem = &c->problem;
  skw_complex *truth = skw_case_array(c, problem->samples, sizeof *truth);
  skw_direct_predict(1, &problem->geometry, &problem->coordinates, problem->model, truth);
  return truth;
}

static skw_status predict(skw_case *c, skw_gridder_pass pass, skw_complex **predicted) {
  pass.values = skw_case_buffer(c, NULL, c->problem.samples * sizeof(skw_complex));
  pass.weights = NULL;
  pass.image = NULL;
  SKW_CASE_TRY(c, c->backend->predict->from_image(c->gridder, &pass));
  *predicted = skw_case_fetch(c, pass.values);
  return c->status;
}

typedef struct conditions {
  double tolerance;
  const float *mask;
  bool everywhere;
  bool slack; /* a tolerance is a mean over positions in a cell, and one position may exceed it */
} conditions;

/* Imaging and prediction against the direct sum. */
static skw_status both_ways(skw_case *c, conditions terms) {
  const double limit = terms.tolerance * (terms.slack ? 3 : 1);
  const float *mask = terms.mask;
  const skw_problem *problem = &c->problem;
  skw_gridder_pass pass;
  SKW_TRY(plan(c, terms.tolerance, mask, &pass));
  SKW_TRY(c->backend->gridder->image(c->gridder, &pass));
  SKW_TRY(compare_image(
      c, "image", &pass,
      (expectation){problem->values, problem->weights, NULL, limit, terms.everywhere}));
  skw_complex *predicted = NULL, *truth = true_prediction(c);
  SKW_TRY(predict(c, pass, &predicted));
  for (size_t i = 0; mask && i < problem->samples; i++)
    if (mask[i] == 0)
      predicted[i] = truth[i] = (skw_complex){0, 0};
  return skw_case_within(
      c, "predict", skw_relative_error((float *)predicted, (float *)truth, 2 * problem->samples),
      limit);
}

static skw_status tolerance_of(skw_case *c, int digits) {
  SKW_TRY(skw_problem_create(usual_shape, &c->problem));
  return both_ways(c, (conditions){.tolerance = pow(10, -digits), .everywhere = digits == 4});
}

/* The looser gridder outlives the one that it is like. */
static skw_status like_another(skw_case *c, int variant) {
  (void)variant;
  const skw_gridder_group *group = c->backend->gridder;
  SKW_TRY(skw_problem_create((skw_problem_shape){96, 64, 0.2, 150, 20000, 12}, &c->problem));
  const skw_gridder_request request = request_for(c, usual_tolerance, NULL);
  skw_gridder *tighter = NULL;
  SKW_CASE_TRY(c, group->create(c->device, &request, &tighter));
  skw_gridder_request looser = request_for(c, 1e-2, NULL);
  looser.like = tighter;
  skw_gridder *gridder = NULL;
  const skw_status status = group->create(c->device, &looser, &gridder);
  group->destroy(tighter);
  SKW_CASE_TRY(c, status);
  c->gridder = gridder;
  const skw_gridder_pass pass = skw_case_pass(c);
  SKW_TRY(group->image(gridder, &pass));
  return compare_image(c, "image", &pass,
                       (expectation){c->problem.values, c->problem.weights, NULL, 1e-2, false});
}

/* The pass gets values whose phase at the origin has been taken off. */
static skw_status other_origin(skw_case *c, int at_centre) {
  skw_problem *problem = &c->problem;
  const skw_gridder_group *group = c->backend->gridder;
  c->needless = !skw_gridder_offers(group, SKW_FEATURE_ORIGIN);
  if (c->needless)
    return SKW_OK;
  SKW_TRY(skw_problem_create(usual_shape, problem));
  problem->geometry.centre_l = 0.21;
  problem->geometry.centre_m = -0.13;
  skw_gridder_request request = request_for(c, usual_tolerance, NULL);
  request.required = SKW_FEATURE_ORIGIN;
  request.origin[0] = problem->geometry.centre_l;
  request.origin[1] = at_centre ? problem->geometry.centre_m : 0.05;
  skw_gridder *gridder = NULL;
  SKW_CASE_TRY(c, group->create(c->device, &request, &gridder));
  c->gridder = gridder;
  const skw_geometry point = {sizeof point, 2, 2, 1, 1, request.origin[0], request.origin[1]};
  skw_complex *values = skw_case_array(c, problem->samples, sizeof *values);
  skw_direct_predict(1, &point, &problem->coordinates, (float[]){0, 0, 0, 1}, values);
  for (size_t i = 0; i < problem->samples; i++) {
    const skw_complex v = problem->values[i], fringe = values[i];
    values[i] =
        (skw_complex){v.re * fringe.re + v.im * fringe.im, v.im * fringe.re - v.re * fringe.im};
  }
  skw_gridder_pass pass = skw_case_pass(c);
  pass.values = skw_case_buffer(c, values, problem->samples * sizeof *values);
  SKW_CASE_TRY(c, group->image(gridder, &pass));
  return compare_image(
      c, "image", &pass,
      (expectation){problem->values, problem->weights, NULL, usual_tolerance, false});
}

enum { TALL, FLAT, WIDE_FIELD, TINY_FIELD, ALL_SKY, CROWDED, ONE_SAMPLE, LARGE, SHIFTED };

static skw_status shape_of(skw_case *c, int variant) {
  static const skw_problem_shape shapes[] = {
      [TALL] = {18, 250, 0.01, 500, 600, 1},    [FLAT] = {134, 16, 0.1, 0, 600, 2},
      [WIDE_FIELD] = {96, 96, 0.9, 40, 800, 3}, [TINY_FIELD] = {64, 64, 6e-10, 5e10, 600, 4},
      [ALL_SKY] = {48, 48, 2.1, 3, 400, 5},     [CROWDED] = {32, 32, 0.05, 20, 12000, 6},
      [ONE_SAMPLE] = {32, 32, 0.1, 100, 1, 7},  [LARGE] = {360, 300, 0.12, 1500, 400, 8},
      [SHIFTED] = {64, 80, 0.1, 300, 800, 9}};
  skw_problem *problem = &c->problem;
  SKW_TRY(skw_problem_create(shapes[variant], problem));
  for (size_t i = 0; variant == CROWDED && i < 3 * problem->rows; i++)
    problem->uvw[i] *= 0.05;
  if (variant == SHIFTED) {
    problem->geometry.centre_l = 0.21;
    problem->geometry.centre_m = -0.13;
    problem->geometry.pixel_m *= 0.7;
  }
  return both_ways(c, (conditions){.tolerance = usual_tolerance,
                                   .slack = variant == ONE_SAMPLE,
                                   .everywhere = variant == ALL_SKY});
}

/* The padded grid is the backend's secret, so this tries the edges of every likely one. */
static skw_status edges(skw_case *c, int variant) {
  (void)variant;
  static const double grids[] = {64, 80, 96, 112, 128, 144, 160, 192, 256};
  static const double cells[] = {0, 0.5, 1, 8, 15.5, 16, 24, 32};
  enum { GRIDS = sizeof grids / sizeof *grids, CELLS = sizeof cells / sizeof *cells };
  skw_problem *problem = &c->problem;
  SKW_TRY(skw_problem_create((skw_problem_shape){64, 64, 0.125, 0, 2000, 10}, problem));
  problem->blocks[0].rows = 0;
  problem->blocks[1].uvw = problem->uvw;
  problem->blocks[1].rows = problem->samples = 2UL * GRIDS * CELLS * 6;
  for (size_t row = 0; row < problem->samples; row++) {
    const size_t place = row / 12, nudge = row % 3, axis = row / 3 % 2;
    const double sign = row / 6 % 2 ? -1 : 1, away = nudge == 1 ? 1 : -1;
    const double edge = cells[place % CELLS] / (grids[place / CELLS] * problem->geometry.pixel_l);
    const double beside = edge == 0 ? away * 1e-20 : nextafter(edge, away * INFINITY);
    double *uvw = &problem->uvw[3 * row];
    uvw[axis] = sign * (nudge == 0 ? edge : beside);
    if (place % 3 == 0)
      uvw[1 - axis] = -uvw[axis];
    uvw[2] = place % 2 ? sign * 1e-20 : 0;
  }
  return both_ways(c, (conditions){.tolerance = usual_tolerance, .slack = true});
}

static skw_status masked(skw_case *c, int keep_one_in) {
  skw_problem *problem = &c->problem;
  SKW_TRY(skw_problem_create(usual_shape, problem));
  for (size_t i = 0; i < problem->samples; i++)
    if (keep_one_in == 0 || skw_random_below(&c->random, (uint64_t)keep_one_in) != 0)
      problem->weights[i] = 0;
  return both_ways(c, (conditions){.tolerance = usual_tolerance, .mask = problem->weights});
}

static skw_status flagged_values(skw_case *c, int variant) {
  (void)variant;
  skw_problem *problem = &c->problem;
  SKW_TRY(skw_problem_create(usual_shape, problem));
  for (size_t i = 0; i < problem->samples; i += 2) {
    problem->weights[i] = 0;
    problem->values[i] = (skw_complex){NAN, INFINITY};
  }
  return both_ways(c, (conditions){.tolerance = usual_tolerance});
}

static skw_status no_samples(skw_case *c, int variant) {
  (void)variant;
  SKW_TRY(skw_problem_create((skw_problem_shape){32, 32, 0.1, 10, 0, 11}, &c->problem));
  return both_ways(c, (conditions){.tolerance = usual_tolerance, .everywhere = true});
}

static skw_status pass_options(skw_case *c, int variant) {
  (void)variant;
  skw_problem *problem = &c->problem;
  const skw_gridder_group *group = c->backend->gridder;
  SKW_TRY(skw_problem_create(usual_shape, problem));
  for (size_t i = 0; i < problem->samples; i += 3)
    problem->weights[i] *= -1;
  skw_gridder_pass full;
  SKW_TRY(plan(c, usual_tolerance, NULL, &full));

  skw_gridder_pass pass = full;
  pass.values = NULL;
  pass.scale = 0.25;
  SKW_TRY(group->image(c->gridder, &pass));
  SKW_TRY(compare_image(c, "no values, weights of both signs, and a scale", &pass,
                        (expectation){NULL, problem->weights, NULL, usual_tolerance, false}));
  const float *before = skw_case_fetch(c, pass.image);
  pass = full;
  pass.weights = NULL;
  pass.scale = -2;
  pass.accumulate = 1;
  SKW_TRY(group->image(c->gridder, &pass));
  return compare_image(c, "no weights, added to an image", &pass,
                       (expectation){problem->values, NULL, before, usual_tolerance, false});
}

static skw_status residual(skw_case *c, int with_values) {
  const skw_problem *problem = &c->problem;
  skw_gridder_pass pass;
  SKW_TRY(skw_problem_create(usual_shape, &c->problem));
  SKW_TRY(plan(c, usual_tolerance, NULL, &pass));
  skw_complex *left = true_prediction(c);
  for (size_t i = 0; i < problem->samples; i++) {
    const skw_complex value = with_values ? problem->values[i] : (skw_complex){0, 0};
    left[i] = (skw_complex){value.re - problem->weights[i] * left[i].re,
                            value.im - problem->weights[i] * left[i].im};
  }
  const skw_buffer *values = pass.values;
  const float *before = with_values ? NULL : skw_case_noise(c, problem->pixels, -1, 1);
  pass.scale = 0.5;
  if (!with_values) {
    pass.values = NULL;
    pass.image = skw_case_buffer(c, before, problem->pixels * sizeof *before);
    pass.accumulate = 1;
  }
  SKW_CASE_TRY(c, c->backend->gridder->residual(c->gridder, &pass));
  SKW_TRY(compare_image(c, "residual", &pass,
                        (expectation){left, NULL, before, 2 * usual_tolerance, false}));
  SKW_TRY(skw_case_compare(c, "the values afterwards", values, problem->values,
                           2 * problem->samples, 0));
  return skw_case_compare(c, "the model afterwards", pass.model, problem->model, problem->pixels,
                          0);
}

/* <A x, y> = <x, A^H y>, far more closely than either matches the truth. */
static skw_status adjointness(skw_case *c, int variant) {
  (void)variant;
  const skw_problem *problem = &c->problem;
  SKW_TRY(skw_problem_create(usual_shape, &c->problem));
  memcpy(problem->model, skw_case_noise(c, problem->pixels, -1, 1),
         problem->pixels * sizeof(float));
  skw_gridder_pass pass;
  skw_complex *predicted = NULL;
  SKW_TRY(plan(c, 1e-3, NULL, &pass));
  pass.weights = NULL;
  SKW_TRY(c->backend->gridder->image(c->gridder, &pass));
  SKW_TRY(predict(c, pass, &predicted));
  const float *image = skw_case_fetch(c, pass.image);
  double difference = 0, squares = 0;
  for (size_t i = 0; i < problem->samples; i++)
    difference += (double)predicted[i].re * problem->values[i].re +
                  (double)predicted[i].im * problem->values[i].im;
  for (size_t i = 0; i < problem->pixels; i++) {
    const double term = (double)image[i] * problem->model[i];
    difference -= term;
    squares += term * term;
  }
  return skw_case_within(c, "adjointness", fabs(difference) / sqrt(squares), 1e-4);
}

static skw_status features(skw_case *c, int variant) {
  (void)variant;
  const skw_gridder_group *group = c->backend->gridder;
  SKW_TRY(skw_problem_create(usual_shape, &c->problem));
  skw_gridder_request request = request_for(c, usual_tolerance, NULL);
  request.required = SKW_UNKNOWN_FEATURE;
  skw_gridder *gridder = NULL;
  const skw_status status = group->create(c->device, &request, &gridder);
  if (status == SKW_OK)
    group->destroy(gridder);
  SKW_TRY(skw_case_refused(status, "create"));
  skw_gridder_pass pass;
  SKW_TRY(plan(c, usual_tolerance, NULL, &pass));
  pass.required = SKW_UNKNOWN_FEATURE;
  SKW_TRY(skw_case_refused(group->image(c->gridder, &pass), "image"));
  SKW_TRY(skw_case_refused(group->residual(c->gridder, &pass), "residual"));
  return skw_case_refused(c->backend->predict->from_image(c->gridder, &pass), "from_image");
}

const skw_case_entry skw_gridder_cases[] = {
    {"gridder/tolerance 1e-2", tolerance_of, 2},
    {"gridder/tolerance 1e-3", tolerance_of, 3},
    {"gridder/tolerance 1e-4", tolerance_of, 4},
    {"gridder/tolerance 1e-5", tolerance_of, 5},
    {"gridder/tolerance 1e-6", tolerance_of, 6},
    {"gridder/tall image", shape_of, TALL},
    {"gridder/flat image, no w", shape_of, FLAT},
    {"gridder/large image", shape_of, LARGE},
    {"gridder/wide field", shape_of, WIDE_FIELD},
    {"gridder/tiny field", shape_of, TINY_FIELD},
    {"gridder/beyond the horizon", shape_of, ALL_SKY},
    {"gridder/shifted, oblong pixels", shape_of, SHIFTED},
    {"gridder/origin at the centre", other_origin, 1},
    {"gridder/origin elsewhere", other_origin, 0},
    {"gridder/like a tighter one", like_another, 0},
    {"gridder/crowded cells", shape_of, CROWDED},
    {"gridder/cell and tile edges", edges, 0},
    {"gridder/one sample", shape_of, ONE_SAMPLE},
    {"gridder/no samples", no_samples, 0},
    {"gridder/mostly masked", masked, 3},
    {"gridder/wholly masked", masked, 0},
    {"gridder/NaN under a zero weight", flagged_values, 0},
    {"gridder/scale and accumulate", pass_options, 0},
    {"gridder/residual", residual, 1},
    {"gridder/residual of no values", residual, 0},
    {"gridder/adjointness", adjointness, 0},
    {"gridder/unknown features", features, 0},
    {0},
};
