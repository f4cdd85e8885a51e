#include "scene.h"

static const double top_frequency = 1.5e9;

void scene_set_frequency(scene *s, size_t channel, double frequency) {
  s->frequencies[channel] = frequency;
  s->wavenumbers[channel] = frequency / SKW_SPEED_OF_LIGHT;
}

scene *scene_make(scene_recipe recipe) {
  scene *s = test_allocate(1, sizeof *s);
  const double pixel = recipe.field / recipe.width;
  s->random = (skw_random){recipe.seed};
  s->geometry = (skw_geometry){sizeof s->geometry, recipe.width,   recipe.height, pixel, pixel,
                               recipe.shift[0],    recipe.shift[1]};
  s->count = recipe.rows * recipe.channels;
  s->pixels = (size_t)recipe.width * recipe.height;
  s->uvw = test_allocate(3 * recipe.rows, sizeof *s->uvw);
  s->frequencies = test_allocate(recipe.channels, sizeof *s->frequencies);
  s->wavenumbers = test_allocate(recipe.channels, sizeof *s->wavenumbers);
  s->values = test_allocate(s->count, sizeof *s->values);
  s->weights = test_allocate(s->count, sizeof *s->weights);
  s->block = (skw_block){recipe.rows, recipe.channels, s->uvw, s->wavenumbers, NULL, NULL};
  s->coordinates = (skw_coordinates){sizeof s->coordinates, 1, &s->block};

  for (size_t c = 0; c < recipe.channels; c++)
    scene_set_frequency(
        s, c, top_frequency * (1 - recipe.bandwidth * (double)c / (double)recipe.channels));
  const double radius2 = fmin(1, pow(pixel * hypot(recipe.width, recipe.height) / 2, 2));
  const double uv = recipe.uv_reach / (2 * pixel), wavelength = SKW_SPEED_OF_LIGHT / top_frequency;
  const double reach[3] = {uv, uv, recipe.w_turns * (1 + sqrt(1 - radius2)) / radius2};
  for (size_t i = 0; i < 3 * recipe.rows; i++)
    s->uvw[i] = skw_random_uniform(&s->random, -1, 1) * reach[i % 3] * wavelength;
  for (size_t i = 0; i < s->count; i++)
    s->weights[i] = (float)skw_random_uniform(&s->random, 0.5, 1.5);
  scene_redraw(s);
  return s;
}

skw_plan_options scene_options(const scene *s, double tolerance) {
  return (skw_plan_options){.struct_size = sizeof(skw_plan_options),
                            .geometry = &s->geometry,
                            .tolerance = tolerance,
                            .rows = s->block.rows,
                            .channels = s->block.channels,
                            .uvw = s->uvw,
                            .frequencies = s->frequencies};
}

skw_plan *scene_plan(const scene *s, skw_context *context, double tolerance) {
  const skw_plan_options options = scene_options(s, tolerance);
  skw_plan *plan = NULL;
  ASSERT_OK(skw_plan_create(context, &options, &plan));
  return plan;
}

static bool in_sky(const skw_geometry *g, size_t x, size_t y) {
  return hypot(g->centre_l + (0.5 * g->width - (double)x) * g->pixel_l,
               g->centre_m + ((double)y - 0.5 * g->height) * g->pixel_m) < 1;
}

double scene_predict_error(scene *s, skw_plan *plan) {
  enum { FIXED = 9, RANDOM = 2 };
  const size_t width = s->geometry.width, height = s->geometry.height;
  float *model = test_allocate(s->pixels, sizeof *model);
  skw_complex *found = test_allocate(s->count, sizeof *found);
  skw_complex *truth = test_allocate(s->count, sizeof *truth);
  double worst = 0;
  for (size_t k = 0; k < FIXED + RANDOM; k++) {
    const size_t x = k < FIXED ? k % 3 * (width - 1) / 2 : skw_random_below(&s->random, width);
    const size_t y = k < FIXED ? k / 3 * (height - 1) / 2 : skw_random_below(&s->random, height);
    if (!in_sky(&s->geometry, x, y))
      continue;
    model[y * width + x] = 1;
    ASSERT_OK(skw_plan_predict(plan, model, found));
    skw_direct_predict(2, &s->geometry, &s->coordinates, model, truth);
    model[y * width + x] = 0;
    worst = fmax(worst, skw_relative_error((float *)found, (float *)truth, 2 * s->count));
  }
  return worst;
}

void scene_redraw(scene *s) {
  for (size_t i = 0; i < s->count; i++) {
    s->values[i].re = (float)skw_random_normal(&s->random);
    s->values[i].im = (float)skw_random_normal(&s->random);
  }
}

static double power_of(const scene *s) {
  double power = 0;
  for (size_t i = 0; i < s->count; i++)
    power += pow(s->weights[i] * hypotf(s->values[i].re, s->values[i].im), 2) / 2;
  return power;
}

double scene_image_error(scene *s, skw_plan *plan) {
  enum { DRAWS = 8, CORNERS = 4 };
  const uint32_t width = s->geometry.width, height = s->geometry.height;
  float *image = test_allocate(s->pixels, sizeof *image);
  double squares[2] = {0};
  for (int draw = 0; draw < DRAWS; draw++) {
    scene_redraw(s);
    ASSERT_OK(skw_plan_image(plan, s->values, s->weights, image));
    const double power = power_of(s);
    for (uint32_t k = 0; k < 2 * CORNERS; k++) {
      const uint32_t x = k < CORNERS ? k % 2 * (width - 1) : skw_random_below(&s->random, width);
      const uint32_t y = k < CORNERS ? k / 2 * (height - 1) : skw_random_below(&s->random, height);
      const double truth =
          skw_direct_pixel(&s->geometry, &s->coordinates, s->values, s->weights, x, y);
      squares[k / CORNERS] += pow(image[(size_t)y * width + x] - truth, 2) / power;
    }
  }
  return isnan(squares[0] + squares[1]) ? INFINITY
                                        : sqrt(fmax(squares[0], squares[1]) / (DRAWS * CORNERS));
}

void scene_check(scene *s, double tolerance) {
  skw_plan *plan = scene_plan(s, test_context(), tolerance);
  const double predicted = scene_predict_error(s, plan), imaged = scene_image_error(s, plan);
  skw_plan_destroy(plan);
  cr_assert(predicted <= tolerance && imaged <= tolerance,
            "predict %.2g and image %.2g at a tolerance of %g, with %u x %u pixels of %g\n%s",
            predicted, imaged, tolerance, s->geometry.width, s->geometry.height,
            s->geometry.pixel_l, test_log());
}
