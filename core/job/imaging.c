/* The imaging task: check everything that can be checked, then run the pipeline. */
#include "job/imaging.h"

#include <string.h>
#include <unistd.h>

#include "job/box_psfs.h"
#include "job/selfcal.h"
#include "job/tasks.h"
#include "products/cubes.h"
#include "products/earlier/stored_beam.h"
#include "products/files.h"
#include "products/horizon_mask.h"
#include "products/photometry/photometry.h"

static skw_status open_inputs(skw_job_setup *setup, void *unused) {
  (void)unused;
  const unsigned model = skw_job_updates_model(setup->settings) ? SKW_ACCESS_MODEL : 0;
  return skw_setup_open(setup, &setup->settings->selection, SKW_ACCESS_IMAGE | model);
}

static skw_status open_stack(const skw_imaging *task, const char *prefix, skw_product product,
                             skw_stack **stack) {
  if (!prefix)
    return SKW_OK;
  const skw_job_setup *setup = task->setup;
  skw_stack_request request = {setup->names, product, setup->settings->cube,
                               task->checkpoints.resumes, setup->settings->time_cube};
  request.names.prefix = prefix;
  SKW_TRY(skw_stack_open(setup->observation, &request, stack));
  return skw_stack_match(*stack, setup->observation, &setup->frame);
}

static skw_status read_noise_image(const skw_job_setup *setup, skw_fits_image *image) {
  const char *path = setup->settings->noise_image;
  SKW_TRY(skw_fits_read(path, true, image));
  SKW_TRY(skw_fits_check_frame(path, image, &setup->frame, 1));
  bool usable = false;
  for (size_t i = 0; i < skw_pixel_count(&setup->frame.geometry); i++) {
    if (image->pixels[i] < 0)
      return skw_fail(SKW_ERROR_INPUT, "%s has negative pixels, so it is not a map of the noise",
                      path);
    usable |= image->pixels[i] > 0 && isfinite(image->pixels[i]);
  }
  return usable ? SKW_OK
                : skw_fail(SKW_ERROR_INPUT, "%s has no pixel with a noise above zero", path);
}

static skw_status open_earlier_files(skw_imaging *task) {
  const skw_job_setup *setup = task->setup;
  const skw_job_settings *settings = setup->settings;
  const skw_mask_request mask = {
      settings->casa_mask ? settings->casa_mask : settings->fits_mask, settings->mask_sources,
      settings->mask_radius, skw_clean_masks_itself(&settings->clean), settings->casa_mask != NULL};
  if ((mask.image || mask.catalogue) && skw_job_cleans(settings))
    SKW_TRY(skw_mask_open(setup->observation, &mask, &setup->frame, &task->mask));
  if (settings->noise_image && skw_job_cleans(settings))
    SKW_TRY(read_noise_image(setup, &task->noise_image));
  SKW_TRY(skw_checkpoints_check(setup, task->mask, &task->noise_image, &task->checkpoints));
  task->checkpoints.resumes |= skw_calibrates_in_place(setup) && skw_selfcal_resumes(setup);
  SKW_TRY(
      open_stack(task, settings->resume ? settings->name : NULL, SKW_PRODUCT_MODEL, &task->models));
  SKW_TRY(open_stack(task, settings->reuse_psf, SKW_PRODUCT_PSF, &task->psfs));
  return open_stack(task, settings->reuse_dirty, SKW_PRODUCT_DIRTY, &task->dirty_images);
}

static bool stored_beams_fit(const skw_imaging *task) {
  const skw_job_setup *setup = task->setup;
  const skw_path first =
      skw_product_path(&setup->names, (skw_plane_index){0}, SKW_PRODUCT_BEAM_0, ".fits");
  const skw_status status =
      setup->settings->grid_with_beam
          ? skw_fail(SKW_ERROR_INPUT, "-grid-with-beam needs the beam of each pointing")
      : setup->settings->facets.regions
          ? skw_fail(SKW_ERROR_INPUT, "the facets need the beam itself")
          : skw_stored_beams_check(&task->products, setup->settings->beam_model != NULL);
  if (status == SKW_OK)
    skw_log(setup->context, SKW_LOG_INFO, "Primary beam: reusing %s", first.text);
  else
    skw_log(setup->context, access(first.text, F_OK) == 0 ? SKW_LOG_WARNING : SKW_LOG_INFO,
            "no stored primary beam is reused: %s", skw_last_error());
  return status == SKW_OK;
}

static skw_status choose_response(skw_job_setup *setup, skw_imaging *task) {
  skw_response_settings *response = &task->products.response;
  response->reused = skw_job_has_beam(setup->settings) && setup->settings->reuse_primary_beam &&
                     stored_beams_fit(task);
  return skw_job_has_beam(setup->settings) && !response->reused ? skw_setup_beam(setup) : SKW_OK;
}

static skw_status list_groups(skw_imaging *task) {
  const skw_division *own = &task->setup->division;
  const size_t size = skw_job_joined_channels(task->setup->settings);
  const size_t across = task->groups_an_interval = skw_range_size(own->team_channels) / size;
  task->group_count = skw_range_size(own->intervals) * across;
  task->groups = skw_allocate(task->group_count, sizeof *task->groups);
  task->own_parts = skw_allocate(task->group_count, sizeof *task->own_parts);
  if (!task->groups || !task->own_parts)
    return SKW_ERROR_MEMORY;
  for (size_t g = 0; g < task->group_count; g++) {
    const size_t first = own->team_channels.first + g % across * size;
    task->own_parts[g] = task->groups[g] =
        (skw_plane_group){own->intervals.first + g / across, {first, first + size}};
    if (own->within_team == SKW_SPLIT_CHANNELS)
      task->own_parts[g].channels = own->channels;
  }
  return SKW_OK;
}

static skw_status prepare(skw_job_setup *setup, void *user) {
  skw_imaging *task = user;
  const skw_job_settings *settings = setup->settings;
  task->products = skw_settle_products(setup);
  SKW_TRY(skw_text_status(&task->products.cards));
  if (skw_division_leads(&setup->division) && !settings->selfcal.only_solves)
    SKW_TRY(skw_check_outputs(setup->context, &task->products));
  SKW_TRY(skw_setup_frame(setup));
  task->products.frame = setup->frame;
  SKW_TRY(skw_box_psfs_check(setup));
  skw_expect_images(setup->context, setup->frame.geometry.width, setup->frame.geometry.height);
  if (!settings->selfcal.only_solves)
    skw_setup_announce(setup);
  SKW_TRY(choose_response(setup, task));
  skw_cubes_check_axes(setup->context, &task->products);
  if (settings->photometry)
    SKW_TRY(skw_photometry_open(setup->context, &task->products, settings->photometry,
                                &task->photometry));
  task->products.photometry = task->photometry;
  SKW_TRY(open_earlier_files(task));
  SKW_TRY(skw_setup_gridding(setup, &task->gridding, &task->shares.effect_bytes));
  task->shares.effect_bytes += skw_photometry_bytes(task->photometry);
  /* The map, and the emphasis that is made of it. */
  task->shares.effect_bytes +=
      task->noise_image.pixels ? 2 * sizeof(float) * skw_pixel_count(&setup->frame.geometry) : 0;
  if (setup->routes.beams) {
    task->products.response.grid = &setup->routes.beams->grid;
    task->products.response.name = skw_observed_beam_name(&setup->beam);
  }
  if (setup->routes.facets && skw_job_has_response(settings)) {
    task->products.response.facets = &setup->routes.facets->map;
    task->products.response.name =
        setup->routes.beams ? task->products.response.name : "facet solutions";
  }
  task->products.response.layout = skw_response_layout_of(&setup->routes);
  task->gridding.images_boxes = skw_job_psf_boxes(settings) > 0;
  task->gridding.weighting.counts_empty_cells = task->checkpoints.counts_empty_cells;
  if (settings->resume || (skw_job_cleans(settings) && settings->clean.major_gain < 1))
    task->gridding.model_terms = skw_job_model_terms(settings);
  SKW_TRY(skw_selfcal_prepare(setup, task));
  task->spill_path = skw_product_path(&setup->names, (skw_plane_index){0}, SKW_PRODUCT_MODEL, "");
  SKW_TRY(list_groups(task));
  return skw_share_out(task);
}

/* The job may replace an earlier file that another of its planes needs, or a resumed job would. */
static skw_status preserve(const skw_imaging *task, skw_stack *stack) {
  const skw_job_setup *setup = task->setup;
  if (!stack || strcmp(stack->names.prefix, setup->names.prefix) != 0 ||
      !(skw_stack_is_shuffled(stack) || (stack == task->models && task->checkpoints.kept)))
    return SKW_OK;
  return skw_ranks_agree(setup->ranks, skw_stack_preserve(stack, skw_rank(setup->ranks) == 0));
}

static skw_status run(skw_job_setup *setup, skw_imaging *task, skw_record *record) {
  const skw_job_settings *settings = setup->settings;
  const skw_preparation steps = {open_inputs, prepare, task, settings->join_channels,
                                 settings->join_channels && skw_job_cleans(settings)};
  SKW_TRY(skw_setup_prepare(setup, &steps, record));
  if (settings->selfcal.only_solves)
    return settings->dry_run ? SKW_OK : skw_run_pipeline(task, record);
  SKW_TRY(skw_selfcal_before(task));
  if (settings->dry_run)
    return skw_setup_conclude(setup, record);
  if (settings->clean.horizon_mask && skw_job_cleans(settings) && !task->products.no_fits)
    SKW_TRY(
        skw_ranks_agree(setup->ranks, skw_rank(setup->ranks) == 0
                                          ? skw_write_horizon_mask(setup->context, &task->products,
                                                                   &settings->clean)
                                          : SKW_OK));
  SKW_TRY(preserve(task, task->models));
  SKW_TRY(preserve(task, task->psfs));
  SKW_TRY(preserve(task, task->dirty_images));
  SKW_TRY(skw_run_pipeline(task, record));
  SKW_TRY(skw_selfcal_after(task));
  SKW_TRY(skw_photometry_finish(setup->context, task->photometry, record));
  SKW_TRY(skw_setup_conclude(setup, record));
  if (skw_rank(setup->ranks) == 0)
    skw_checkpoints_remove(&task->checkpoints);
  skw_selfcal_checkpoint_remove(setup);
  return SKW_OK;
}

skw_status skw_task_image(skw_job_setup *setup, skw_record *record) {
  skw_imaging task = {.setup = setup, .record = record};
  const skw_status status = run(setup, &task, record);
  const bool discards = (status == SKW_OK || !task.checkpoints.kept) && !setup->settings->dry_run &&
                        skw_rank(setup->ranks) == 0;
  skw_stack *const stacks[] = {task.models, task.psfs, task.dirty_images};
  for (size_t i = 0; i < sizeof stacks / sizeof(skw_stack *); i++) {
    if (stacks[i] && discards)
      skw_stack_discard_preserved(stacks[i]);
    skw_stack_close(stacks[i]);
  }
  skw_mask_close(task.mask);
  skw_fits_image_release(&task.noise_image);
  skw_selfcal_destroy(task.selfcal);
  skw_photometry_close(task.photometry);
  skw_text_release(&task.products.cards);
  skw_release(task.groups);
  skw_release(task.own_parts);
  return status;
}
