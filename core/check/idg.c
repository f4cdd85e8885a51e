/* Cases for image-domain gridding. A backend may refuse the feature, but must not ignore it. */
#include "check/case.h"
#include "gridding/direct_screens.h"

enum { STATIONS = 5, TIMES = 2, BANDS = 2, SCREENS = STATIONS * TIMES * BANDS, WAVES = 3 };

/* Each feed of each screen is one plus a few plane waves, of which the first is at the limit. */
typedef struct waves {
  skw_screens screens;
  struct {
    double along_l, along_m, phase;
  } of[SCREENS][2][WAVES];
} waves;

static uint32_t of_station(const void *user, int32_t station, double time) {
  (void)user;
  return ((uint32_t)time * STATIONS + (uint32_t)station) * BANDS;
}

static uint32_t of_channel(const void *user, double wavenumber) {
  (void)user;
  return wavenumber > 0.9;
}

static skw_status evaluate(const void *user, uint32_t screen, const skw_lattice *lattice,
                           skw_complex *gains) {
  const waves *all = user;
  for (size_t feed = 0; feed < all->screens.feeds; feed++)
    for (size_t i = 0; i < lattice->rows * lattice->columns; i++, gains++) {
      const double l = lattice->l[i % lattice->columns], m = lattice->m[i / lattice->columns];
      *gains = (skw_complex){1, 0};
      for (size_t k = 0; k < WAVES; k++) {
        const float angle = (float)(2 * M_PI *
                                    remainder(all->of[screen][feed][k].along_l * l +
                                                  all->of[screen][feed][k].along_m * m +
                                                  all->of[screen][feed][k].phase,
                                              1));
        gains->re += 0.4F * cosf(angle);
        gains->im += 0.4F * sinf(angle);
      }
    }
  return SKW_OK;
}

static const skw_screens *draw_screens(skw_case *c, uint32_t feeds, double cycles) {
  const skw_geometry *g = &c->problem.geometry;
  const double most_l = cycles / (g->width * g->pixel_l),
               most_m = cycles / (g->height * g->pixel_m);
  waves *all = skw_case_array(c, 1, sizeof *all);
  all->screens = (skw_screens){sizeof all->screens, all,        SCREENS,    feeds,
                               {most_l, most_m},    of_station, of_channel, evaluate};
  for (size_t screen = 0; screen < SCREENS; screen++)
    for (size_t feed = 0; feed < feeds; feed++)
      for (size_t k = 0; k < WAVES; k++) {
        const float *draws = skw_case_noise(c, 3, -1, 1);
        all->of[screen][feed][k].along_l = most_l * (k ? draws[0] : copysignf(1, draws[0]));
        all->of[screen][feed][k].along_m = most_m * (k ? draws[1] : copysignf(1, draws[1]));
        all->of[screen][feed][k].phase = draws[2];
      }
  for (skw_block *block = c->problem.blocks; block < c->problem.blocks + 2; block++) {
    int32_t *stations = skw_case_array(c, 2 * block->rows, sizeof *stations);
    double *times = skw_case_array(c, block->rows, sizeof *times);
    for (size_t i = 0; i < 2 * block->rows; i++) {
      stations[i] = (int32_t)skw_random_below(&c->random, STATIONS);
      times[i / 2] = (double)skw_random_below(&c->random, TIMES);
    }
    block->stations = stations;
    block->times = times;
  }
  return &all->screens;
}

static skw_status compare_image(skw_case *c, const char *what, const skw_direct_sum *sum,
                                const skw_gridder_pass *pass, const skw_complex *values,
                                const float *weights, double limit) {
  float *truth = skw_case_array(c, c->problem.pixels, sizeof *truth);
  SKW_TRY(skw_direct_sum_image(sum, values, weights, pass->scale, truth));
  return skw_case_compare(c, what, pass->image, truth, c->problem.pixels, limit);
}

static skw_status compare_prediction(skw_case *c, skw_gridder_pass pass, const float *mask,
                                     const skw_complex *truth, double limit) {
  const size_t samples = c->problem.samples;
  pass.values = skw_case_buffer(c, NULL, samples * sizeof *truth);
  SKW_CASE_TRY(c, c->backend->predict->from_image(c->gridder, &pass));
  skw_complex *found = skw_case_fetch(c, pass.values);
  for (size_t i = 0; mask && i < samples; i++)
    if (mask[i] == 0)
      found[i] = truth[i];
  return skw_case_within(
      c, "predict", skw_relative_error((float *)found, (const float *)truth, 2 * samples), limit);
}

static skw_status compare_passes(skw_case *c, skw_direct_sum sum, double tolerance) {
  const skw_problem *problem = &c->problem;
  const skw_gridder_group *group = c->backend->gridder;
  skw_gridder_pass pass = skw_case_pass(c);
  pass.scale = 0.5;
  SKW_CASE_TRY(c, group->image(c->gridder, &pass));
  SKW_TRY(compare_image(c, "image", &sum, &pass, problem->values, problem->weights, tolerance));

  skw_complex *left = skw_case_array(c, problem->samples, sizeof *left);
  SKW_TRY(skw_direct_sum_predict(&sum, problem->model, left));
  SKW_TRY(compare_prediction(c, pass, sum.mask, left, tolerance));
  for (size_t i = 0; i < problem->samples; i++) {
    left[i].re = problem->values[i].re - problem->weights[i] * left[i].re;
    left[i].im = problem->values[i].im - problem->weights[i] * left[i].im;
  }
  SKW_TRY(group->residual(c->gridder, &pass));
  SKW_TRY(compare_image(c, "residual", &sum, &pass, left, NULL, 2 * tolerance));

  sum.screens = NULL;
  pass.values = NULL;
  pass.required = SKW_FEATURE_WITHOUT_SCREENS;
  SKW_TRY(group->image(c->gridder, &pass));
  return compare_image(c, "without screens", &sum, &pass, NULL, problem->weights, tolerance);
}

enum { PLAIN, ONE_FEED, TWO_FEEDS, SHIFTED, WIDE_FIELD, CROWDED, MASKED, LOOSE, TIGHT, FEW };

static skw_status sums(skw_case *c, int variant) {
  static const struct {
    skw_problem_shape shape;
    double tolerance, cycles;
    uint32_t feeds;
  } trials[] = {[PLAIN] = {{32, 24, 0.2, 150, 160, 1}, 1e-4, 0, 0},
                [ONE_FEED] = {{32, 24, 0.1, 300, 160, 2}, 1e-4, 2, 1},
                [TWO_FEEDS] = {{32, 24, 0.1, 300, 160, 3}, 1e-4, 2, 2},
                [SHIFTED] = {{32, 24, 0.1, 300, 160, 4}, 1e-4, 2, 1},
                [WIDE_FIELD] = {{32, 24, 0.6, 40, 160, 5}, 1e-4, 1, 1},
                [CROWDED] = {{12, 12, 0.05, 20, 2400, 6}, 1e-4, 0, 0},
                [MASKED] = {{32, 24, 0.1, 300, 160, 7}, 1e-4, 2, 1},
                [LOOSE] = {{32, 24, 0.1, 300, 160, 8}, 1e-2, 2, 1},
                [TIGHT] = {{32, 24, 0.1, 300, 160, 9}, 1e-5, 2, 1},
                [FEW] = {{12, 12, 0.05, 20, 6, 10}, 1e-3, 0.5, 2}};
  skw_problem *problem = &c->problem;
  SKW_TRY(skw_problem_create(trials[variant].shape, problem));
  if (variant == SHIFTED) {
    problem->geometry.centre_l = 0.21;
    problem->geometry.centre_m = -0.13;
    problem->geometry.pixel_m *= 0.7;
  }
  for (size_t i = 0; variant == CROWDED && i < 3 * problem->rows; i++)
    problem->uvw[i] *= 0.05;
  for (size_t i = 0; variant == MASKED && i < problem->samples; i += 3) {
    problem->weights[i] = 0;
    problem->values[i].re = NAN;
  }
  const uint32_t feeds = trials[variant].feeds;
  const skw_direct_sum sum = {skw_context_services(c->processor->context), &problem->geometry,
                              &problem->coordinates, variant == MASKED ? problem->weights : NULL,
                              feeds ? draw_screens(c, feeds, trials[variant].cycles) : NULL};
  const skw_gridder_request request = {
      sizeof request,  SKW_FEATURE_IDG, sum.geometry,          trials[variant].tolerance,
      sum.coordinates, sum.mask,        .screens = sum.screens};
  skw_gridder *gridder = NULL;
  const skw_status status = c->backend->gridder->create(c->device, &request, &gridder);
  c->absent = status == SKW_ERROR_UNSUPPORTED;
  if (status != SKW_OK)
    return status;
  c->gridder = gridder;
  return compare_passes(c, sum, request.tolerance);
}

const skw_case_entry skw_idg_cases[] = {
    {"idg/no screens", sums, PLAIN},
    {"idg/screens", sums, ONE_FEED},
    {"idg/screens of two feeds", sums, TWO_FEEDS},
    {"idg/shifted, oblong pixels", sums, SHIFTED},
    {"idg/wide field", sums, WIDE_FIELD},
    {"idg/crowded cells", sums, CROWDED},
    {"idg/masked", sums, MASKED},
    {"idg/tolerance 1e-2", sums, LOOSE},
    {"idg/tolerance 1e-5", sums, TIGHT},
    {"idg/a few samples", sums, FEW},
    {0},
};
