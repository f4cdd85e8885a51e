#include "job/group.h"

#include "job/beam_products.h"
#include "job/products.h"
#include "job/report.h"
#include "job/rounds.h"
#include "job/team.h"

static skw_status allocate(skw_group *group) {
  group->planes = skw_allocate_zeroed(group->plane_count, sizeof *group->planes);
  group->psfs = skw_allocate_zeroed(group->channels, sizeof(skw_mirror));
  group->residuals = skw_allocate_zeroed(group->set_size, sizeof(skw_mirror));
  group->starts = skw_allocate_zeroed(group->plane_count, sizeof(skw_mirror));
  const skw_beams *beams = group->run->beams;
  group->response = skw_allocate(beams ? skw_beam_grid_size(&beams->grid) : 0, sizeof(float));
  if (!group->planes || !group->psfs || !group->residuals || !group->starts || !group->response)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < group->plane_count; i++)
    group->planes[i].index = (skw_plane_index){
        (int)group->range.interval, (int)(group->range.channels.first + i % group->channels),
        (int)(i / group->channels)};
  return SKW_OK;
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
  skw_release(group->response);
}

void skw_group_progress(const skw_group *group, size_t first, double fraction) {
  const skw_range position = skw_run_position(group->run, &group->range);
  const size_t done = position.first * group->plane_count + first;
  skw_progress(group->run->context, SKW_STAGE_WHOLE_JOB,
               (double)done + fraction * (double)group->set_size,
               (double)(position.end * group->plane_count));
}

static skw_status describe_channel(skw_group *group, size_t c) {
  skw_run *run = group->run;
  SKW_TRY(skw_team_describe(group, group->range.channels.first + c, group->response));
  skw_sample_counts_add(&run->record->counts, &group->planes[c].statistics.counts);
  for (size_t i = c; i < group->plane_count; i += group->channels)
    if (group->planes[i].statistics.weight_sum <= 0)
      skw_log(run->context, SKW_LOG_WARNING, "no usable samples for %s, which will be blank",
              skw_product_label(run, group->planes[i].index, SKW_PRODUCT_IMAGE).text);
  return skw_beam_products_take(run, &group->planes[c], group->response);
}

static skw_status load_images(skw_group *group, const skw_stack *stack, skw_range planes,
                              skw_mirror *images) {
  for (size_t i = planes.first; i < planes.end; i++)
    SKW_TRY(skw_image_load(group->run, stack, &group->planes[i], &images[i - planes.first]));
  return SKW_OK;
}

static skw_status compute_images(skw_group *group, skw_image_kind kind, skw_range planes,
                                 skw_mirror *images) {
  SKW_TRY(skw_team_image(group, kind, planes.first, skw_range_size(planes), images));
  for (size_t i = 0; i < skw_range_size(planes); i++)
    SKW_TRY(skw_mirror_fetch(&images[i]));
  return SKW_OK;
}

static skw_status compute_psfs(skw_group *group, skw_range planes, skw_mirror *psfs) {
  const skw_stack *earlier = group->run->psfs;
  return earlier ? load_images(group, earlier, planes, psfs)
                 : compute_images(group, SKW_IMAGE_PSF, planes, psfs);
}

/* Images that cleaning will not need are made one at a time, in the same memory. */
static skw_status make_psfs(skw_group *group) {
  skw_run *run = group->run;
  const bool kept = skw_job_cleans(run->settings);
  const size_t batch = kept ? group->channels : 1;
  skw_mirror *psfs = kept ? group->psfs : group->residuals;
  for (size_t c = 0; c < group->channels; c++) {
    if (c % batch == 0)
      SKW_TRY(SKW_TIMED(run->context, "psf", compute_psfs(group, (skw_range){c, c + batch}, psfs)));
    SKW_TRY(skw_products_psf(run, &group->planes[c], psfs[c % batch].host));
    for (size_t i = c + group->channels; i < group->plane_count; i += group->channels)
      group->planes[i].beam = group->planes[c].beam;
  }
  return SKW_OK;
}

/* With -continue, the dirty image is what the earlier model leaves. */
static skw_status compute_dirty(skw_group *group, skw_range planes) {
  const skw_job_settings *settings = group->run->settings;
  if (settings->resume)
    SKW_TRY(load_images(group, group->run->models, planes, group->starts + planes.first));
  if (settings->reuse_dirty)
    return load_images(group, group->run->dirty_images, planes, group->residuals);
  return compute_images(group, settings->resume ? SKW_IMAGE_RESIDUAL : SKW_IMAGE_DIRTY, planes,
                        group->residuals);
}

static skw_status make_dirty_images(skw_group *group, size_t first) {
  skw_run *run = group->run;
  const size_t batch = skw_job_has_model(run->settings) ? group->set_size : 1;
  for (size_t i = 0; i < group->set_size; i++) {
    const skw_range planes = {first + i, first + i + batch};
    if (i % batch == 0)
      SKW_TRY(SKW_TIMED(run->context, "dirty", compute_dirty(group, planes)));
    SKW_TRY(skw_products_dirty(run, &group->planes[first + i], group->residuals[i % batch].host));
  }
  return SKW_OK;
}

static skw_status fetch_model(skw_group *group, size_t plane, const float **pixels) {
  skw_plane_model model;
  SKW_TRY(skw_group_model(group, plane, 1, group->terms, &model));
  const skw_mirror *image = skw_group_term(group, plane, group->terms, &model, 0);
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
  skw_text_add_entry(&run->record->files, path.text);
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
  SKW_TRY(skw_team_load(group));
  if (!skw_division_leads(&group->run->division))
    return skw_team_follow(group);
  for (size_t c = 0; c < group->channels; c++)
    SKW_TRY(describe_channel(group, c));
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
  return skw_team_finish(group);
}

skw_status skw_run_group(skw_run *run, const skw_plane_group *range, void *unused) {
  (void)unused;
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
