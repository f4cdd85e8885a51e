/* The short cuts of a round: few layers for many channels, pruned lists, and the same work on a
 * plugin that has none of the optional operations. */
#include "clean/deconvolver.h"
#include "clean/scene.h"

TestSuite(layers, .fini = scene_release);

enum { CHANNELS = 40 };

/* Uneven weights, with a gap in the band. */
static void make_spectra(size_t terms, skw_spectra *spectra) {
  skw_clean_channel channels[CHANNELS];
  for (int c = 0; c < CHANNELS; c++)
    channels[c] = (skw_clean_channel){1e9 + 2e7 * c, c > 9 && c < 17 ? 0 : 1 + c % 3, NULL};
  const skw_clean_problem problem = {.channel_count = CHANNELS, .channels = channels};
  ASSERT_OK(skw_spectra_create(&(skw_clean_settings){.fit_terms = terms}, &problem, spectra));
}

Test(layers, give_the_same_fluxes_as_the_channels) {
  skw_random random = {4};
  for (size_t terms = 1; terms <= 5; terms++) {
    skw_spectra spectra;
    skw_layers layers;
    make_spectra(terms, &spectra);
    ASSERT_OK(skw_layers_create(&spectra, &layers));
    const size_t count = layers.count;
    cr_assert_eq(count, 2 * terms - 1);
    float values[CHANNELS], heights[CHANNELS], mixed[2][CHANNELS] = {0};
    for (size_t c = 0; c < CHANNELS; c++) {
      values[c] = (float)skw_random_normal(&random);
      heights[c] = 1 + 0.1F * (float)skw_random_normal(&random);
      for (size_t l = 0; l < count; l++) {
        mixed[0][l] += layers.mixing[l * CHANNELS + c] * values[c];
        mixed[1][l] += layers.mixing[l * CHANNELS + c] * heights[c];
      }
    }
    static float whole[CHANNELS * CHANNELS], few[CHANNELS * CHANNELS];
    skw_spectra_response(&spectra, heights, 1, whole);
    skw_layers_response(&spectra, &layers, mixed[1], 1, few);
    for (size_t c = 0; c < CHANNELS; c++) {
      double wanted = 0, found = 0;
      for (size_t from = 0; from < CHANNELS; from++)
        wanted += whole[c * CHANNELS + from] * values[from];
      for (size_t n = 0; n < count * count; n++)
        found += layers.to_bands[c * count + n / count] * few[n] * mixed[0][n % count];
      cr_assert(spectra.weights[c] == 0 || fabs(found - wanted) < 1e-5, "%zu terms: %g", terms,
                found - wanted);
    }
    skw_layers_release(&layers);
    skw_spectra_release(&spectra);
  }
}

static scene *eight_channels(void) {
  scene *self = scene_create(8, 1);
  scene_add(self, 0, 45, 47, 4, 10, -0.7);
  scene_add(self, 0, 100, 70, 0, 1, 1);
  self->settings.multiscale = true;
  self->settings.fit_terms = 2;
  self->settings.threshold = 0.03;
  return self;
}

/* With this -mgain a cycle takes two rounds, and the layers are convolved between them. */
Test(layers, clean_alike_on_a_plugin_of_the_first_release) {
  scene *self = eight_channels();
  self->settings.major_gain = 0.95;
  scene_clean(self);
  cr_assert_eq(self->deconvolver->layers.count, 3);
  cr_assert_eq(self->report.stop, SKW_CLEAN_THRESHOLD);
  cr_assert_lt(self->report.peak, 1.5 * self->settings.threshold);
  const double flux = flux_near(self->models[7], 100, 70, 6);
  cr_assert_float_eq(flux, 1.2, 0.1);

  static skw_processor old;
  static skw_clean_group first_release;
  old = *self->processor;
  first_release = *old.backend.clean;
  first_release.struct_size = offsetof(skw_clean_group, mix);
  old.backend.clean = &first_release;
  self->processor = &old;
  scene_clean(self);
  cr_assert_float_eq(flux_near(self->models[7], 100, 70, 6), flux, 0.005);
}

Test(layers, a_pruned_list_keeps_its_strong_points_and_its_components) {
  scene *self = eight_channels();
  self->settings.iterations = 0;
  scene_clean(self);
  const skw_clean_residuals *residuals = &self->deconvolver->residuals;
  skw_list *list = &self->deconvolver->lists[0], fresh = {0};
  float low = 0.05F, high = 0.5F;
  ASSERT_OK(skw_list_select(residuals, 0, PIXELS, 10, &low, list));
  ASSERT_OK(skw_list_select(residuals, 0, PIXELS, 10, &high, &fresh));
  const skw_point faint = list->found.positions[0];
  list->found.fluxes[2] = 7;
  const size_t before = list->view.count, count = fresh.view.count;
  ASSERT_OK(skw_list_prune(residuals, high, list));
  cr_assert(count > 0 && list->view.count == count + 1 && before > 2 * count);
  cr_assert(list->found.positions->x == faint.x && list->found.fluxes[2] == 7);
  cr_assert_arr_eq(list->found.positions + 1, fresh.found.positions, count * sizeof(skw_point));
  float *kept = test_allocate(3 * (count + 1), sizeof(float));
  float *wanted = test_allocate(3 * count, sizeof(float));
  ASSERT_OK(skw_buffer_download(self->processor, kept, list->values, 12 * (count + 1)));
  ASSERT_OK(skw_buffer_download(self->processor, wanted, fresh.values, 12 * count));
  cr_assert_arr_eq(kept + 3, wanted, 12 * count);
  skw_list_release(&self->deconvolver->device, &fresh);
}

/* A point that had been dropped would stay outside the mask, however far it rose again. */
Test(layers, the_cycle_that_fixes_the_mask_prunes_nothing) {
  scene *self = scene_create(1, 1);
  scene_add_noise(self, 1);
  self->settings.threshold = 0;
  self->settings.auto_mask = 1.1;
  self->settings.mask_cycle = SKW_MASK_CYCLE_SINGLE;
  self->settings.auto_threshold = 0.5;
  scene_image(self);
  ASSERT_OK(
      skw_deconvolver_create(self->processor, &self->settings, &self->problem, &self->deconvolver));
  ASSERT_OK(skw_deconvolver_step(self->deconvolver, &self->report));
  size_t above = 0;
  for (int n = 0; n < PIXELS; n++)
    above += fabsf(self->noises[0][n]) > self->report.limit;
  cr_assert(self->deconvolver->fixes_mask && above > 2048);
  cr_assert_geq(self->deconvolver->lists[0].view.count, above);
}
