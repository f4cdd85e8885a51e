#include "job/products.h"

skw_status skw_products_create(skw_run *run) {
  run->products = skw_allocate_zeroed(1, sizeof *run->products);
  return run->products ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_products_destroy(skw_products *products) {
  for (int p = 0; products && p < SKW_MAX_POLARIZATIONS; p++)
    for (int product = 0; product < SKW_PRODUCTS; product++) {
      skw_band_mean_reset(&products->means[p][product]);
      skw_fits_writer_close(products->cubes[p][product]);
    }
  skw_release(products);
}

size_t skw_products_held(const skw_job_settings *settings) {
  if (settings->selection.channels_out == 1)
    return 0;
  const size_t cleaned = skw_job_has_model(settings) ? 2 : 0;
  if (settings->join_channels)
    return cleaned ? cleaned : 1;
  return settings->make_psf + (1 + cleaned) * settings->selection.polarization_count;
}

static skw_status choose_beam(skw_run *run, skw_plane *plane, const float *psf) {
  const skw_beam_settings *beam = &run->settings->beam;
  if (beam->choice == SKW_BEAM_GIVEN) {
    plane->beam = (skw_restoring_beam){beam->major, beam->minor, beam->angle};
    return SKW_OK;
  }
  if (plane->statistics.weight_sum <= 0 || plane->statistics.longest_baseline <= 0)
    return SKW_OK;
  const skw_beam_fit fit = {1 / plane->statistics.longest_baseline, beam->fitting_size,
                            beam->circular};
  plane->beam = (skw_restoring_beam){fit.theoretical, fit.theoretical, 0};
  if (beam->choice == SKW_BEAM_THEORETICAL)
    return SKW_OK;
  return SKW_TIMED(run->context, "restore",
                   skw_beam_fit_psf(run->context, &run->frame.geometry, psf, &fit, &plane->beam));
}

static skw_status add_to_mean(skw_run *run, const skw_plane *plane, skw_product product,
                              const float *pixels) {
  if (run->settings->selection.channels_out == 1)
    return SKW_OK;
  skw_band_mean *mean = &run->products->means[plane->index.polarization][product];
  skw_band_mean channel = {(float *)pixels, 1, *plane};
  channel.plane.statistics = skw_statistics_for_mean(run, plane);
  return SKW_TIMED(run->context, "write", skw_band_mean_add(run, mean, &channel));
}

static skw_status record_plane(skw_run *run, const skw_plane *plane, const float *image,
                               double noise, double model_flux) {
  const skw_pixels view = skw_run_view(run, image);
  const skw_peak peak = skw_pixels_peak(&view, skw_context_threads(run->context));
  if (peak.not_finite > 0 && plane->statistics.weight_sum > 0)
    skw_log(run->context, SKW_LOG_WARNING,
            "%s has %zu pixels that are not finite: some samples or weights are too large for "
            "single precision, and should be flagged",
            skw_product_label(run, plane->index, SKW_PRODUCT_IMAGE).text, peak.not_finite);
  const skw_output_channel *band = skw_plane_band(run, plane->index.channel);
  const skw_clean_stop stop = plane->cleaning.stop;
  const skw_job_plane entry = {.index = plane->index,
                               .polarization = skw_plane_polarization(run, plane->index),
                               .frequency = skw_plane_frequency(run, plane),
                               .bandwidth = band->bandwidth,
                               .weight = plane->statistics.weight_sum,
                               .peak = peak.value,
                               .peak_x = (uint32_t)peak.x,
                               .peak_y = (uint32_t)peak.y,
                               .noise = noise,
                               .beam_major = plane->beam.major,
                               .beam_minor = plane->beam.minor,
                               .beam_angle = plane->beam.angle,
                               .model_flux = model_flux,
                               .iterations = plane->cleaning.iterations,
                               .major_cycles = plane->cleaning.major_cycles,
                               .stop =
                                   stop == SKW_CLEAN_RUNNING ? NULL : skw_clean_stop_name(stop)};
  return skw_record_plane(run->record, &entry);
}

static skw_status finish_psf(skw_run *run, skw_plane *plane, const float *psf) {
  SKW_TRY(choose_beam(run, plane, psf));
  return skw_save_product(run, plane, SKW_PRODUCT_PSF, psf);
}

static skw_status finish_dirty(skw_run *run, const skw_plane *plane, const float *dirty) {
  if (!run->settings->no_dirty)
    SKW_TRY(skw_save_product(run, plane, SKW_PRODUCT_DIRTY, dirty));
  if (skw_job_has_model(run->settings))
    return SKW_OK;
  const skw_pixels view = skw_run_view(run, dirty);
  SKW_TRY(record_plane(run, plane, dirty, skw_pixels_noise(&view).sigma, 0));
  return skw_save_product(run, plane, SKW_PRODUCT_IMAGE, dirty);
}

static skw_status restore_and_record(skw_run *run, const skw_plane *plane, float *image,
                                     const float *model) {
  const skw_pixels residual = skw_run_view(run, image), components = skw_run_view(run, model);
  const double noise = skw_pixels_noise(&residual).sigma;
  const double flux = skw_pixels_sum(&components, skw_context_threads(run->context));
  if (plane->statistics.weight_sum > 0)
    SKW_TRY(skw_restore(run->context, &run->frame.geometry, &plane->beam, model, image));
  return record_plane(run, plane, image, noise, flux);
}

static skw_status finish_cleaned(skw_run *run, const skw_plane *plane, float *residual,
                                 const float *model) {
  SKW_TRY(skw_save_product(run, plane, SKW_PRODUCT_RESIDUAL, residual));
  SKW_TRY(skw_save_product(run, plane, SKW_PRODUCT_MODEL, model));
  SKW_TRY(SKW_TIMED(run->context, "restore", restore_and_record(run, plane, residual, model)));
  return skw_save_product(run, plane, SKW_PRODUCT_IMAGE, residual);
}

static bool is_complete(const skw_run *run, skw_band_mean *mean) {
  mean->plane.beam = run->products->mean_beam;
  return mean->channels == run->settings->selection.channels_out;
}

/* Those of a polarisation's means that have all their channels. */
static skw_status finish_means(skw_run *run, int polarization) {
  skw_band_mean *means = run->products->means[polarization];
  skw_band_mean *psf = &means[SKW_PRODUCT_PSF], *dirty = &means[SKW_PRODUCT_DIRTY];
  skw_band_mean *residual = &means[SKW_PRODUCT_RESIDUAL], *model = &means[SKW_PRODUCT_MODEL];
  if (is_complete(run, psf)) {
    psf->plane.beam = (skw_restoring_beam){0};
    SKW_TRY(finish_psf(run, &psf->plane, psf->pixels));
    run->products->mean_beam = psf->plane.beam;
    skw_band_mean_reset(psf);
  }
  if (is_complete(run, dirty)) {
    SKW_TRY(finish_dirty(run, &dirty->plane, dirty->pixels));
    skw_band_mean_reset(dirty);
  }
  if (is_complete(run, residual)) {
    SKW_TRY(finish_cleaned(run, &residual->plane, residual->pixels, model->pixels));
    skw_band_mean_reset(residual);
    skw_band_mean_reset(model);
  }
  return SKW_OK;
}

skw_status skw_products_psf(skw_run *run, skw_plane *plane, const float *psf) {
  SKW_TRY(finish_psf(run, plane, psf));
  SKW_TRY(add_to_mean(run, plane, SKW_PRODUCT_PSF, psf));
  return finish_means(run, plane->index.polarization);
}

skw_status skw_products_dirty(skw_run *run, const skw_plane *plane, const float *dirty) {
  if (run->settings->no_dirty && skw_job_has_model(run->settings))
    return SKW_OK;
  SKW_TRY(finish_dirty(run, plane, dirty));
  SKW_TRY(add_to_mean(run, plane, SKW_PRODUCT_DIRTY, dirty));
  return finish_means(run, plane->index.polarization);
}

skw_status skw_products_cleaned(skw_run *run, const skw_plane *plane, float *residual,
                                const float *model) {
  SKW_TRY(add_to_mean(run, plane, SKW_PRODUCT_RESIDUAL, residual));
  SKW_TRY(add_to_mean(run, plane, SKW_PRODUCT_MODEL, model));
  SKW_TRY(finish_cleaned(run, plane, residual, model));
  return finish_means(run, plane->index.polarization);
}

skw_status skw_products_gather(skw_run *run) {
  for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++) {
    for (skw_product product = 0; product < SKW_PRODUCTS; product++)
      SKW_TRY(skw_band_mean_gather(run, &run->products->means[p][product]));
    SKW_TRY(finish_means(run, p));
  }
  return SKW_OK;
}
