/* Cotton-Schwab cycles: the deconvolver's minor iterations, then data less model, in turn. */
#include <math.h>

#include "job/checkpoint.h"
#include "job/mask.h"
#include "job/report.h"
#include "job/team.h"

_Static_assert(SKW_MAX_MODEL_TERMS >= 3, "skw_clean_model_terms must fit a skw_plane_model");

skw_status skw_group_model(skw_group *group, size_t plane, size_t term_count, skw_mirror *images,
                           skw_plane_model *model) {
  skw_deconvolver *deconvolver = group->deconvolvers[plane / group->set_size];
  *model = (skw_plane_model){1, {group->starts[plane].buffer}};
  if (!deconvolver && model->terms[0])
    return SKW_OK;
  model->term_count = deconvolver ? term_count : 1;
  for (size_t term = 0; term < model->term_count; term++) {
    SKW_TRY(skw_image_create(group->run, &images[term]));
    skw_buffer *buffer = images[term].buffer;
    SKW_TRY(deconvolver ? skw_deconvolver_draw(deconvolver, plane % group->set_size, term, buffer)
                        : skw_buffer_zero(group->run->primary, buffer, images[term].bytes));
    model->terms[term] = buffer;
  }
  return SKW_OK;
}

/* Leaves the deconvolver NULL if no plane of the set has samples. */
static skw_status pose_problem(skw_group *group, size_t first, skw_clean_channel *channels,
                               skw_buffer **buffers, uint8_t **allowed) {
  const skw_run *run = group->run;
  double longest = 0;
  for (size_t c = 0; c < group->channels; c++) {
    const skw_plane *plane = &group->planes[first + c];
    const bool has_psf = group->planes[c].statistics.weight_sum > 0;
    channels[c] =
        (skw_clean_channel){skw_plane_band(run, plane->index.channel)->frequency,
                            has_psf ? plane->statistics.weight_sum : 0, group->psfs[c].buffer};
    if (channels[c].weight > 0)
      longest = fmax(longest, plane->statistics.longest_baseline);
  }
  if (longest <= 0)
    return SKW_OK;
  skw_buffer **starts = buffers + group->set_size;
  for (size_t i = 0; i < group->set_size; i++) {
    buffers[i] = group->residuals[i].buffer;
    starts[i] = group->starts[first + i].buffer;
  }
  const skw_range polarizations = {first / group->channels,
                                   (first + group->set_size) / group->channels};
  if (run->mask)
    SKW_TRY(skw_mask_draw(run->mask, group->range.channels, polarizations, allowed));
  const skw_clean_problem problem = {
      .geometry = run->frame.geometry,
      .theoretical_beam = 1 / longest,
      .channel_count = group->channels,
      .polarization_count = skw_job_joined_polarizations(run->settings),
      .channels = channels,
      .residuals = buffers,
      .starts = run->settings->resume ? (const skw_buffer *const *)starts : NULL,
      .mask = *allowed};
  return skw_deconvolver_create(run->primary, &run->settings->clean, &problem,
                                &group->deconvolvers[group->planes[first].index.polarization]);
}

static skw_status create_deconvolver(skw_group *group, size_t first) {
  skw_clean_channel *channels = skw_allocate(group->channels, sizeof *channels);
  skw_buffer **buffers = skw_allocate(2 * group->set_size, sizeof(skw_buffer *));
  uint8_t *allowed = NULL;
  const skw_status status = channels && buffers
                                ? pose_problem(group, first, channels, buffers, &allowed)
                                : SKW_ERROR_MEMORY;
  skw_release(allowed);
  skw_release(channels);
  skw_release(buffers);
  return status;
}

static skw_status update_residuals(skw_group *group, size_t first) {
  return SKW_TIMED(
      group->run->context, "major cycles",
      skw_team_image(group, SKW_IMAGE_RESIDUAL, first, group->set_size, group->residuals));
}

skw_status skw_group_clean(skw_group *group, size_t first) {
  skw_run *run = group->run;
  SKW_TRY(SKW_TIMED(run->context, "minor cycles", create_deconvolver(group, first)));
  skw_deconvolver *deconvolver = group->deconvolvers[group->planes[first].index.polarization];
  if (!deconvolver)
    return SKW_OK;
  skw_cycle_record cycle = {.first = group->planes[first].index};
  skw_checkpoint checkpoint;
  SKW_TRY(skw_checkpoint_open(group, first, deconvolver, &checkpoint, &cycle.report));
  if (cycle.report.wants_major_cycle)
    SKW_TRY(update_residuals(group, first));
  for (;;) {
    const size_t iterations = cycle.report.iterations;
    SKW_TRY(
        SKW_TIMED(run->context, "minor cycles", skw_deconvolver_step(deconvolver, &cycle.report)));
    SKW_TRY(skw_checkpoint_save(&checkpoint));
    SKW_TRY(skw_record_cycle(run->record, &cycle));
    skw_log_cycle(run, &cycle, iterations);
    if (!cycle.report.wants_major_cycle)
      break;
    SKW_TRY(update_residuals(group, first));
    skw_group_progress(group, first, cycle.report.progress);
  }
  for (size_t i = 0; i < group->set_size; i++)
    group->planes[first + i].cleaning = cycle.report;
  return SKW_OK;
}
