/* Each allocation of a clean fails in turn. The sanitized build also shows that nothing leaks. */
#include "clean/restore.h"
#include "clean/scene.h"

static long countdown = -1;

void *__real_skw_allocate(size_t count, size_t item_size);
void *__real_skw_allocate_zeroed(size_t count, size_t item_size);

void *__wrap_skw_allocate(size_t count, size_t item_size) {
  return countdown-- == 0 ? NULL : __real_skw_allocate(count, item_size);
}

void *__wrap_skw_allocate_zeroed(size_t count, size_t item_size) {
  return countdown-- == 0 ? NULL : __real_skw_allocate_zeroed(count, item_size);
}

static skw_status clean_and_restore(scene *self) {
  const skw_geometry *geometry = &self->problem.geometry;
  skw_restoring_beam beam;
  SKW_TRY(
      skw_deconvolver_create(self->processor, &self->settings, &self->problem, &self->deconvolver));
  SKW_TRY(skw_deconvolver_step(self->deconvolver, &self->report));
  SKW_TRY(skw_deconvolver_draw(self->deconvolver, 0, 0, self->buffers[1]));
  SKW_TRY(skw_beam_fit_psf(test_context(), geometry, self->psfs[0],
                           &(skw_beam_fit){PIXEL, 0, false}, &beam));
  SKW_TRY(skw_restore(test_context(), geometry, &beam, self->residuals[1], self->residuals[0]));
  return skw_restore(test_context(), geometry, &beam, self->noises[0], self->residuals[0]);
}

Test(memory, every_failed_allocation_is_reported, .fini = scene_release) {
  static uint8_t mask[PIXELS];
  memset(mask, 1, sizeof mask);
  scene *self = scene_create(2, 1);
  scene_add(self, 0, 60, 50, 0, 1, 0);
  scene_add_noise(self, 0.01);
  self->problem.mask = mask;
  self->settings.multiscale = self->settings.local_rms = true;
  self->settings.scale_count = 2;
  self->settings.scales[1] = 24;
  self->settings.deconvolution_channels = 1;
  self->settings.auto_mask = 10;
  self->settings.iterations = 20;
  for (int major = 0; major < 2; major++) {
    self->settings.major_gain = major ? 0.9 : 1;
    for (long failing = 0, left = -1; left < 0; failing++) {
      scene_image(self);
      countdown = failing;
      const skw_status status = clean_and_restore(self);
      left = countdown;
      countdown = -1;
      skw_deconvolver_destroy(self->deconvolver);
      self->deconvolver = NULL;
      cr_assert_eq(status, left < 0 ? SKW_ERROR_MEMORY : SKW_OK, "allocation %ld", failing);
    }
    cr_assert(self->report.masked);
  }
}
