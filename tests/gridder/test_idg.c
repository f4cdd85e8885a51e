/* Image-domain gridding where it is hardest: sources in the corners, and margins that w fills. */
#include "devices/problem.h"
#include "devices/transform.h"
#include "gridding/direct_screens.h"
#include "support/support.h"

/* The worst of the four corners, each predicted alone. */
static double corner_error(skw_context *context, skw_problem *problem, double tolerance) {
  const size_t width = problem->geometry.width, pixels = problem->pixels, count = problem->samples;
  const size_t corners[] = {0, width - 1, pixels - width, pixels - 1};
  skw_complex *found = test_allocate(count, sizeof *found);
  skw_complex *truth = test_allocate(count, sizeof *truth);
  const skw_processor *primary = NULL;
  skw_transform *transform = NULL;
  ASSERT_OK(skw_primary(context, &primary));
  ASSERT_OK(skw_transform_create(context, &problem->geometry, tolerance, &problem->coordinates,
                                 NULL, (skw_gridding){.method = SKW_GRIDDING_IDG}, &transform));
  double worst = 0;
  for (size_t i = 0; i < 4; i++) {
    skw_mirror model;
    memset(problem->model, 0, pixels * sizeof *problem->model);
    problem->model[corners[i]] = 1;
    ASSERT_OK(skw_mirror_input(primary, problem->model, pixels * sizeof(float), &model));
    ASSERT_OK(skw_transform_predict(transform, model.buffer, found));
    skw_mirror_close(&model);
    skw_direct_predict(1, &problem->geometry, &problem->coordinates, problem->model, truth);
    worst = fmax(worst, skw_relative_error((float *)found, (float *)truth, 2 * count));
  }
  skw_transform_destroy(transform);
  return worst;
}

Test(idg, a_corner_meets_every_tolerance) {
  static const double tolerances[] = {1e-2, 1e-3, 1e-4, 1e-5, 2.7e-6};
  static const skw_problem_shape shapes[] = {{160, 160, 0.1, 2000, 3000, 1},
                                             {160, 80, 0.3, 60, 3000, 2}};
  for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
    skw_problem problem;
    ASSERT_OK(skw_problem_create(shapes[s], &problem));
    for (size_t t = 0; t < sizeof tolerances / sizeof *tolerances; t++) {
      const double error = corner_error(test_context(), &problem, tolerances[t]);
      cr_log_info("shape %zu, tolerance %g: %.2g", s, tolerances[t], error);
      cr_expect_lt(error, tolerances[t], "shape %zu, %g: %g", s, tolerances[t], error);
    }
    skw_problem_destroy(&problem);
  }
}

Test(idg, avx2_passes_the_check) {
  if (skw_context_services(test_context())->isa < SKW_ISA_AVX2)
    cr_skip_test("this processor has no AVX2");
  ASSERT_CONTAINS(test_shell_ok("SKYWEFT_ISA=avx2 skyweft check -backend cpu -only idg/s").out,
                  "3 passed");
}

/* The two were written apart. */
Test(idg, the_direct_sums_agree_without_screens) {
  skw_problem p;
  ASSERT_OK(skw_problem_create((skw_problem_shape){24, 16, 2.1, 3, 100, 3}, &p));
  const skw_direct_sum sum = {skw_context_services(test_context()), &p.geometry, &p.coordinates,
                              NULL, NULL};
  float *found = test_allocate(p.pixels, sizeof *found),
        *truth = test_allocate(p.pixels, sizeof *truth);
  ASSERT_OK(skw_direct_sum_image(&sum, p.values, p.weights, 1, found));
  test_direct_image(&p.geometry, &p.coordinates, p.values, p.weights, truth);
  cr_assert_lt(skw_relative_error(found, truth, p.pixels), 1e-7);
  ASSERT_OK(skw_direct_sum_predict(&sum, p.model, (skw_complex *)found));
  skw_direct_predict(1, &p.geometry, &p.coordinates, p.model, (skw_complex *)truth);
  cr_assert_lt(skw_relative_error(found, truth, 2 * p.samples), 1e-7);
  skw_problem_destroy(&p);
}

Test(idg, a_field_near_the_horizon_is_refused) {
  skw_problem p;
  skw_transform *transform = NULL;
  ASSERT_OK(skw_problem_create((skw_problem_shape){32, 32, 1.2, 3, 10, 4}, &p));
  ASSERT_FAILS(skw_transform_create(test_context(), &p.geometry, 1e-4, &p.coordinates, NULL,
                                    (skw_gridding){.method = SKW_GRIDDING_IDG}, &transform),
               SKW_ERROR_ARGUMENT, "near the horizon");
  skw_problem_destroy(&p);
}
