#include "job/group.h"

_Static_assert(SKW_MAX_MODEL_TERMS >= 3, "skw_clean_model_terms must fit a skw_plane_model");

skw_status skw_group_allocate(skw_group *group) {
  const skw_job_setup *setup = group->task->setup;
  group->range = group->task->groups[group->place];
  group->pixels = skw_pixel_count(&setup->frame.geometry);
  group->channels = skw_range_size(group->range.channels);
  group->plane_count = group->channels * setup->names.polarization_count;
  group->set_size = group->channels * skw_job_joined_polarizations(setup->settings);
  group->response_size = skw_response_layout_of(&setup->routes).size;
  group->planes = skw_allocate_zeroed(group->plane_count, sizeof *group->planes);
  group->psfs = skw_allocate_zeroed(group->channels, sizeof(skw_mirror));
  group->residuals = skw_allocate_zeroed(group->set_size, sizeof(skw_mirror));
  group->starts = skw_allocate_zeroed(group->plane_count, sizeof(skw_mirror));
  group->responses = skw_allocate(group->channels * group->response_size, sizeof(float));
  if (!group->planes || !group->psfs || !group->residuals || !group->starts || !group->responses)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < group->plane_count; i++) {
    const size_t c = i % group->channels;
    group->planes[i].index =
        (skw_plane_index){(int)group->range.interval, (int)(group->range.channels.first + c),
                          (int)(i / group->channels)};
    group->planes[i].response =
        group->response_size ? group->responses + c * group->response_size : NULL;
  }
  return SKW_OK;
}

void skw_group_release(skw_group *group) {
  skw_deconvolver_destroy(group->deconvolver);
  skw_images_release(group->terms, SKW_MAX_MODEL_TERMS);
  skw_images_release(group->psfs, group->channels);
  skw_images_release(group->residuals, group->set_size);
  skw_images_release(group->starts, group->plane_count);
  skw_release(group->planes);
  skw_release(group->psfs);
  skw_release(group->residuals);
  skw_release(group->starts);
  skw_release(group->responses);
}

skw_status skw_group_model_image(const skw_group *group, skw_mirror *image) {
  SKW_TRY(skw_image_create(group->primary, group->pixels, image));
  if (!group->task->setup->settings->clean.multiscale)
    skw_expect_sparse(image->host);
  return SKW_OK;
}

skw_status skw_group_model(skw_group *group, size_t plane, size_t term_count, skw_mirror *images,
                           skw_plane_model *model) {
  skw_deconvolver *deconvolver = group->deconvolver;
  *model = (skw_plane_model){1, {&group->starts[plane]}};
  if (!deconvolver && group->starts[plane].buffer)
    return SKW_OK;
  model->term_count = deconvolver ? term_count : 1;
  for (size_t term = 0; term < model->term_count; term++) {
    SKW_TRY(skw_group_model_image(group, &images[term]));
    skw_buffer *buffer = images[term].buffer;
    SKW_TRY(deconvolver ? skw_deconvolver_draw(deconvolver, plane % group->set_size, term, buffer)
                        : skw_buffer_zero(group->primary, buffer, images[term].bytes));
    model->terms[term] = &images[term];
  }
  return SKW_OK;
}

/* Among several runners, the collector counts the groups instead. */
void skw_group_progress(const skw_group *group, size_t first, double fraction) {
  const size_t done = group->place * group->plane_count + first;
  if (group->task->shares.runners == 1)
    skw_progress(group->context, SKW_STAGE_WHOLE_JOB,
                 (double)done + fraction * (double)group->set_size,
                 (double)(group->task->group_count * group->plane_count));
}
