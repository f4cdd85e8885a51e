/* A looser transform that shares the sorted samples of a tighter one. */
#include "devices/problem.h"
#include "devices/transform.h"
#include "support/support.h"

static skw_transform *transform_of(skw_context *context, const skw_problem *problem,
                                   double tolerance, const skw_transform *like) {
  skw_transform *made = NULL;
  ASSERT_OK(skw_transform_create(context, &problem->geometry, tolerance, &problem->coordinates,
                                 NULL, (skw_gridding){.like = like}, &made));
  return made;
}

/* The worst of the four corners, each predicted alone. */
static double predict_error(skw_transform *transform, const skw_problem *problem) {
  const size_t width = problem->geometry.width, pixels = problem->pixels, count = problem->samples;
  const size_t corners[] = {0, width - 1, pixels - width, pixels - 1};
  skw_complex *found = test_allocate(count, sizeof *found);
  skw_complex *truth = test_allocate(count, sizeof *truth);
  float *model = test_allocate(pixels, sizeof *model);
  double worst = 0;
  for (size_t i = 0; i < 4; i++) {
    model[corners[i]] = 1;
    ASSERT_OK(skw_transform_predict_arrays(transform, model, found));
    skw_direct_predict(2, &problem->geometry, &problem->coordinates, model, truth);
    model[corners[i]] = 0;
    worst = fmax(worst, skw_relative_error((float *)found, (float *)truth, 2 * count));
  }
  return worst;
}

/* Along the image's diagonal. */
static double image_error(skw_transform *transform, const skw_problem *problem) {
  enum { PROBES = 24 };
  const skw_geometry *g = &problem->geometry;
  float *image = test_allocate(problem->pixels, sizeof *image), found[PROBES], truth[PROBES];
  ASSERT_OK(skw_transform_image_arrays(transform, problem->values, problem->weights, image));
  for (uint32_t i = 0; i < PROBES; i++) {
    const uint32_t x = i * (g->width - 1) / (PROBES - 1), y = i * (g->height - 1) / (PROBES - 1);
    found[i] = image[(size_t)y * g->width + x];
    truth[i] =
        (float)skw_direct_pixel(g, &problem->coordinates, problem->values, problem->weights, x, y);
  }
  return skw_relative_error(found, truth, PROBES);
}

typedef struct logged {
  bool shared;
  unsigned long support, bricks;
} logged;

/* Of the first plan since the log was so long. */
static logged plan_logged(size_t since) {
  const char *line = strstr(test_log() + since, "Gridder: "), *support = strstr(line, "support ");
  const char *shared = strstr(line, "shared");
  const char *bricks = strchr(strstr(line, "subgrids of"), ';');
  return (logged){shared && shared < support, strtoul(support + strlen("support "), NULL, 10),
                  strtoul(bricks + 1, NULL, 10)};
}

Test(sharing, a_looser_transform_meets_its_tolerance_on_the_samples_of_a_tighter_one) {
  static const skw_problem_shape shapes[] = {{128, 96, 0.1, 100, 150000, 1},
                                             {116, 116, 0.078, 1422, 600000, 11},
                                             {198, 198, 0.023, 9732, 600000, 18}};
  static const double tolerances[][2] = {{1e-4, 1e-2}, {1e-4, 1e-3}, {1e-6, 3e-3}, {1e-5, 1e-4}};
  skw_context *context = test_context_with((skw_context_options){.backend = "cpu"});
  size_t shifted = 0, unshifted = 0, joined = 0;
  for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
    skw_problem problem;
    ASSERT_OK(skw_problem_create(shapes[s], &problem));
    problem.geometry.centre_l = s == 0 ? 0.1 : 0;
    for (size_t t = 0; t < sizeof tolerances / sizeof *tolerances; t++) {
      const size_t before = strlen(test_log());
      skw_transform *tighter = transform_of(context, &problem, tolerances[t][0], NULL);
      const size_t between = strlen(test_log());
      skw_transform *looser = transform_of(context, &problem, tolerances[t][1], tighter);
      skw_transform_destroy(tighter);
      cr_assert_leq(predict_error(looser, &problem), tolerances[t][1], "%s", test_log());
      cr_assert_leq(image_error(looser, &problem), tolerances[t][1], "%s", test_log());
      skw_transform_destroy(looser);
      const logged lender = plan_logged(before), borrower = plan_logged(between);
      shifted += borrower.shared && (lender.support - borrower.support) % 2 == 1;
      unshifted += borrower.shared && (lender.support - borrower.support) % 2 == 0;
      joined += borrower.shared && borrower.bricks < lender.bricks;
    }
    skw_problem_destroy(&problem);
  }
  cr_assert(shifted && unshifted && joined, "%s", test_log());
}
