/* Multi-scale cleaning. */
#include "clean/deconvolver.h"
#include "clean/scene.h"

TestSuite(multiscale, .fini = scene_release);

static scene *blobs_and_a_point(size_t channels) {
  scene *self = scene_create(channels, 1);
  scene_add(self, 0, 45, 47, 7, 30, -0.7);
  scene_add(self, 0, 95, 33, 3, 5, -0.7);
  scene_add(self, 0, 100, 70, 0, 1, -0.7);
  self->settings.multiscale = true;
  self->settings.threshold = 0.003;
  return self;
}

static double model_error(scene *self) {
  static float difference[PIXELS];
  for (int n = 0; n < PIXELS; n++)
    difference[n] = n % WIDTH < 80 ? self->models[0][n] - self->skies[0][n] : 0;
  return rms_of(difference);
}

Test(multiscale, recovers_extended_emission_that_points_cannot) {
  scene *self = blobs_and_a_point(1);
  self->settings.multiscale = false;
  scene_clean(self);
  const double error_of_points = model_error(self);
  const size_t iterations_of_points = self->report.iterations;

  self->settings.multiscale = true;
  for (int shape = SKW_SHAPE_TAPERED_QUADRATIC; shape <= SKW_SHAPE_GAUSSIAN; shape++) {
    self->settings.shape = shape;
    scene_clean(self);
    cr_assert_eq(self->report.stop, SKW_CLEAN_THRESHOLD);
    cr_assert_lt(peak_of(self->residuals[0]), 0.005);
    cr_assert_float_eq(flux_near(self->models[0], 45, 47, 30), 30, 0.3);
    cr_assert_float_eq(flux_near(self->models[0], 0, 0, WIDTH), self->report.flux, 1e-3);
    cr_assert_lt(model_error(self), error_of_points / 5);
    cr_assert_lt(self->report.iterations, iterations_of_points);
  }
}

Test(multiscale, scales_and_biases_follow_the_beam) {
  skw_clean_settings settings = skw_clean_defaults();
  const skw_geometry geometry = {.width = 300, .height = 200};
  skw_scales scales;
  settings.multiscale = true;
  ASSERT_OK(skw_scales_choose(test_context(), &settings, &geometry, 3, &scales));
  cr_assert_eq(scales.count, 5);
  cr_assert_eq(scales.each[4].size, 96);
  cr_assert_float_eq(scales.each[1].bias, 1 / 0.6, 1e-6);
  settings.max_scales = 3;
  ASSERT_OK(skw_scales_choose(test_context(), &settings, &geometry, 3, &scales));
  cr_assert_eq(scales.count, 3);

  settings.scale_count = 4;
  memcpy(settings.scales, (double[]){15, 500, 3, 15}, 4 * sizeof(double));
  ASSERT_OK(skw_scales_choose(test_context(), &settings, &geometry, 3, &scales));
  cr_assert_eq(scales.count, 2);
  cr_assert_float_eq(scales.each[0].bias, 0.6, 1e-6);
  ASSERT_CONTAINS(test_log(), "500 pixels does not fit");
}

/* The pyramid is a short cut: it must give what the full kernel gives on the full image. */
Test(multiscale, coarse_grids_hold_the_smoothed_residual) {
  scene *self = blobs_and_a_point(1);
  self->settings.iterations = 0;
  scene_clean(self);
  skw_deconvolver *state = self->deconvolver;
  ASSERT_OK(skw_clean_residuals_smooth(&state->residuals));
  for (size_t s = 1; s < state->scales.count; s++) {
    const skw_raster *coarse = &state->residuals.smoothed[s];
    float *found = test_allocate(skw_raster_bytes(coarse), 1);
    ASSERT_OK(
        skw_buffer_download(self->processor, found, coarse->buffer, skw_raster_bytes(coarse)));
    skw_taps taps;
    ASSERT_OK(skw_scale_taps(&state->scales, s, 0, &taps));
    const int radius = (int)taps.radius, side = 2 * radius + 1;
    double wanted = 0; /* 16 pixels left of the centre */
    for (int n = 0; n < side * side; n++)
      wanted += taps.values[n] * *at(self->residuals[0], WIDTH / 2 - 16 - radius + n % side,
                                     HEIGHT / 2 - radius + n / side);
    skw_release(taps.values);
    const size_t sample = coarse->height / 2 * coarse->width + coarse->width / 2;
    cr_assert_float_eq(found[sample - (16 >> coarse->shift)], wanted, 0.003 * wanted);
  }
}

Test(multiscale, each_scale_keeps_its_own_mask) {
  scene *self = blobs_and_a_point(1);
  scene_add_noise(self, 0.003);
  self->settings.threshold = 0;
  self->settings.auto_threshold = 5;
  scene_clean(self);
  size_t counts[SKW_MAX_SCALES];
  for (size_t s = 0; s < SKW_MAX_SCALES; s++)
    counts[s] = self->deconvolver->model.scales[s].count;
  const size_t iterations = self->report.iterations;
  const double shallow_rms = rms_of(self->residuals[0]);

  self->settings.auto_mask = 5;
  self->settings.auto_threshold = 0.5;
  scene_clean(self);
  cr_assert(self->report.masked);
  cr_assert_gt(self->report.iterations, iterations);
  for (size_t s = 0; s < SKW_MAX_SCALES; s++)
    cr_assert_eq(self->deconvolver->model.scales[s].count, counts[s]);
  cr_assert_lt(rms_of(self->residuals[0]), 0.7 * shallow_rms);
}

Test(multiscale, works_without_major_cycles_and_with_joined_channels) {
  scene *self = blobs_and_a_point(4);
  self->settings.fit_terms = 2;
  self->settings.threshold = 0.02;
  for (int major = 0; major < 2; major++) {
    self->settings.major_gain = major ? 0.8 : 1;
    scene_clean(self);
    cr_assert_eq(self->report.stop, SKW_CLEAN_THRESHOLD);
    cr_assert_lt(self->report.peak, 2 * self->settings.threshold);
    for (int c = 0; c < 4; c++)
      cr_assert_float_eq(flux_near(self->models[c], 45, 47, 30),
                         flux_near(self->skies[c], 45, 47, 30), 2);
  }
}

Test(multiscale, large_scales_on_a_point_in_a_tight_mask_come_to_an_end) {
  scene *self = scene_create(1, 1);
  scene_add(self, 0, 65, 47, 0, 1, 0);
  static uint8_t mask[PIXELS];
  for (int n = 0; n < 9; n++)
    mask[(46 + n / 3) * WIDTH + 64 + n % 3] = 1;
  self->problem.mask = mask;
  self->settings.multiscale = true;
  self->settings.scale_count = 3;
  memcpy(self->settings.scales, (double[]){10, 25, 50}, 3 * sizeof(double));
  self->settings.iterations = 10000000;
  self->settings.major_cycles = 0;
  self->settings.threshold = 1e-6;
  scene_clean(self);
  cr_assert_neq(self->report.stop, SKW_CLEAN_ITERATIONS);
  cr_assert_lt(self->report.iterations, 100000, "%zu", self->report.iterations);
  cr_assert_leq(peak_of(self->residuals[0]), 1.1);
}
