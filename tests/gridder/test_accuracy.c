/* Imaging and prediction against the direct sum. */
#include "scene.h"

static const scene_recipe usual = {.seed = 1,
                                   .width = 120,
                                   .height = 96,
                                   .field = 0.1,
                                   .rows = 300,
                                   .channels = 2,
                                   .bandwidth = 0.2,
                                   .uv_reach = 0.9,
                                   .w_turns = 3};

Test(accuracy, holds_at_every_tolerance) {
  for (int step = 0; step <= 8; step++)
    scene_check(scene_make(usual), pow(10, -2 - step / 2.0));
}

Test(accuracy, holds_from_microarcseconds_to_the_whole_sky) {
  static const double fields[] = {1e-9, 1e-4, 0.3, 0.7, 1.3, 2.2};
  for (size_t f = 0; f < sizeof fields / sizeof *fields; f++) {
    scene_recipe recipe = usual;
    recipe.field = fields[f];
    recipe.w_turns = fields[f] < 1e-6 ? 1e-9 : 2;
    scene_check(scene_make(recipe), 1e-4);
  }
  ASSERT_CONTAINS(test_log(), "collapsed layers");
  ASSERT_CONTAINS(test_log(), "plain layers");
}

Test(accuracy, holds_for_any_shape) {
  static const uint32_t shapes[][2] = {{2, 2}, {2, 70}, {258, 6}, {34, 190}, {146, 146}};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    scene_recipe recipe = usual;
    recipe.width = shapes[i][0];
    recipe.height = shapes[i][1];
    recipe.field = 0.001 * recipe.width;
    scene_check(scene_make(recipe), 1e-4);
  }
}

Test(accuracy, holds_with_oblong_pixels_and_a_shifted_centre) {
  scene_recipe recipe = usual;
  recipe.shift[0] = 0.35;
  recipe.shift[1] = -0.5;
  scene *s = scene_make(recipe);
  s->geometry.pixel_m *= 1.7;
  scene_check(s, 1e-5);
}

Test(accuracy, holds_with_no_w_and_with_many_layers) {
  scene_recipe recipe = usual;
  recipe.w_turns = 0;
  scene_check(scene_make(recipe), 1e-5);
  ASSERT_CONTAINS(test_log(), "of 1 planes");
  recipe.w_turns = 60;
  recipe.uv_reach = 0.3;
  scene_check(scene_make(recipe), 1e-4);
}

Test(accuracy, holds_beyond_the_edge_of_the_uv_plane) {
  scene_recipe recipe = usual;
  recipe.uv_reach = 7.3;
  scene_check(scene_make(recipe), 1e-4);
}

Test(accuracy, holds_for_seeded_random_problems) {
  skw_random random = {2026};
  for (uint64_t seed = 0; seed < 24; seed++) {
    scene_recipe recipe = usual;
    recipe.seed = seed;
    recipe.width = 2 + 2 * (uint32_t)skw_random_below(&random, 80);
    recipe.height = 2 + 2 * (uint32_t)skw_random_below(&random, 80);
    recipe.field = pow(10, skw_random_uniform(&random, -1.5, 0.2));
    recipe.uv_reach = skw_random_uniform(&random, 0.05, 1.2);
    recipe.w_turns = pow(10, skw_random_uniform(&random, -2, 1));
    for (int axis = 0; seed % 3 == 0 && axis < 2; axis++)
      recipe.shift[axis] = skw_random_uniform(&random, -0.4, 0.4);
    scene_check(scene_make(recipe), pow(10, skw_random_uniform(&random, -6, -2)));
  }
}

/* One long sum of floats would be out by 1e-5 here. */
Test(accuracy, holds_when_all_the_samples_share_a_few_cells) {
  scene_recipe recipe = usual;
  recipe.rows = 400000;
  recipe.channels = 1;
  recipe.uv_reach = 0.02;
  recipe.w_turns = 0.01;
  const scene *s = scene_make(recipe);
  float *psf = test_allocate(s->pixels, sizeof *psf);
  skw_plan *plan = scene_plan(s, test_context(), 1e-6);
  ASSERT_OK(skw_plan_image(plan, NULL, s->weights, psf));
  skw_plan_destroy(plan);
  const double peak = skw_direct_pixel(&s->geometry, &s->coordinates, NULL, s->weights, 60, 48);
  cr_assert_float_eq(psf[48 * 120 + 60], peak, 1e-6 * peak);
}

Test(accuracy, pixels_beyond_the_horizon_are_zero_and_predict_nothing) {
  scene_recipe recipe = usual;
  recipe.field = 2.2;
  const scene *s = scene_make(recipe);
  float *image = test_allocate(s->pixels, sizeof *image);
  float *model = test_allocate(s->pixels, sizeof *model);
  skw_plan *plan = scene_plan(s, test_context(), 1e-4);
  ASSERT_OK(skw_plan_image(plan, s->values, NULL, image));
  cr_assert(image[0] == 0 && image[s->pixels - 1] == 0 && image[s->pixels / 2 + 60] != 0);
  model[0] = NAN;
  model[s->pixels - 1] = 5;
  ASSERT_OK(skw_plan_predict(plan, model, s->values));
  skw_plan_destroy(plan);
  for (size_t i = 0; i < s->count; i++)
    cr_assert(s->values[i].re == 0 && s->values[i].im == 0);
}

/* As in a real array, most baselines are short, and w grows with their length. */
Test(accuracy, holds_where_bricks_take_fewer_planes) {
  scene_recipe recipe = usual;
  recipe.width = recipe.height = 640;
  recipe.rows = 30000;
  recipe.channels = 1;
  recipe.w_turns = 4;
  scene *s = scene_make(recipe);
  for (size_t i = 0; i < 3 * s->block.rows; i++)
    s->uvw[i] *= pow((double)(i - i % 3 + 3) / (double)(3 * s->block.rows), i % 3 == 2 ? 9 : 3);
  static const double tolerances[] = {1e-2, 1e-4, 1e-6};
  int mixed = 0;
  for (size_t t = 0; t < sizeof tolerances / sizeof *tolerances; t++) {
    const size_t earlier = strlen(test_log());
    scene_check(s, tolerances[t]);
    const char *bricks = strstr(test_log() + earlier, "bricks of ");
    const double of_brick = strtod(bricks + strlen("bricks of "), NULL);
    mixed += strtod(strchr(bricks, '(') + 1, NULL) != of_brick;
  }
  cr_assert_geq(mixed, 2, "equal means show that all bricks were alike: %s", test_log());
}

/* Its bricks are thin and start at every w, and those near a layer's own take narrower subgrids. */
Test(accuracy, holds_for_a_snapshot_whose_w_is_a_tilted_plane) {
  scene_recipe recipe = usual;
  recipe.w_turns = 12;
  scene *s = scene_make(recipe);
  double most[3] = {0};
  for (size_t i = 0; i < 3 * s->block.rows; i++)
    most[i % 3] = fmax(most[i % 3], fabs(s->uvw[i]));
  for (double *uvw = s->uvw; uvw < s->uvw + 3 * s->block.rows; uvw += 3)
    uvw[2] = most[2] * (0.3 * uvw[0] / most[0] + 0.7 * uvw[1] / most[1]);
  scene_check(s, 1e-4);
  scene_check(s, 1e-6);
}

Test(accuracy, holds_where_an_oversampled_image_is_made_on_larger_pixels) {
  static const double tolerances[] = {1e-2, 1e-4, 2e-5};
  for (size_t t = 0; t < sizeof tolerances / sizeof *tolerances; t++) {
    scene *s = scene_make(
        (scene_recipe){9 + t, 1100, 960, 0.05, {0.01 * (double)t, 0}, 300, 2, 0.1, 0.15, 0.5});
    scene_check(s, tolerances[t]);
    ASSERT_CONTAINS(test_log(), "larger pixels");
  }
}
