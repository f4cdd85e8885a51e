#include "clean/deconvolver.h"

#include <math.h>
#include <string.h>

static skw_status keep_buffers(skw_deconvolver *self, const skw_clean_problem *problem) {
  const size_t planes = problem->channel_count * problem->polarization_count;
  self->channel_psfs = skw_allocate(problem->channel_count, sizeof *self->channel_psfs);
  if (!self->channel_psfs)
    return SKW_ERROR_MEMORY;
  for (size_t c = 0; c < problem->channel_count; c++)
    self->channel_psfs[c] = skw_raster_of_image(&self->device, problem->channels[c].psf);
  if (!problem->starts)
    return SKW_OK;
  self->starts = skw_allocate(planes, sizeof(skw_buffer *));
  if (!self->starts)
    return SKW_ERROR_MEMORY;
  memcpy(self->starts, problem->starts, planes * sizeof(skw_buffer *));
  return SKW_OK;
}

/* The residuals' layers are not needed yet, so they hold the PSFs' for a while. */
static skw_status create_psfs(skw_deconvolver *self) {
  skw_raster *mixed = self->residuals.means;
  if (mixed)
    SKW_TRY(skw_raster_mix(&self->device, self->spectra.channels, self->channel_psfs,
                           self->layers.mixing, self->layers.count, mixed));
  return skw_psfs_create(&self->basis, mixed ? mixed : self->channel_psfs, self->settings.gain,
                         &self->psfs);
}

static skw_status prepare(skw_deconvolver *self, const skw_clean_problem *problem) {
  const skw_clean_settings *settings = &self->settings;
  SKW_TRY(self->device.run->create(self->device.processor->device, &self->device.cleaner));
  SKW_TRY(keep_buffers(self, problem));
  SKW_TRY(skw_scales_choose(self->context, settings, &self->geometry, self->beam, &self->scales));
  SKW_TRY(skw_spectra_create(settings, problem, &self->spectra));
  SKW_TRY(skw_layers_create(&self->spectra, &self->layers));
  SKW_TRY(skw_clean_residuals_create(&self->basis, settings, problem, &self->residuals));
  SKW_TRY(create_psfs(self));
  if (problem->mask && skw_clean_masks_itself(settings))
    SKW_TRY(skw_listed_points(&self->residuals, settings, problem, &self->listed));
  SKW_TRY(skw_device_steers(&self->residuals, &self->steered));
  for (size_t s = 0; settings->multiscale && s < self->scales.count; s++) {
    const skw_scale *scale = &self->scales.each[s];
    skw_log(self->context, SKW_LOG_VERBOSE, "scale %.1f pixels: bias %.2f, on a grid of %d%s",
            scale->size, scale->bias, 1 << scale->shift,
            self->psfs.visible[s] ? "" : "; not used, since no baseline sees it");
  }
  return SKW_OK;
}

skw_status skw_deconvolver_create(const skw_processor *processor,
                                  const skw_clean_settings *settings,
                                  const skw_clean_problem *problem, skw_deconvolver **created) {
  const skw_geometry *geometry = &problem->geometry;
  SKW_TRY(skw_clean_check_settings(settings, problem->channel_count));
  skw_deconvolver *self = skw_allocate_zeroed(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  self->context = processor->context;
  self->settings = *settings;
  self->geometry = *geometry;
  self->mosaic = problem->mosaic;
  /* A group with no data has no beam, and no pixel can show one under half its size. */
  const double beam = problem->theoretical_beam / fmax(geometry->pixel_l, geometry->pixel_m);
  self->beam = isfinite(beam) ? fmax(beam, 0.5) : 1;
  self->device = (skw_clean_device){processor, processor->backend.clean, NULL, geometry->width,
                                    geometry->height};
  self->basis = (skw_model_basis){.device = &self->device,
                                  .scales = &self->scales,
                                  .spectra = &self->spectra,
                                  .layers = &self->layers,
                                  .polarizations = problem->polarization_count};
  self->health = (skw_clean_health){.best_peak = INFINITY, .lowest_peak = INFINITY};

  skw_span_begin(self->context, "clean");
  const skw_status status = prepare(self, problem);
  skw_span_end(self->context);
  if (status == SKW_OK)
    *created = self;
  else
    skw_deconvolver_destroy(self);
  return status;
}

void skw_deconvolver_destroy(skw_deconvolver *deconvolver) {
  if (!deconvolver)
    return;
  for (size_t s = 0; s < SKW_MAX_SCALES; s++)
    skw_list_release(&deconvolver->device, &deconvolver->lists[s]);
  skw_clean_residuals_release(&deconvolver->residuals);
  skw_psfs_release(&deconvolver->device, &deconvolver->psfs);
  skw_basis_release(&deconvolver->basis);
  skw_layers_release(&deconvolver->layers);
  skw_spectra_release(&deconvolver->spectra);
  skw_model_release(&deconvolver->model);
  skw_model_release(&deconvolver->last_round);
  skw_model_release(&deconvolver->subtracted);
  skw_model_release(&deconvolver->health.best);
  if (deconvolver->device.cleaner)
    deconvolver->device.run->destroy(deconvolver->device.cleaner);
  skw_release(deconvolver->channel_psfs);
  skw_release(deconvolver->starts);
  skw_release(deconvolver->listed.positions);
  skw_release(deconvolver);
}

static skw_status draw(skw_deconvolver *self, size_t plane, size_t term, skw_buffer *image) {
  const skw_processor *processor = self->device.processor;
  const size_t bytes = skw_raster_bytes(self->channel_psfs);
  if (term == 0 && self->starts && self->starts[plane])
    SKW_TRY(skw_buffer_copy(processor, image, self->starts[plane], bytes));
  else
    SKW_TRY(skw_buffer_zero(processor, image, bytes));
  return skw_model_draw(&self->basis, &self->model, plane, term, 1, image);
}

skw_status skw_deconvolver_draw(skw_deconvolver *deconvolver, size_t plane, size_t term,
                                skw_buffer *image) {
  skw_span_begin(deconvolver->context, "draw model");
  const skw_status status = draw(deconvolver, plane, term, image);
  skw_span_end(deconvolver->context);
  return status;
}

skw_status skw_deconvolver_draw_change(skw_deconvolver *deconvolver, size_t plane,
                                       skw_buffer *image) {
  SKW_TRY(skw_buffer_zero(deconvolver->device.processor, image,
                          skw_raster_bytes(deconvolver->channel_psfs)));
  SKW_TRY(skw_model_draw(&deconvolver->basis, &deconvolver->model, plane, 0, 1, image));
  return skw_model_draw(&deconvolver->basis, &deconvolver->subtracted, plane, 0, -1, image);
}
