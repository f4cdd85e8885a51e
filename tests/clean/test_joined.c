/* Joined channels and polarisations, and fitted spectra. */
#include "clean/scene.h"

TestSuite(joined, .fini = scene_release);

static double power_law(double frequency, double index) {
  return pow(frequency / MIDDLE_FREQUENCY, index);
}

Test(joined, free_channels_each_get_their_own_flux) {
  scene *self = scene_create(3, 1);
  scene_add(self, 0, 40, 30, 0, 1, 0);
  *at(self->skies[1], 40, 30) = 3;
  scene_clean(self);
  for (int c = 0; c < 3; c++)
    cr_assert_float_eq(*at(self->models[c], 40, 30), c == 1 ? 3 : 1, 0.005);
  cr_assert_eq(skw_clean_model_terms(&self->settings), 1);
}

Test(joined, a_polynomial_is_fitted_with_the_channels_weights) {
  scene *self = scene_create(3, 1);
  *at(self->skies[1], 40, 30) = 3;
  self->settings.fit_terms = 1;
  self->settings.threshold = 0.3;
  scene_clean(self);
  for (int c = 0; c < 3; c++) /* the weights are 1, 2 and 3 */
    cr_assert_float_eq(*at(self->models[c], 40, 30), 1 - 0.3, 0.035);
}

/* Halfway between two channels, both planes' polynomials must give the true flux. */
Test(joined, a_fitted_spectrum_has_no_steps_between_channels) {
  scene *self = scene_create(4, 1);
  scene_add(self, 0, 40, 30, 0, 1, -1.5);
  self->settings.threshold = 1e-4;
  for (int logarithmic = 0; logarithmic < 2; logarithmic++) {
    self->settings.fit_logarithmic = logarithmic;
    self->settings.fit_terms = logarithmic ? 2 : 4;
    scene_clean(self);
    cr_assert_eq(skw_clean_model_terms(&self->settings), 3);
    for (int edge = 0; edge < 6; edge++) {
      const int c = (edge + 1) / 2, below = edge / 2;
      const double frequency =
          (self->channels[below].frequency + self->channels[below + 1].frequency) / 2;
      const double x = frequency / self->channels[c].frequency - 1;
      double flux = 0;
      for (int term = 0; term < 3; term++)
        flux += flux_near(scene_term(self, c, term), 40, 30, 3) * pow(x, term);
      cr_assert_float_eq(flux, power_law(frequency, -1.5), 0.004);
    }
  }
}

Test(joined, deconvolution_channels_average_and_the_fit_fills_in) {
  scene *self = scene_create(7, 1);
  scene_add(self, 0, 64, 48, 0, 1, -2); /* the centre, where the PSF is whole */
  self->settings.deconvolution_channels = 3;
  self->settings.fit_terms = 2;
  self->settings.fit_logarithmic = true;
  for (int major = 0; major < 2; major++) {
    self->settings.major_gain = major ? 0.8 : 1;
    scene_clean(self);
    for (int c = 0; c < 7; c++) {
      cr_assert_float_eq(flux_near(self->models[c], 64, 48, 3),
                         power_law(self->channels[c].frequency, -2), 0.01);
      cr_assert_lt(peak_of(self->residuals[c]), 0.01);
    }
  }
}

Test(joined, a_flagged_channel_gets_a_finite_model_from_the_others) {
  scene *self = scene_create(4, 1);
  scene_add(self, 0, 40, 30, 0, 1, 1);
  self->channels[1].weight = 0;
  memset(self->psfs[1], 0, PIXELS * sizeof(float));
  self->settings.multiscale = true;
  for (size_t terms = 0; terms <= 4; terms += 2) {
    self->settings.fit_terms = terms;
    scene_clean(self);
    cr_assert_eq(self->report.stop, SKW_CLEAN_THRESHOLD);
    for (int c = 0; c < 4; c++)
      cr_assert_float_eq(flux_near(self->models[c], 40, 30, 20),
                         c == 1 && terms == 0 ? 0 : power_law(self->channels[c].frequency, 1),
                         0.03);
  }
  for (int c = 0; c < 4; c++)
    self->channels[c].weight = 0;
  scene_clean(self);
  cr_assert_eq(peak_of(self->models[0]), 0);
}

Test(joined, polarizations_share_positions_and_keep_their_signs) {
  scene *self = scene_create(2, 3);
  scene_add(self, 0, 40, 30, 0, 1, 0);
  scene_add(self, 1, 40, 30, 0, -1, 0);
  scene_add(self, 2, 40, 30, 0, 5e-4, 0); /* alone, this is under the threshold */
  scene_add(self, 2, 90, 60, 0, -0.2, 0);
  scene_clean(self);
  for (int plane = 0; plane < 6; plane++) {
    cr_assert_float_eq(*at(self->models[plane], 40, 30), *at(self->skies[plane], 40, 30),
                       plane < 4 ? 0.002 : 3e-4);
    cr_assert_float_eq(*at(self->models[plane], 90, 60), *at(self->skies[plane], 90, 60), 0.002);
  }
}

Test(joined, the_source_list_gives_positions_sizes_and_spectra) {
  scene *self = scene_create(4, 1);
  scene_add(self, 0, 40, 30, 0, 2, -0.8);
  scene_add(self, 0, 90, 60, 4, 10, 0.5);
  self->settings.multiscale = true;
  self->settings.shape = SKW_SHAPE_GAUSSIAN;
  self->settings.fit_terms = 3;
  self->settings.threshold = 0.01;
  for (int logarithmic = 0; logarithmic < 2; logarithmic++) {
    self->settings.fit_logarithmic = logarithmic;
    scene_clean(self);
    skw_sky sky = {0};
    ASSERT_OK(skw_deconvolver_sources(self->deconvolver, 1, 0.5, &sky));
    double drawn = 0; /* the last channel's model at (90, 60), from the list */
    double point = 0;
    for (size_t n = 0; n < sky.count; n++) {
      const skw_source *source = &sky.sources[n];
      skw_component place;
      double stokes[4];
      cr_assert(skw_source_component(source, 1, 0.5, &place));
      skw_source_flux(source, self->channels[3].frequency, stokes);
      const double x = 0.5 * WIDTH - place.l / PIXEL, y = 0.5 * HEIGHT + place.m / PIXEL;
      const double sigma = source->major / PIXEL / sqrt(8 * M_LN2), r = hypot(x - 90, y - 60);
      drawn +=
          stokes[0] *
          (sigma > 0 ? exp(-r * r / (2 * sigma * sigma)) / (2 * M_PI * sigma * sigma) : r < 0.01);
      point += hypot(x - 40, y - 30) < 10 ? stokes[0] : 0;
    }
    skw_sky_release(&sky);
    cr_assert_float_eq(drawn, *at(self->models[3], 90, 60), 1e-4);
    cr_assert_float_eq(point, 2 * power_law(self->channels[3].frequency, -0.8), 0.05);
  }
}
