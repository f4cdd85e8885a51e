#include "products/finish.h"

#include "products/files.h"
#include "products/photometry/photometry.h"
#include "products/response.h"

static bool collector_needs_pixels(const skw_product_settings *settings,
                                   const skw_delivery *image) {
  const skw_plane_index index = image->plane.index;
  return (!image->saved && skw_has_files(settings, image)) || settings->caller->image ||
         skw_goes_into_cube(settings, index) || skw_feeds_mean(settings, index, image->product) ||
         (settings->report && skw_plane_is_main(&settings->names, index));
}

static skw_delivery delivery_of(const skw_outlet *outlet, const skw_plane *plane,
                                skw_product product, skw_pixel_source pixels) {
  return (skw_delivery){SKW_DELIVER_IMAGE, *plane, product,
                        .count = skw_pixel_count(&outlet->settings->frame.geometry),
                        .pixels = pixels};
}

static skw_status send(const skw_outlet *outlet, skw_delivery image) {
  const skw_product_settings *settings = outlet->settings;
  SKW_TRY(skw_check_cancelled(outlet->context));
  const bool written_already = image.saved;
  if (outlet->saves && !written_already)
    SKW_TRY(SKW_TIMED(outlet->context, image.pixels.make ? "primary beam" : "write",
                      skw_write_files(outlet->context, settings, &image)));
  image.saved |= outlet->saves;
  if (!collector_needs_pixels(settings, &image))
    image.count = 0;
  /* Only one of several runners might have to wait for another's turn. */
  image.lent = written_already && !outlet->saves && image.count > 0;
  return outlet->deliver(outlet->user, &image);
}

static skw_status send_quotient(const skw_outlet *outlet, const skw_plane *plane,
                                skw_product product, const float *pixels) {
  if (!outlet->settings->written[product])
    return SKW_OK;
  skw_response response;
  skw_status status = skw_response_open(outlet->context, outlet->settings, plane, &response);
  /* The model stays finite, so that it can be predicted. */
  const skw_quotient wanted = {&response, pixels,
                               skw_product_origin(product) == SKW_PRODUCT_MODEL ? INFINITY : NAN,
                               product};
  if (status == SKW_OK)
    status = send(outlet, delivery_of(outlet, plane, product,
                                      (skw_pixel_source){NULL, skw_make_quotient, &wanted}));
  skw_response_close(&response);
  return status;
}

/* Sends an image, and then the -pb one that goes with it. One without pixels is blank. */
static skw_status send_image(const skw_outlet *outlet, const skw_plane *plane, skw_delivery image) {
  float *blank = NULL;
  if (!image.pixels.values) {
    image.pixels.values = blank = skw_allocate(image.count, sizeof *blank);
    if (!blank)
      return SKW_ERROR_MEMORY;
    for (size_t i = 0; i < image.count; i++)
      blank[i] = NAN;
  }
  skw_status status = send(outlet, image);
  for (skw_product made = SKW_PRODUCT_PSF_PB; made < SKW_PRODUCT_BEAM; made++)
    if (status == SKW_OK && skw_product_origin(made) == image.product)
      status = send_quotient(outlet, plane, made, image.pixels.values);
  skw_release(blank);
  return status;
}

static skw_status send_images(const skw_outlet *outlet, size_t count, const skw_plane *planes,
                              skw_product product, const skw_mirror *images) {
  for (size_t first = 0; first < count; first += SKW_FILES_AT_ONCE) {
    const size_t batch = count - first < SKW_FILES_AT_ONCE ? count - first : SKW_FILES_AT_ONCE;
    skw_delivery sent[SKW_FILES_AT_ONCE];
    for (size_t n = 0, i = first; n < batch; n++, i++) {
      /* Zeros would pass for a measurement. The model stays finite, so that it can be predicted. */
      const bool blank = planes[i].statistics.weight_sum <= 0 && product != SKW_PRODUCT_MODEL;
      sent[n] = delivery_of(outlet, &planes[i], product,
                            (skw_pixel_source){.values = blank ? NULL : images[i].host});
      sent[n].more = i + 1 < count;
    }
    SKW_TRY(skw_check_cancelled(outlet->context));
    if (batch > 1)
      SKW_TRY(SKW_TIMED(outlet->context, "write",
                        skw_write_together(outlet->context, outlet->settings, batch, sent)));
    for (size_t n = 0; n < batch; n++)
      SKW_TRY(send_image(outlet, &planes[first + n], sent[n]));
  }
  return SKW_OK;
}

skw_status skw_finish_response(const skw_outlet *outlet, const skw_plane *plane) {
  for (skw_product product = SKW_PRODUCT_BEAM; product <= SKW_PRODUCT_BEAM_15; product++)
    SKW_TRY(send_quotient(outlet, plane, product, NULL));
  return SKW_OK;
}

skw_status skw_finish_channel(const skw_outlet *outlet, const skw_plane *plane) {
  const skw_response_settings *response = &outlet->settings->response;
  const size_t count = response->grid || response->facets ? response->layout.size : 0;
  float peak = 0;
  for (size_t i = 0; i < response->layout.factors; i++)
    peak = fmaxf(peak, plane->response[i]);
  if (response->grid && plane->statistics.weight_sum > 0 && peak <= response->limit)
    skw_log(outlet->context, SKW_LOG_WARNING,
            "the primary beam is below -primary-beam-limit all over the image, so the -pb images "
            "will be blank; check the fields' DELAY_DIR");
  if (count > 0)
    SKW_TRY(skw_finish_response(outlet, plane));
  const skw_delivery channel = {SKW_DELIVER_CHANNEL, *plane, .count = count,
                                .pixels = {.values = plane->response}};
  return outlet->deliver(outlet->user, &channel);
}

skw_status skw_choose_restoring_beam(const skw_outlet *outlet, skw_plane *plane, const float *psf) {
  const skw_restoring_settings *beam = &outlet->settings->restoring;
  plane->beam = (skw_restoring_beam){0};
  if (beam->choice == SKW_RESTORING_GIVEN) {
    plane->beam = (skw_restoring_beam){beam->major, beam->minor, beam->angle};
    return SKW_OK;
  }
  if (plane->statistics.weight_sum <= 0 || plane->statistics.longest_baseline <= 0)
    return SKW_OK;
  const skw_beam_fit fit = {1 / plane->statistics.longest_baseline, beam->fitting_size,
                            beam->circular};
  plane->beam = (skw_restoring_beam){fit.theoretical, fit.theoretical, 0};
  if (beam->choice == SKW_RESTORING_THEORETICAL)
    return SKW_OK;
  return SKW_TIMED(outlet->context, "restore",
                   skw_beam_fit_psf(outlet->context, &outlet->settings->frame.geometry, psf, &fit,
                                    &plane->beam));
}

/* Photometry needs the PSF's own shape, whatever beam the images are restored with. */
static skw_status take_lobe(const skw_outlet *outlet, skw_plane *plane, const float *psf) {
  const skw_product_settings *settings = outlet->settings;
  const skw_plane_statistics *statistics = &plane->statistics;
  if (!settings->photometry || statistics->weight_sum <= 0 || statistics->longest_baseline <= 0)
    return SKW_OK;
  const skw_restoring_settings *restoring = &settings->restoring;
  const skw_beam_fit fit = {1 / statistics->longest_baseline, restoring->fitting_size, false};
  skw_restoring_beam beam = plane->beam;
  if (restoring->choice != SKW_RESTORING_FITTED || restoring->circular)
    SKW_TRY(skw_beam_fit_psf(outlet->context, &settings->frame.geometry, psf, &fit, &beam));
  skw_lobe_take(&settings->photometry->sampler, &settings->frame.geometry, psf, &beam,
                &plane->lobe);
  return SKW_OK;
}

static skw_status measure(const skw_outlet *outlet, const skw_plane *plane, const float *residual,
                          const float *model) {
  const skw_photometry *photometry = outlet->settings->photometry;
  if (!photometry)
    return SKW_OK;
  return SKW_TIMED(outlet->context, "photometry",
                   skw_photometry_measure(outlet->context, photometry, plane, residual, model));
}

skw_status skw_finish_psfs(const skw_outlet *outlet, size_t count, skw_plane *planes,
                           const skw_mirror *psfs) {
  for (size_t i = 0; i < count; i++) {
    SKW_TRY(skw_choose_restoring_beam(outlet, &planes[i], psfs[i].host));
    SKW_TRY(take_lobe(outlet, &planes[i], psfs[i].host));
  }
  return send_images(outlet, count, planes, SKW_PRODUCT_PSF, psfs);
}

/* `model` is NULL where the image is the dirty one, and is then left as it is. */
static skw_status restore(const skw_outlet *outlet, skw_plane *plane, float *image,
                          const float *model) {
  const skw_geometry *geometry = &outlet->settings->frame.geometry;
  const int threads = skw_context_threads(outlet->context);
  const skw_pixels view = skw_image_view(geometry, image),
                   components = skw_image_view(geometry, model);
  const bool has_samples = plane->statistics.weight_sum > 0;
  plane->noise = skw_pixels_noise(&view).sigma;
  plane->model_flux = model ? skw_pixels_sum(&components, threads) : 0;
  if (model && has_samples)
    SKW_TRY(skw_restore(outlet->context, geometry, &plane->beam, model, image));
  plane->peak = skw_pixels_peak(&view, threads);
  if (plane->peak.not_finite > 0 && has_samples)
    skw_log(outlet->context, SKW_LOG_WARNING,
            "%s has %zu pixels that are not finite: some samples or weights are too large for "
            "single precision, and should be flagged",
            skw_product_label(&outlet->settings->names, plane->index, SKW_PRODUCT_IMAGE).text,
            plane->peak.not_finite);
  return SKW_OK;
}

skw_status skw_finish_dirty(const skw_outlet *outlet, size_t count, skw_plane *planes,
                            const skw_mirror *images) {
  if (outlet->settings->written[SKW_PRODUCT_DIRTY])
    SKW_TRY(send_images(outlet, count, planes, SKW_PRODUCT_DIRTY, images));
  if (outlet->settings->written[SKW_PRODUCT_MODEL])
    return SKW_OK;
  for (size_t i = 0; i < count; i++) {
    SKW_TRY(measure(outlet, &planes[i], images[i].host, NULL));
    SKW_TRY(restore(outlet, &planes[i], images[i].host, NULL));
  }
  return skw_finish_restored(outlet, count, planes, images);
}

skw_status skw_finish_residuals(const skw_outlet *outlet, size_t count, const skw_plane *planes,
                                const skw_mirror *residuals) {
  return send_images(outlet, count, planes, SKW_PRODUCT_RESIDUAL, residuals);
}

skw_status skw_finish_model(const skw_outlet *outlet, skw_plane *plane, float *residual,
                            const float *model) {
  SKW_TRY(send_images(outlet, 1, plane, SKW_PRODUCT_MODEL, &(skw_mirror){.host = (float *)model}));
  SKW_TRY(measure(outlet, plane, residual, model));
  return SKW_TIMED(outlet->context, "restore", restore(outlet, plane, residual, model));
}

skw_status skw_finish_restored(const skw_outlet *outlet, size_t count, const skw_plane *planes,
                               const skw_mirror *images) {
  return send_images(outlet, count, planes, SKW_PRODUCT_IMAGE, images);
}
