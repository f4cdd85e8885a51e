#include "job/major_cycle.h"

#include "job/team.h"

/* Its pointings are too far apart for one run of a drift. */
static bool is_mosaic(const skw_job_setup *setup) {
  return skw_beams_are_gridded(setup->routes.beams) && setup->routes.beams->pointing_set_count > 1;
}

/* Components on neighbouring pixels are wider than the point between them that they stand for. */
void skw_warn_of_large_pixels(const skw_group *group) {
  const skw_job_setup *setup = group->task->setup;
  const double across = group->planes->beam.minor / setup->frame.geometry.pixel_m;
  if (is_mosaic(setup) && group->place == 0 && across > 0 && across < 3.2)
    skw_log(group->context, SKW_LOG_WARNING,
            "the restoring beam is only %.1f pixels wide, so a source between pixels may peak more "
            "than 4 %% below its flux; lower -scale, or measure integrated fluxes",
            across);
}

/* Leaves the deconvolver NULL if no plane of the set has samples. */
static skw_status pose_problem(skw_group *group, size_t first, skw_clean_channel *channels,
                               skw_buffer **buffers, uint8_t **allowed) {
  const skw_job_setup *setup = group->task->setup;
  double longest = 0, widest = 0;
  for (size_t c = 0; c < group->channels; c++) {
    const skw_plane *plane = &group->planes[first + c];
    const bool has_psf = group->planes[c].statistics.weight_sum > 0;
    channels[c] =
        (skw_clean_channel){skw_plane_band(setup->observation, plane->index.channel)->frequency,
                            has_psf ? plane->statistics.weight_sum : 0, group->psfs[c].buffer};
    widest = fmax(widest, plane->beam.major);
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
  const skw_range polarizations = {
      (size_t)group->planes[first].index.polarization,
      (size_t)group->planes[first + group->set_size - 1].index.polarization + 1};
  if (group->task->mask)
    SKW_TRY(skw_mask_draw(group->context, group->task->mask, group->range.channels, polarizations,
                          widest, allowed));
  const skw_clean_problem problem = {
      .geometry = setup->frame.geometry,
      .theoretical_beam = 1 / longest,
      .channel_count = group->channels,
      .polarization_count = skw_job_joined_polarizations(setup->settings),
      .channels = channels,
      .residuals = buffers,
      .starts = setup->settings->resume ? (const skw_buffer *const *)starts : NULL,
      .mask = *allowed,
      .noise = group->task->noise_image.pixels,
      .mosaic = is_mosaic(setup)};
  return skw_deconvolver_create(group->primary, &setup->settings->clean, &problem,
                                &group->deconvolver);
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

/* `error` is about the most that updates have left in a pixel since the last exact residual. */
typedef struct cycles {
  skw_group *group;
  skw_range set;
  double error;
} cycles;

static skw_status renew_residuals(cycles *state, skw_image_kind kind) {
  skw_group *group = state->group;
  state->error = kind == SKW_IMAGE_UPDATE ? state->error : 0;
  return SKW_TIMED(group->context, "major cycles",
                   skw_team_image(group, kind, state->set, group->residuals));
}

/* An update will do while its errors stay under the level that the next step cleans to. */
static skw_status run_major_cycle(cycles *state, const skw_clean_report *report) {
  const skw_group *group = state->group;
  const double next_limit = (1 - group->task->setup->settings->clean.major_gain) * report->limit;
  /* Dirty images from an earlier run may be of other data, and only the leader has them. */
  const bool builds_on_file = group->task->dirty_images && report->major_cycles == 1;
  state->error = hypot(state->error, skw_operator_update_error(group->op) * report->peak);
  const bool rough = report->stop == SKW_CLEAN_RUNNING && !report->convolved && !builds_on_file &&
                     state->error < next_limit;
  if (rough)
    skw_log(group->context, SKW_LOG_VERBOSE, "The residual is only updated, to about %.2g Jy",
            state->error);
  return renew_residuals(state, rough ? SKW_IMAGE_UPDATE : SKW_IMAGE_RESIDUAL);
}

static skw_status run_minor_cycle(const skw_group *group, skw_clean_report *report) {
  return SKW_TIMED(group->context, "minor cycles",
                   skw_deconvolver_step(group->deconvolver, report));
}

/* A clean that ends on a rough residual gets an exact one, and measures that. */
static skw_status step(cycles *state, skw_clean_report *report) {
  SKW_TRY(run_minor_cycle(state->group, report));
  if (report->wants_major_cycle || state->error == 0)
    return SKW_OK;
  SKW_TRY(renew_residuals(state, SKW_IMAGE_RESIDUAL));
  return run_minor_cycle(state->group, report);
}

static skw_status report_cycle(const skw_group *group, const skw_plane *first,
                               size_t iterations_before) {
  const skw_names *names = &group->task->setup->names;
  const bool alone =
      names->intervals * names->channels * names->polarization_count == group->set_size;
  skw_log_cycle(group->context,
                alone ? "Clean" : skw_product_label(names, first->index, SKW_PRODUCT_IMAGE).text,
                &first->cleaning, iterations_before);
  return group->outlet->deliver(group->outlet->user,
                                &(skw_delivery){SKW_DELIVER_CYCLE, .plane = *first});
}

skw_status skw_clean_begin(skw_group *group, size_t first) {
  return SKW_TIMED(group->context, "minor cycles", create_deconvolver(group, first));
}

skw_status skw_clean_on(skw_group *group, size_t first, const skw_clean_watch *watch) {
  skw_plane *plane = &group->planes[first];
  skw_clean_report *report = &plane->cleaning;
  cycles state = {group, {first, first + group->set_size}, 0};
  if (report->wants_major_cycle)
    SKW_TRY(renew_residuals(&state, SKW_IMAGE_RESIDUAL));
  for (;;) {
    const size_t iterations = report->iterations;
    SKW_TRY(step(&state, report));
    SKW_TRY(watch->save(watch->user));
    SKW_TRY(report_cycle(group, plane, iterations));
    if (!report->wants_major_cycle)
      break;
    SKW_TRY(run_major_cycle(&state, report));
    skw_group_progress(group, first, watch->done + watch->share * report->progress);
  }
  for (size_t i = 1; i < group->set_size; i++)
    plane[i].cleaning = *report;
  return SKW_OK;
}

static skw_status save_checkpoint(void *checkpoint) {
  return skw_checkpoint_save(checkpoint);
}

skw_status skw_clean_set(skw_group *group, size_t first) {
  SKW_TRY(skw_clean_begin(group, first));
  if (!group->deconvolver)
    return SKW_OK;
  if (first == 0)
    skw_warn_of_large_pixels(group);
  skw_plane *plane = &group->planes[first];
  skw_checkpoint checkpoint = {&group->task->checkpoints, group->context,
                               .deconvolver = group->deconvolver};
  SKW_TRY(skw_checkpoint_open(&checkpoint, plane->index, group->residuals, group->set_size,
                              &plane->cleaning));
  return skw_clean_on(group, first, &(skw_clean_watch){save_checkpoint, &checkpoint, 0, 1});
}
