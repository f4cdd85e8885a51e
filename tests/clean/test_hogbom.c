/* Cleaning with point components: thresholds, masks, and every way of stopping. */
#include "clean/scene.h"

TestSuite(hogbom, .fini = scene_release);

static scene *three_points(void) {
  scene *self = scene_create(1, 1);
  scene_add(self, 0, 40, 30, 0, 2, 0);
  scene_add(self, 0, 90, 60, 0, -0.7, 0);
  scene_add(self, 0, 4, 90, 0, 0.3, 0);
  return self;
}

static void plain_hogbom(float *residual, float *psf, int iterations, float *model) {
  for (int iteration = 0; iteration < iterations; iteration++) {
    int peak = 0;
    for (int n = 0; n < PIXELS; n++)
      peak = fabsf(residual[n]) > fabsf(residual[peak]) ? n : peak;
    const float flux = 0.1F * residual[peak];
    model[peak] += flux;
    for (int n = 0; n < PIXELS; n++) {
      const int x = n % WIDTH - peak % WIDTH + WIDTH / 2, y = n / WIDTH - peak / WIDTH + HEIGHT / 2;
      if (x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT)
        residual[n] -= flux * *at(psf, x, y);
    }
  }
}

Test(hogbom, equals_the_textbook_loop_without_major_cycles) {
  scene *self = three_points();
  self->settings.major_gain = 1;
  self->settings.iterations = 40;
  self->settings.threshold = 0.15;
  static float residual[PIXELS], model[PIXELS];
  scene_image(self);
  memcpy(residual, self->residuals[0], sizeof residual);
  plain_hogbom(residual, self->psfs[0], 40, model);
  scene_clean(self);
  for (int n = 0; n < PIXELS; n++) {
    residual[n] -= self->residuals[0][n];
    model[n] -= self->models[0][n];
  }
  cr_assert_lt(peak_of(model), 1e-5);
  cr_assert_lt(peak_of(residual), 1e-5);
  cr_assert_eq(self->report.stop, SKW_CLEAN_ITERATIONS);
  cr_assert_eq(self->report.iterations, 40);
  cr_assert_eq(self->report.major_cycles, 0);
}

Test(hogbom, major_cycles_reach_a_dynamic_range_of_a_million) {
  scene *self = three_points();
  self->settings.threshold = 1e-6;
  scene_clean(self);
  cr_assert_eq(self->report.stop, SKW_CLEAN_THRESHOLD);
  cr_assert_lt(peak_of(self->residuals[0]), 2e-6);
  cr_assert_float_eq(self->report.peak, peak_of(self->residuals[0]), 1e-12);
  cr_assert_float_eq(*at(self->models[0], 40, 30), 2, 1e-4);
  cr_assert_float_eq(*at(self->models[0], 90, 60), -0.7, 1e-4);
  cr_assert_float_eq(self->report.flux, 1.6, 1e-4);
  /* Each cycle gains a factor of 5. */
  cr_assert(self->report.major_cycles >= 8 && self->report.major_cycles <= 11);
}

Test(hogbom, nmiter_limits_the_major_cycles) {
  scene *self = three_points();
  self->settings.major_cycles = 2;
  scene_clean(self);
  cr_assert_eq(self->report.stop, SKW_CLEAN_MAJOR_CYCLES);
  cr_assert_eq(self->report.major_cycles, 2);
  cr_assert_float_eq(self->report.peak, 2 * 0.04, 0.015);
}

Test(hogbom, negative_components_can_be_refused_or_end_the_clean) {
  scene *self = three_points();
  self->settings.threshold = 0.1;
  self->settings.no_negative = true;
  scene_clean(self);
  cr_assert_eq(flux_near(self->models[0], 90, 60, 2), 0);
  cr_assert_gt(flux_near(self->models[0], 4, 90, 2), 0.15);

  self->settings.no_negative = false;
  self->settings.stop_negative = true;
  scene_clean(self);
  cr_assert_eq(self->report.stop, SKW_CLEAN_NEGATIVE);
  cr_assert_float_eq(self->report.flux, 1.3, 0.1);
}

Test(hogbom, the_border_the_mask_and_the_horizon_keep_components_out) {
  scene *self = three_points();
  self->settings.threshold = 0.1;
  self->settings.border = 10;
  scene_clean(self);
  cr_assert_eq(flux_near(self->models[0], 4, 90, 8), 0);
  cr_assert_lt(flux_near(self->models[0], 90, 60, 2), -0.5);

  static uint8_t mask[PIXELS];
  mask[60 * WIDTH + 90] = 1;
  self->problem.mask = mask;
  scene_clean(self);
  cr_assert_lt(self->report.flux, -0.4);
  cr_assert_float_eq(self->report.flux, *at(self->models[0], 90, 60), 1e-6);

  /* (40, 30) is 30 pixels from the centre, and (4, 90) is 73. */
  self->problem.mask = NULL;
  self->settings.border = 0;
  self->problem.geometry.pixel_l = self->problem.geometry.pixel_m = 0.01;
  self->settings.horizon_mask = true;
  self->settings.horizon_distance = acos(0.6);
  scene_clean(self);
  cr_assert_eq(flux_near(self->models[0], 4, 90, 8), 0);
  cr_assert_gt(flux_near(self->models[0], 40, 30, 2), 1.8);
}

Test(hogbom, the_automatic_mask_cleans_deep_without_taking_noise) {
  scene *self = three_points();
  scene_add_noise(self, 0.002);
  self->settings.threshold = 0;
  self->settings.auto_threshold = 0.5;
  self->settings.auto_mask = 6;
  for (int major = 0; major < 2; major++) {
    self->settings.major_gain = major ? 0.8 : 1;
    self->skies[0][90 * WIDTH + 4] = 0;
    scene_clean(self);
    cr_assert(self->report.masked);
    cr_assert_eq(self->report.stop, SKW_CLEAN_THRESHOLD);
    cr_assert_lt(fabsf(*at(self->residuals[0], 40, 30)), 1.1 * self->report.limit);
    int components = 0;
    for (int n = 0; n < PIXELS; n++)
      components += self->models[0][n] != 0;
    cr_assert_leq(components, 10);
  }
  cr_assert_float_eq(self->report.noise, 0.002, 0.0002);
}

Test(hogbom, the_mask_of_a_mosaic_waits_until_sidelobes_no_longer_count_as_noise) {
  scene *self = scene_create(1, 1);
  for (int i = 0; i < 12; i++)
    scene_add(self, 0, 15 + 24 * (i % 4), 15 + 25 * (i / 4), 0, 1, 0);
  scene_add(self, 0, 112, 82, 0, 0.01, 0);
  scene_add_noise(self, 1e-4);
  self->settings.threshold = 0;
  self->settings.auto_threshold = 1;
  self->settings.auto_mask = 10;
  for (int mosaic = 0; mosaic < 2; mosaic++) {
    self->problem.mosaic = mosaic;
    scene_clean(self);
    cr_assert(self->report.masked);
    cr_assert_float_eq(flux_near(self->models[0], 112, 82, 2), mosaic * 0.01, 5e-4);
  }
}

Test(hogbom, local_rms_passes_over_a_noisy_region) {
  scene *self = scene_create(1, 1);
  scene_add(self, 0, 105, 50, 0, 0.02, 0);
  scene_add_noise(self, 0.001);
  for (int n = 0; n < PIXELS; n++)
    self->noises[0][n] *= n % WIDTH < 40 ? 20 : 1;
  self->settings.threshold = 0;
  self->settings.auto_threshold = 5;
  self->settings.iterations = 300;
  scene_clean(self);
  cr_assert_neq(flux_near(self->models[0], 0, 48, 50), 0);

  self->settings.local_rms = true;
  self->settings.local_rms_window = 13;
  scene_clean(self);
  cr_assert_eq(flux_near(self->models[0], 0, 48, 50), 0);
  cr_assert_gt(flux_near(self->models[0], 105, 50, 2), 0.006);
}

Test(hogbom, continuing_adds_to_the_earlier_model) {
  scene *self = three_points();
  static float start[PIXELS];
  *at(start, 40, 30) = *at(self->models[0], 40, 30) = 1.5F;
  skw_mirror mirror;
  ASSERT_OK(skw_mirror_input(self->processor, start, sizeof start, &mirror));
  const skw_buffer *starts[] = {mirror.buffer};
  self->problem.starts = starts;
  scene_clean(self);
  cr_assert_float_eq(flux_near(self->models[0], 40, 30, 2), 2, 0.005);
  cr_assert_float_eq(self->report.flux, 0.1, 0.01);
  skw_mirror_close(&mirror);
}

Test(hogbom, a_diverging_clean_keeps_its_best_model) {
  scene *self = three_points();
  self->model_error = 3.5F;
  scene_image(self);
  const double dirty = peak_of(self->residuals[0]);
  scene_clean(self);
  cr_assert_eq(self->report.stop, SKW_CLEAN_DIVERGED);
  cr_assert_leq(peak_of(self->residuals[0]), dirty);
  ASSERT_CONTAINS(test_log(), "warning: cleaning diverged");
}

Test(hogbom, a_psf_that_drives_the_minor_loop_up_stops_it) {
  scene *self = three_points();
  self->settings.major_gain = 1;
  *at(self->psfs[0], WIDTH / 2 + 1, HEIGHT / 2) = *at(self->psfs[0], WIDTH / 2 - 1, HEIGHT / 2) =
      -3;
  scene_clean(self);
  cr_assert_eq(self->report.stop, SKW_CLEAN_DIVERGED);
  cr_assert_lt(peak_of(self->residuals[0]), 2.5);
}

/* Like a gain error, the artefact stays in the residual whatever the model is. */
Test(hogbom, a_threshold_out_of_reach_ends_in_a_stall) {
  scene *self = three_points();
  self->model_error = 1e-3F;
  self->settings.major_cycles = 0;
  scene_clean(self);
  cr_assert_eq(self->report.stop, SKW_CLEAN_STALLED);
  cr_assert_leq(self->report.major_cycles, 4);
  ASSERT_CONTAINS(test_log(), "warning: cleaning stalled");
}

Test(hogbom, blank_flat_and_broken_images_end_at_once) {
  scene *self = scene_create(1, 1);
  self->settings.threshold = 0;
  self->settings.iterations = 50;
  scene_clean(self);
  cr_assert_eq(self->report.iterations, 0);
  cr_assert_eq(self->report.stop, SKW_CLEAN_THRESHOLD);

  for (int n = 0; n < PIXELS; n++)
    self->noises[0][n] = n == 777 ? NAN : 1;
  scene_clean(self);
  cr_assert_lt(peak_of(self->models[0]), 1);
  cr_assert_neq(self->report.stop, SKW_CLEAN_RUNNING);
}

Test(hogbom, bad_settings_name_their_flag) {
  skw_clean_settings settings = skw_clean_defaults();
  settings.major_gain = 1.5;
  ASSERT_FAILS(skw_clean_check_settings(&settings, 1), SKW_ERROR_ARGUMENT, "-mgain");
  settings.major_gain = 1;
  settings.auto_mask = settings.auto_threshold = 3;
  ASSERT_FAILS(skw_clean_check_settings(&settings, 1), SKW_ERROR_ARGUMENT, "-auto-mask");
  settings.auto_mask = 4;
  settings.fit_terms = 3;
  ASSERT_FAILS(skw_clean_check_settings(&settings, 2), SKW_ERROR_ARGUMENT, "-fit-spectral-pol");
  ASSERT_OK(skw_clean_check_settings(&settings, 3));
  settings.gain = NAN;
  ASSERT_FAILS(skw_clean_check_settings(&settings, 3), SKW_ERROR_ARGUMENT, "-gain");
}
