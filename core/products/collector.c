#include "products/collector.h"

#include "products/band_mean.h"
#include "products/cubes.h"
#include "products/files.h"
#include "products/finish.h"
#include "products/header.h"

enum { REPORT_SIDE = 1024, PSF_BEAMS_SHOWN = 24, FEWEST_PIXELS_SHOWN = 32 };

struct skw_collector {
  skw_context *context;
  const skw_product_settings *settings;
  skw_record *record;
  skw_outlet outlet; /* for the means, which come straight back */
  skw_cubes cubes;
  skw_band_mean means[SKW_MAX_POLARIZATIONS][SKW_PRODUCT_IMAGE + 1], response;
  skw_restoring_beam mean_beam;
  skw_lobe mean_lobe;
};

size_t skw_collector_images(const skw_product_settings *settings) {
  const size_t reused = settings->response.reused ? 2 : 0;
  if (settings->names.channels == 1)
    return 0;
  const size_t cleaned = settings->written[SKW_PRODUCT_MODEL] ? 2 : 0;
  if (settings->joined)
    return reused + (cleaned ? cleaned : 1);
  return reused + settings->written[SKW_PRODUCT_PSF] +
         (1 + cleaned) * settings->names.polarization_count;
}

skw_status skw_collector_create(skw_context *context, const skw_product_settings *settings,
                                skw_record *record, skw_collector **collector) {
  skw_collector *self = *collector = skw_allocate(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  *self = (skw_collector){context, settings, record,
                          .outlet = {context, settings, true, skw_collector_take, self},
                          .cubes = {.context = context, settings, &record->files}};
  return SKW_OK;
}

void skw_collector_destroy(skw_collector *collector) {
  if (!collector)
    return;
  for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++)
    for (int product = 0; product <= SKW_PRODUCT_IMAGE; product++)
      skw_band_mean_reset(&collector->means[p][product]);
  skw_band_mean_reset(&collector->response);
  skw_cubes_discard(&collector->cubes);
  skw_release(collector);
}

static skw_status call_back(const skw_collector *self, const skw_delivery *from,
                            const skw_text *header, const float *pixels) {
  const skw_product_settings *settings = self->settings;
  const skw_label label = skw_product_label(&settings->names, from->plane.index, from->product);
  const skw_job_image image = {.struct_size = sizeof image,
                               .name = label.text,
                               .kind = skw_product_name(from->product),
                               .index = from->plane.index,
                               .width = settings->frame.geometry.width,
                               .height = settings->frame.geometry.height,
                               .pixels = pixels,
                               .header = header->chars};
  const skw_status status = settings->caller->image(settings->caller->user, &image);
  return status == SKW_OK ? SKW_OK
                          : skw_fail(status, "the image callback failed on %s", label.text);
}

static skw_status hand_to_caller(const skw_collector *self, const skw_delivery *image) {
  skw_text header = {0};
  skw_plane_header(self->settings, &image->plane, image->product, &header);
  float *made = skw_allocate(image->pixels.make ? image->count : 0, sizeof *made);
  skw_status status = made ? skw_text_status(&header) : SKW_ERROR_MEMORY;
  if (status == SKW_OK && image->pixels.make)
    skw_pixel_source_copy(&image->pixels, image->count, skw_context_threads(self->context), made);
  if (status == SKW_OK)
    status = call_back(self, image, &header, image->pixels.make ? made : image->pixels.values);
  skw_release(made);
  skw_text_release(&header);
  return status;
}

static skw_pixels centre_of_psf(double beam_pixels, skw_pixels view) {
  const double most = (double)(view.width < view.height ? view.width : view.height);
  const double wanted = fmax(PSF_BEAMS_SHOWN * beam_pixels, FEWEST_PIXELS_SHOWN);
  const size_t half = (size_t)(fmin(wanted, most) / 2);
  view.values += (view.height / 2 - half) * view.stride + view.width / 2 - half;
  view.width = view.height = 2 * half;
  return view;
}

static skw_status keep_picture(const skw_collector *self, const skw_delivery *image) {
  const skw_geometry *geometry = &self->settings->frame.geometry;
  const skw_picture picture = image->product == SKW_PRODUCT_IMAGE      ? SKW_PICTURE_IMAGE
                              : image->product == SKW_PRODUCT_RESIDUAL ? SKW_PICTURE_RESIDUAL
                              : image->product == SKW_PRODUCT_PSF      ? SKW_PICTURE_PSF
                                                                       : SKW_PICTURES;
  if (picture == SKW_PICTURES)
    return SKW_OK;
  skw_pixels view = skw_image_view(geometry, image->pixels.values);
  if (picture == SKW_PICTURE_PSF)
    view = centre_of_psf(image->plane.beam.major / geometry->pixel_m, view);
  return skw_preview_create(&view, REPORT_SIDE, skw_context_threads(self->context),
                            &self->record->pictures[picture]);
}

static skw_status record_plane(const skw_collector *self, const skw_plane *plane) {
  const skw_observation *observation = self->settings->observation;
  const skw_clean_stop stop = plane->cleaning.stop;
  const skw_job_plane entry = {
      .index = plane->index,
      .polarization = skw_plane_polarization(&self->settings->names, plane->index),
      .frequency = skw_plane_frequency(observation, plane),
      .bandwidth = skw_plane_band(observation, plane->index.channel)->bandwidth,
      .weight = plane->statistics.weight_sum,
      .peak = plane->peak.value,
      .peak_x = (uint32_t)plane->peak.x,
      .peak_y = (uint32_t)plane->peak.y,
      .noise = plane->noise,
      .beam_major = plane->beam.major,
      .beam_minor = plane->beam.minor,
      .beam_angle = plane->beam.angle,
      .model_flux = plane->model_flux,
      .iterations = plane->cleaning.iterations,
      .major_cycles = plane->cleaning.major_cycles,
      .stop = stop == SKW_CLEAN_RUNNING ? NULL : skw_clean_stop_name(stop)};
  return skw_record_plane(self->record, &entry);
}

static skw_status add_to_mean(skw_collector *self, const skw_delivery *delivery,
                              skw_band_mean *mean) {
  const skw_band_mean one = {(float *)delivery->pixels.values, delivery->count, 1, delivery->plane};
  return skw_band_mean_add(self->context, self->settings, mean, &one);
}

static skw_status publish(skw_collector *self, const skw_delivery *image) {
  const skw_product_settings *settings = self->settings;
  const skw_plane_index index = image->plane.index;
  if (!image->saved)
    SKW_TRY(skw_write_files(self->context, settings, image));
  skw_list_files(settings, image, &self->record->files);
  if (skw_goes_into_cube(settings, index) && !settings->no_fits)
    SKW_TRY(skw_cubes_put(&self->cubes, image));
  if (settings->caller->image)
    SKW_TRY(hand_to_caller(self, image));
  if (settings->report && skw_plane_is_main(&settings->names, index))
    SKW_TRY(keep_picture(self, image));
  if (skw_feeds_mean(settings, index, image->product))
    SKW_TRY(add_to_mean(self, image, &self->means[index.polarization][image->product]));
  return image->product == SKW_PRODUCT_IMAGE ? record_plane(self, &image->plane) : SKW_OK;
}

/* A mean that has all its channels gets the band's beams. */
static bool is_complete(const skw_collector *self, skw_band_mean *mean) {
  mean->plane.beam = self->mean_beam;
  mean->plane.lobe = self->mean_lobe;
  mean->plane.response = self->response.values;
  return mean->channels == self->settings->names.channels;
}

static skw_status finish_means(skw_collector *self, int polarization) {
  skw_band_mean *means = self->means[polarization];
  skw_band_mean *psf = &means[SKW_PRODUCT_PSF];
  skw_band_mean *dirty =
      &means[self->settings->written[SKW_PRODUCT_MODEL] ? SKW_PRODUCT_DIRTY : SKW_PRODUCT_IMAGE];
  skw_band_mean *residual = &means[SKW_PRODUCT_RESIDUAL], *model = &means[SKW_PRODUCT_MODEL];
  if (is_complete(self, psf)) {
    SKW_TRY(skw_finish_psfs(&self->outlet, 1, &psf->plane, &(skw_mirror){.host = psf->values}));
    self->mean_beam = psf->plane.beam;
    self->mean_lobe = psf->plane.lobe;
    skw_band_mean_reset(psf);
  }
  if (is_complete(self, dirty)) {
    SKW_TRY(
        skw_finish_dirty(&self->outlet, 1, &dirty->plane, &(skw_mirror){.host = dirty->values}));
    skw_band_mean_reset(dirty);
  }
  if (is_complete(self, residual) && is_complete(self, model)) {
    const skw_mirror image = {.host = residual->values};
    SKW_TRY(skw_finish_residuals(&self->outlet, 1, &residual->plane, &image));
    SKW_TRY(skw_finish_model(&self->outlet, &residual->plane, residual->values, model->values));
    SKW_TRY(skw_finish_restored(&self->outlet, 1, &residual->plane, &image));
    skw_band_mean_reset(residual);
    skw_band_mean_reset(model);
  }
  return SKW_OK;
}

static skw_status finish_mean_response(skw_collector *self) {
  if (!self->response.values || !is_complete(self, &self->response))
    return SKW_OK;
  skw_plane band = self->response.plane;
  band.beam = (skw_restoring_beam){0};
  return skw_finish_response(&self->outlet, &band);
}

static skw_status take_channel(skw_collector *self, const skw_delivery *channel) {
  skw_sample_counts_add(&self->record->counts, &channel->plane.statistics.counts);
  if (channel->count == 0 || self->settings->names.channels == 1)
    return SKW_OK;
  if (channel->plane.index.interval != self->response.plane.index.interval)
    skw_band_mean_reset(&self->response);
  SKW_TRY(add_to_mean(self, channel, &self->response));
  return finish_mean_response(self);
}

static skw_status take_image(skw_collector *self, const skw_delivery *image) {
  const skw_product product = image->product;
  SKW_TRY(SKW_TIMED(self->context, product > SKW_PRODUCT_IMAGE ? "primary beam" : "write",
                    publish(self, image)));
  const bool ends_step =
      product == SKW_PRODUCT_PSF || product == SKW_PRODUCT_DIRTY || product == SKW_PRODUCT_IMAGE;
  return ends_step && !image->more && image->plane.index.channel >= 0
             ? finish_means(self, image->plane.index.polarization)
             : SKW_OK;
}

skw_status skw_collector_take(void *collector, const skw_delivery *delivery) {
  skw_collector *self = collector;
  const skw_plane *plane = &delivery->plane;
  switch (delivery->kind) {
  case SKW_DELIVER_CHANNEL:
    return take_channel(self, delivery);
  case SKW_DELIVER_IMAGE:
    return take_image(self, delivery);
  case SKW_DELIVER_CYCLE:
    return skw_record_cycle(self->record, &(skw_cycle_record){plane->index, plane->cleaning});
  default:
    for (int pb = 0; pb <= skw_has_response(self->settings); pb++)
      skw_text_add_entry(
          &self->record->files,
          skw_source_list_path(&self->settings->names, plane->index.interval, pb).text);
    return SKW_OK;
  }
}

skw_status skw_collector_gather(skw_collector *collector, int interval) {
  SKW_TRY(skw_band_mean_gather(collector->context, collector->settings, &collector->response));
  SKW_TRY(finish_mean_response(collector));
  if (!collector->settings->time_cube)
    SKW_TRY(skw_cubes_gather(&collector->cubes, interval));
  for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++) {
    for (skw_product product = 0; product <= SKW_PRODUCT_IMAGE; product++)
      SKW_TRY(skw_band_mean_gather(collector->context, collector->settings,
                                   &collector->means[p][product]));
    SKW_TRY(finish_means(collector, p));
  }
  return SKW_OK;
}

skw_status skw_collector_finish(skw_collector *collector) {
  return collector->settings->time_cube ? skw_cubes_gather(&collector->cubes, 0) : SKW_OK;
}
