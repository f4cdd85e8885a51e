#include "imaging/job/group.h"

#include "imaging/job/beam_products.h"
#include "imaging/job/products.h"
#include "imaging/job/report.h"

static skw_status allocate(skw_group *group) {
  group->planes = skw_allocate_zeroed(group->plane_count, sizeof *group->planes);
  group->psfs = skw_allocate_zeroed(group->channels, sizeof(skw_mirror));
  group->residuals = skw_allocate_zeroed(group->set_size, sizeof(skw_mirror));
  group->starts = skw_allocate_zeroed(group->plane_count, sizeof(skw_mirror));
  return group->planes && group->psfs && group->residuals && group->starts ? SKW_OK
                                                                           : SKW_ERROR_MEMORY;
}

static void release(skw_group *group) {
  for (int set = 0; set < SKW_MAX_POLARIZATIONS; set++)
    if (group->deconvolvers[set])
      skw_deconvolver_destroy(group->deconvolvers[set]);
  skw_images_release(group->terms, SKW_MAX_MODEL_TERMS);
  skw_images_release(group->psfs, group->channels);
  skw_images_release(group->residuals, group->set_size);
  skw_images_release(group->starts, group->plane_count);
  skw_release(group->planes);
  skw_release(group->psfs);
  skw_release(group->residuals);
  skw_release(group->starts);
}

void skw_group_progress(const skw_group *group, size_t first, double fraction) {
  const skw_selection *selection = &group->run->settings->selection;
  const size_t channels_before =
      group->range.interval * selection->channels_out + group->range.channels.first;
  const size_t done = channels_before * selection->polarization_count + first;
  const size_t total =
      selection->intervals_out * selection->channels_out * selection->polarization_count;
  skw_progress(group->run->context, SKW_STAGE_WHOLE_JOB,
               (double)done + fraction * (double)group->set_size, (double)total);
}

static skw_status load(skw_group *group) {
  skw_run *run = group->run;
  SKW_TRY(SKW_TIMED(run->context, "read", skw_operator_load(run->op, &group->range)));
  for (size_t i = 0; i < group->plane_count; i++) {
    const size_t channel = group->range.channels.first + i % group->channels,
                 p = i / group->channels;
    skw_plane *plane = &group->planes[i];
    plane->index = (skw_plane_index){(int)group->range.interval, (int)channel, (int)p};
    plane->statistics = *skw_operator_statistics(run->op, channel, p);
    if (p == 0)
      skw_sample_counts_add(&run->record->counts, &plane->statistics.counts);
    if (plane->statistics.weight_sum <= 0)
      skw_log(run->context, SKW_LOG_WARNING, "no usable samples for %s, which will be blank",
              skw_product_label(run, plane->index, SKW_PRODUCT_IMAGE).text);
    if (p == 0)
      SKW_TRY(skw_beam_products_take(run, plane));
  }
  return SKW_OK;
}

static skw_status compute_psf(skw_run *run, const skw_plane *plane, skw_mirror *psf) {
  if (run->settings->reuse_psf)
    return skw_image_load(run, run->settings->reuse_psf, plane, SKW_PRODUCT_PSF, psf);
  SKW_TRY(skw_image_create(run, psf));
  SKW_TRY(skw_operator_psf(run->op, (size_t)plane->index.channel, psf->buffer));
  return skw_mirror_fetch(psf);
}

static skw_status make_psfs(skw_group *group) {
  skw_run *run = group->run;
  for (size_t c = 0; c < group->channels; c++) {
    skw_mirror *psf = skw_job_cleans(run->settings) ? &group->psfs[c] : &group->residuals[0];
    SKW_TRY(SKW_TIMED(run->context, "psf", compute_psf(run, &group->planes[c], psf)));
    SKW_TRY(skw_products_psf(run, &group->planes[c], psf->host));
    for (size_t i = c + group->channels; i < group->plane_count; i += group->channels)
      group->planes[i].beam = group->planes[c].beam;
  }
  return SKW_OK;
}

/* With -continue, the dirty image is what the earlier model leaves. */
static skw_status compute_dirty(skw_group *group, size_t i, skw_mirror *dirty) {
  skw_run *run = group->run;
  const skw_job_settings *settings = run->settings;
  const skw_plane *plane = &group->planes[i];
  const size_t channel = (size_t)plane->index.channel, p = (size_t)plane->index.polarization;
  if (settings->resume)
    SKW_TRY(skw_image_load(run, settings->name, plane, SKW_PRODUCT_MODEL, &group->starts[i]));
  if (settings->reuse_dirty)
    return skw_image_load(run, settings->reuse_dirty, plane, SKW_PRODUCT_DIRTY, dirty);
  SKW_TRY(skw_image_create(run, dirty));
  const skw_plane_model start = {1, {group->starts[i].buffer}};
  SKW_TRY(settings->resume ? skw_operator_residual(run->op, channel, p, &start, dirty->buffer)
                           : skw_operator_dirty(run->op, channel, p, dirty->buffer));
  return skw_mirror_fetch(dirty);
}

static skw_status make_dirty_images(skw_group *group, size_t first) {
  skw_run *run = group->run;
  for (size_t i = 0; i < group->set_size; i++) {
    skw_mirror *dirty = &group->residuals[skw_job_has_model(run->settings) ? i : 0];
    SKW_TRY(SKW_TIMED(run->context, "dirty", compute_dirty(group, first + i, dirty)));
    SKW_TRY(skw_products_dirty(run, &group->planes[first + i], dirty->host));
  }
  return SKW_OK;
}

static skw_status fetch_model(skw_group *group, size_t plane, const float **pixels) {
  skw_plane_model model;
  SKW_TRY(skw_group_model(group, plane, 1, group->terms, &model));
  skw_mirror *image =
      model.terms[0] == group->terms[0].buffer ? &group->terms[0] : &group->starts[plane];
  *pixels = image->host;
  return skw_mirror_fetch(image);
}

static skw_status save_source_list(skw_group *group) {
  skw_run *run = group->run;
  const skw_path path = skw_source_list_path(run, (int)group->range.interval);
  skw_sky sky = {0};
  skw_status status = SKW_OK;
  if (run->settings->resume)
    skw_log(run->context, SKW_LOG_WARNING, "%s lacks the components from before -continue",
            path.text);
  if (group->deconvolvers[0])
    status = skw_deconvolver_sources(group->deconvolvers[0], run->frame.ra, run->frame.dec, &sky);
  if (status == SKW_OK)
    status = skw_sky_write(path.text, &sky);
  skw_record_entry(&run->record->files, path.text);
  if (status == SKW_OK)
    status = skw_save_corrected_sources(run, (int)group->range.interval, &sky);
  skw_sky_release(&sky);
  return status;
}

static skw_status finish_set(skw_group *group, size_t first) {
  skw_run *run = group->run;
  if (first + group->set_size == group->plane_count) {
    skw_operator_unload(run->op);
    skw_images_release(group->psfs, group->channels);
  }
  for (size_t i = 0; i < group->set_size; i++) {
    const float *model = NULL;
    SKW_TRY(SKW_TIMED(run->context, "restore", fetch_model(group, first + i, &model)));
    SKW_TRY(skw_mirror_fetch(&group->residuals[i]));
    SKW_TRY(skw_products_cleaned(run, &group->planes[first + i], group->residuals[i].host, model));
  }
  if (first == 0 && run->settings->source_list)
    SKW_TRY(SKW_TIMED(run->context, "write", save_source_list(group)));
  skw_deconvolver **deconvolver = &group->deconvolvers[group->planes[first].index.polarization];
  if (*deconvolver && !skw_job_updates_model(run->settings)) {
    skw_deconvolver_destroy(*deconvolver);
    *deconvolver = NULL;
  }
  return SKW_OK;
}

static skw_status process(skw_group *group) {
  const skw_job_settings *settings = group->run->settings;
  SKW_TRY(allocate(group));
  SKW_TRY(load(group));
  skw_group_progress(group, 0, 0);
  if (settings->make_psf)
    SKW_TRY(make_psfs(group));
  for (size_t first = 0; first < group->plane_count && !settings->psf_only;
       first += group->set_size) {
    SKW_TRY(make_dirty_images(group, first));
    if (skw_job_cleans(settings))
      SKW_TRY(skw_group_clean(group, first));
    if (skw_job_has_model(settings))
      SKW_TRY(finish_set(group, first));
    skw_group_progress(group, first, 1);
  }
  if (!skw_job_updates_model(settings))
    return SKW_OK;
  skw_images_release(group->residuals, group->set_size);
  skw_images_release(group->terms, SKW_MAX_MODEL_TERMS);
  return SKW_TIMED(group->run->context, "model column", skw_group_write_model_column(group));
}

skw_status skw_run_group(skw_run *run, const skw_plane_group *range) {
  const size_t channels = range->channels.end - range->channels.first;
  skw_group group = {.run = run,
                     .range = *range,
                     .channels = channels,
                     .plane_count = channels * run->settings->selection.polarization_count,
                     .set_size = channels * skw_job_joined_polarizations(run->settings)};
  const skw_status status = process(&group);
  release(&group);
  return status;
}
