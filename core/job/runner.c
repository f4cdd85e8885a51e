#include "job/runner.h"

#include "job/major_cycle.h"
#include "job/team.h"
#include "products/finish.h"
#include "vis/stokes.h"

static skw_status describe_channel(skw_group *group, size_t c) {
  SKW_TRY(skw_team_describe(group, c));
  for (size_t i = c; i < group->plane_count; i += group->channels)
    if (group->planes[i].statistics.weight_sum <= 0)
      skw_log(
          group->context, SKW_LOG_WARNING, "no usable samples for %s, which will be blank",
          skw_product_label(&group->task->setup->names, group->planes[i].index, SKW_PRODUCT_IMAGE)
              .text);
  return skw_finish_channel(group->outlet, &group->planes[c]);
}

static skw_status load_images(skw_group *group, const skw_stack *stack, skw_range planes,
                              skw_mirror *images) {
  for (size_t i = planes.first; i < planes.end; i++, images++) {
    float *pixels = NULL;
    skw_images_release(images, 1);
    SKW_TRY(skw_stack_read(group->context, stack, &group->planes[i], &pixels));
    SKW_TRY(skw_image_adopt(group->primary, group->pixels, pixels, images));
  }
  return SKW_OK;
}

/* Whatever the samples, it is 1. So a device that has stopped computing shows here. */
static skw_status check_psf(const skw_group *group, const skw_plane *plane, const float *psf) {
  const skw_geometry *geometry = &group->task->setup->frame.geometry;
  const double centre = psf[(size_t)(geometry->height / 2) * geometry->width + geometry->width / 2];
  if (plane->statistics.weight_sum <= 0 || fabs(centre - 1) < 0.05)
    return SKW_OK;
  return skw_fail(SKW_ERROR_DEVICE,
                  "the PSF's centre is %g, and must be 1: %s computes wrongly; run `skyweft check`",
                  centre, skw_device_summary(group->task->setup->context));
}

static skw_status make_images(skw_group *group, skw_image_kind kind, skw_range planes,
                              skw_mirror *images) {
  const skw_imaging *task = group->task;
  const skw_stack *earlier = kind == SKW_IMAGE_PSF ? task->psfs : task->dirty_images;
  if (kind == SKW_IMAGE_DIRTY && task->models) {
    if (!group->starts[planes.first].buffer)
      SKW_TRY(load_images(group, task->models, planes, group->starts + planes.first));
    kind = SKW_IMAGE_RESIDUAL;
  }
  if (earlier)
    return load_images(group, earlier, planes, images);
  SKW_TRY(skw_team_image(group, kind, planes, images));
  for (size_t i = 0; i < skw_range_size(planes); i++) {
    SKW_TRY(skw_mirror_fetch(&images[i]));
    if (kind == SKW_IMAGE_PSF)
      SKW_TRY(check_psf(group, &group->planes[planes.first + i], images[i].host));
  }
  return SKW_OK;
}

skw_status skw_group_images(skw_group *group, skw_image_kind kind, skw_range planes,
                            skw_mirror *images) {
  return SKW_TIMED(group->context, kind == SKW_IMAGE_PSF ? "psf" : "dirty",
                   make_images(group, kind, planes, images));
}

/* Images that cleaning will not need are made one at a time, in the first of `images`. */
static skw_status make_and_finish(skw_group *group, skw_image_kind kind, skw_range planes,
                                  bool kept, skw_mirror *images) {
  const size_t batch = kept ? skw_range_size(planes) : 1, together = kept ? group->channels : 1;
  for (size_t i = planes.first; i < planes.end; i += together) {
    const size_t slot = (i - planes.first) % batch;
    if (slot == 0)
      SKW_TRY(skw_group_images(group, kind, (skw_range){i, i + batch}, images));
    SKW_TRY((kind == SKW_IMAGE_PSF ? skw_finish_psfs : skw_finish_dirty)(
        group->outlet, together, &group->planes[i], &images[slot]));
  }
  return SKW_OK;
}

static skw_status make_psfs(skw_group *group) {
  const bool kept = skw_job_cleans(group->task->setup->settings);
  SKW_TRY(make_and_finish(group, SKW_IMAGE_PSF, (skw_range){0, group->channels}, kept,
                          kept ? group->psfs : group->residuals));
  for (size_t i = group->channels; i < group->plane_count; i++) {
    group->planes[i].beam = group->planes[i - group->channels].beam;
    group->planes[i].lobe = group->planes[i - group->channels].lobe;
  }
  return SKW_OK;
}

/* WSClean saves the dirty image of XY before it adds YX's, and then cleans their mean. */
static skw_image_kind saved_kind(const skw_group *group, skw_range set) {
  const skw_imaging *task = group->task;
  for (size_t i = set.first; i < set.end && !task->dirty_images && !task->models;
       i += group->channels)
    if (skw_is_cross_hand(task->setup->names.polarizations[i / group->channels]))
      return SKW_IMAGE_SAVED_DIRTY;
  return SKW_IMAGE_DIRTY;
}

static skw_status make_dirty_images(skw_group *group, skw_range set) {
  const bool kept = skw_job_has_model(group->task->setup->settings);
  const skw_image_kind saved = saved_kind(group, set);
  if (!kept || saved == SKW_IMAGE_DIRTY)
    return make_and_finish(group, saved, set, kept, group->residuals);
  if (group->task->products.written[SKW_PRODUCT_DIRTY])
    SKW_TRY(make_and_finish(group, saved, set, false, group->residuals));
  return skw_group_images(group, SKW_IMAGE_DIRTY, set, group->residuals);
}

static skw_status fetch_model(skw_group *group, size_t plane, const float **pixels) {
  skw_plane_model model;
  SKW_TRY(skw_group_model(group, plane, 1, group->terms, &model));
  *pixels = model.terms[0]->host;
  return skw_mirror_fetch(model.terms[0]);
}

static skw_status save_source_list(skw_group *group) {
  const skw_job_setup *setup = group->task->setup;
  skw_sky sky = {0};
  skw_status status = SKW_OK;
  if (setup->settings->resume)
    skw_log(group->context, SKW_LOG_WARNING, "%s lacks the components from before -continue",
            skw_source_list_path(&setup->names, (int)group->range.interval, false).text);
  if (group->deconvolver)
    status = skw_deconvolver_sources(group->deconvolver, setup->frame.ra, setup->frame.dec, &sky);
  if (status == SKW_OK)
    status = skw_finish_sources(group->outlet, group->planes, &sky);
  skw_sky_release(&sky);
  return status;
}

static skw_status finish_polarization(skw_group *group, size_t first, const skw_mirror *residuals) {
  skw_plane *planes = &group->planes[first];
  for (size_t c = 0; c < group->channels; c++)
    SKW_TRY(skw_mirror_fetch(&residuals[c]));
  SKW_TRY(skw_finish_residuals(group->outlet, group->channels, planes, residuals));
  for (size_t c = 0; c < group->channels; c++) {
    const float *model = NULL;
    SKW_TRY(SKW_TIMED(group->context, "restore", fetch_model(group, first + c, &model)));
    SKW_TRY(skw_finish_model(group->outlet, &planes[c], residuals[c].host, model));
  }
  return skw_finish_restored(group->outlet, group->channels, planes, residuals);
}

static skw_status finish_set(skw_group *group, skw_range set) {
  if (set.end == group->plane_count) {
    skw_operator_unload(group->op);
    skw_images_release(group->psfs, group->channels);
  }
  for (size_t i = set.first; i < set.end; i += group->channels)
    SKW_TRY(finish_polarization(group, i, &group->residuals[i - set.first]));
  if (set.first == 0 && group->task->products.source_list)
    SKW_TRY(SKW_TIMED(group->context, "write", save_source_list(group)));
  if (group->pending)
    SKW_TRY(SKW_TIMED(group->context, "model column", skw_team_keep_models(group, set)));
  skw_deconvolver_destroy(group->deconvolver);
  group->deconvolver = NULL;
  return SKW_OK;
}

/* The residuals are taken, so they go one at a time through an image of the model's. */
static skw_status deliver_dirty_images(skw_group *group) {
  skw_deconvolver *deconvolver = group->deconvolver;
  group->deconvolver = NULL;
  const skw_status status =
      make_and_finish(group, SKW_IMAGE_DIRTY, (skw_range){0, group->set_size}, false, group->terms);
  group->deconvolver = deconvolver;
  return status;
}

skw_status skw_deliver_cleaned(skw_group *group) {
  for (size_t c = 0; c < group->channels; c++)
    SKW_TRY(describe_channel(group, c));
  SKW_TRY(skw_finish_psfs(group->outlet, group->channels, group->planes, group->psfs));
  SKW_TRY(skw_team_write_box_psfs(group));
  skw_warn_of_large_pixels(group);
  if (group->task->products.written[SKW_PRODUCT_DIRTY])
    SKW_TRY(deliver_dirty_images(group));
  SKW_TRY(finish_set(group, (skw_range){0, group->set_size}));
  skw_group_progress(group, 0, 1);
  return SKW_OK;
}

skw_status skw_run_group(skw_group *group) {
  const skw_job_settings *settings = group->task->setup->settings;
  if (!skw_division_leads(&group->task->setup->division))
    return skw_team_follow(group);
  for (size_t c = 0; c < group->channels; c++)
    SKW_TRY(describe_channel(group, c));
  skw_group_progress(group, 0, 0);
  if (settings->make_psf)
    SKW_TRY(make_psfs(group));
  SKW_TRY(skw_team_write_box_psfs(group));
  for (size_t first = 0; first < group->plane_count && !settings->psf_only;
       first += group->set_size) {
    const skw_range set = {first, first + group->set_size};
    SKW_TRY(make_dirty_images(group, set));
    if (skw_job_cleans(settings))
      SKW_TRY(skw_clean_set(group, first));
    if (skw_job_has_model(settings))
      SKW_TRY(finish_set(group, set));
    skw_group_progress(group, first, 1);
  }
  return skw_team_dismiss(group);
}
