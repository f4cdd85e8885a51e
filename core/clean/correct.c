/* Renewing the residuals by convolution with the PSFs, where no major cycle does it. */
#include "clean/deconvolver.h"

typedef struct correction {
  skw_deconvolver *self;
  bool in_layers; /* of the last round; else in channels, of all that the residuals still hold */
  skw_raster change;
} correction;

static skw_status correct_plane(const correction *work, skw_convolution *psf, size_t plane) {
  skw_deconvolver *self = work->self;
  const skw_processor *processor = self->device.processor;
  skw_buffer *change = work->change.buffer;
  const skw_raster *planes = self->residuals.residuals;
  if (work->in_layers) {
    planes = skw_clean_residuals_search(&self->residuals, NULL).planes;
    SKW_TRY(skw_buffer_zero(processor, change, skw_raster_bytes(&work->change)));
    SKW_TRY(skw_model_draw_layer(&self->basis, &self->last_round, plane, change));
  } else {
    SKW_TRY(skw_deconvolver_draw_change(self, plane, change));
  }
  return processor->backend.fft->convolve(psf, planes[plane].buffer, change, -1);
}

/* One of `count` channels or layers, in each polarization. */
static skw_status correct_planes(correction *work, size_t index, size_t count) {
  skw_deconvolver *self = work->self;
  const skw_processor *processor = self->device.processor;
  const skw_raster *kernel = &self->channel_psfs[index];
  if (work->in_layers && self->layers.mixing) {
    kernel = &work->change;
    SKW_TRY(skw_raster_mix(&self->device, self->spectra.channels, self->channel_psfs,
                           self->layers.mixing + index * self->spectra.channels, 1, &work->change));
  }
  const skw_convolution_request request = {.struct_size = sizeof request,
                                           .width = kernel->width,
                                           .height = kernel->height,
                                           .kernel_width = kernel->width,
                                           .kernel_height = kernel->height,
                                           .kernel = kernel->buffer};
  skw_convolution *psf = NULL;
  SKW_TRY(processor->backend.fft->create_convolution(processor->device, &request, &psf));
  skw_status status = SKW_OK;
  for (size_t p = 0; status == SKW_OK && p < self->basis.polarizations; p++)
    status = correct_plane(work, psf, p * count + index);
  processor->backend.fft->destroy_convolution(psf);
  return status;
}

static skw_status correct(skw_deconvolver *self, bool in_layers) {
  correction work = {self, in_layers, {0}};
  const size_t count = in_layers ? self->layers.count : self->spectra.channels;
  const float *weights = in_layers ? self->layers.weights : self->spectra.shares;
  self->report.convolved |= !in_layers || !self->layers.mixing;
  skw_span_begin(self->context, "convolve");
  skw_status status = skw_raster_create(&self->device, 1, 0, SKW_CLEAN_EVERYWHERE, &work.change);
  for (size_t index = 0; status == SKW_OK && index < count; index++)
    if (weights[index] > 0)
      status = correct_planes(&work, index, count);
  skw_raster_release(&self->device, &work.change);
  skw_span_end(self->context);
  return status;
}

skw_status skw_deconvolver_correct(skw_deconvolver *deconvolver) {
  return correct(deconvolver, false);
}

skw_status skw_deconvolver_correct_layers(skw_deconvolver *deconvolver) {
  return correct(deconvolver, true);
}
