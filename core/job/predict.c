/* -predict: from model images to the model column. */
#include <math.h>

#include "job/band_match.h"
#include "job/beam_products.h"
#include "job/drawn_terms.h"
#include "job/images.h"
#include "job/report.h"
#include "job/rounds.h"

/* Through the beam, it is the sky itself that is predicted. */
static skw_product model_of(const skw_run *run) {
  return run->settings->grid_with_beam ? SKW_PRODUCT_MODEL_PB : SKW_PRODUCT_MODEL;
}

static skw_status take_frame(skw_run *run, const char *path, const skw_fits_image *file) {
  if (!file->has_wcs)
    return skw_fail(SKW_ERROR_INPUT, "%s has no sky coordinates (CTYPE1)", path);
  run->frame = file->frame;
  const skw_job_settings *settings = run->settings;
  const skw_geometry *found = &run->frame.geometry;
  const uint32_t width = (uint32_t)settings->size[0], height = (uint32_t)settings->size[1];
  if ((width > 0 && (width != found->width || height != found->height)) ||
      (settings->scale > 0 && fabs(settings->scale / found->pixel_m - 1) > 1e-6))
    skw_log(run->context, SKW_LOG_WARNING, "-size and -scale disagree with %s, whose own are used",
            path);
  return SKW_OK;
}

static skw_status find_terms(skw_run *run) {
  const skw_path path = skw_term_path(run->settings->name, 0);
  skw_fits_image file;
  skw_status status = skw_fits_read(path.text, false, &file);
  if (status == SKW_OK)
    status = take_frame(run, path.text, &file);
  skw_fits_image_release(&file);
  return status;
}

/* The planes decide how the band is divided, so at first it is whole. */
static skw_selection whole_band(const skw_run *run) {
  skw_selection selection = run->settings->selection;
  selection.channels_out = 1;
  return selection;
}

/* A model that was made about another centre is predicted there, and rephased to each row's. */
static skw_status centre_on_model(skw_run *run) {
  const skw_observation *observation = run->observation;
  const double across = sin((run->frame.ra - observation->ra) / 2),
               up = sin((run->frame.dec - observation->dec) / 2);
  const double apart =
      2 *
      asin(sqrt(fmin(1, up * up + cos(run->frame.dec) * cos(observation->dec) * across * across)));
  if (apart < 1e-5 * run->frame.geometry.pixel_m)
    return SKW_OK;
  const bool outside = apart > 0.5 * run->frame.geometry.height * run->frame.geometry.pixel_m;
  skw_log(run->context, outside ? SKW_LOG_WARNING : SKW_LOG_INFO,
          "the model is centred %s from the phase centre, and is predicted where its WCS puts it",
          skw_angle_label(apart).text);
  skw_selection selection = whole_band(run);
  selection.has_phase_centre = true;
  selection.ra = run->frame.ra;
  selection.dec = run->frame.dec;
  selection.reopened = true;
  skw_observation_close(run->observation);
  run->observation = NULL;
  return skw_run_open(run, &selection, SKW_ACCESS_MODEL);
}

static skw_status find_models(skw_run *run) {
  const skw_selection selection = whole_band(run);
  SKW_TRY(skw_run_open(run, &selection, SKW_ACCESS_MODEL));
  if (skw_run_has_only_terms(run)) {
    SKW_TRY(find_terms(run));
    return centre_on_model(run);
  }
  SKW_TRY(skw_stack_open(run, run->settings->name, model_of(run), false, &run->models));
  SKW_TRY(take_frame(run, run->models->first_path.text, &run->models->first));
  SKW_TRY(centre_on_model(run));
  SKW_TRY(skw_split_at_bands(run->observation, &run->models->bands));
  return skw_stack_match(run, run->models);
}

static skw_status prepare(skw_run *run, void *unused) {
  (void)unused;
  const skw_job_settings *settings = run->settings;
  const bool drawn = !run->models;
  skw_observation_divide(run->observation, &run->division);
  skw_expect_images(run->context, run->frame.geometry.width, run->frame.geometry.height);
  skw_log_opening(run);
  SKW_TRY(skw_run_prepare_beams(run));
  const size_t images = drawn ? SKW_MAX_MODEL_TERMS
                              : settings->selection.polarization_count + settings->grid_with_beam;
  skw_operator_settings wanted = {.geometry = run->frame.geometry,
                                  .tolerance = settings->tolerance,
                                  .weighting = settings->weighting,
                                  .beams = run->beams,
                                  .reserved_memory = images * skw_run_pixels(run) * sizeof(float)};
  SKW_TRY(skw_run_choose_gridding(run, &wanted));
  SKW_TRY(skw_operator_create(run->context, run->observation, &wanted, &run->op));
  return skw_primary(run->context, &run->primary);
}

static skw_status predict_channel(skw_run *run, const skw_plane_group *group, void *user) {
  skw_mirror *images = user;
  const skw_range position = skw_run_position(run, group);
  skw_progress(run->context, SKW_STAGE_WHOLE_JOB, (double)position.first, (double)position.end);
  skw_plane_model models[SKW_MAX_POLARIZATIONS];
  for (size_t p = 0; p < run->settings->selection.polarization_count; p++) {
    const skw_plane plane = {.index = {(int)group->interval, (int)group->channels.first, (int)p}};
    SKW_TRY(SKW_TIMED(run->context, "read", skw_image_load(run, run->models, &plane, &images[p])));
    models[p] = (skw_plane_model){1, {images[p].buffer}};
  }
  return SKW_TIMED(run->context, "model column", skw_operator_predict(run->op, group, models));
}

skw_status skw_run_predict(skw_run *run) {
  SKW_TRY(skw_ranks_agree(run->ranks, SKW_TIMED(run->context, "open", find_models(run))));
  const skw_selection *selection = &run->observation->selection;
  const skw_workload work = {.intervals = selection->intervals_out,
                             .channels = selection->channels_out};
  SKW_TRY(skw_run_prepare(run, &work, prepare, NULL));
  if (!run->models)
    return skw_run_predict_terms(run);
  skw_mirror images[SKW_MAX_POLARIZATIONS] = {0};
  const skw_status status = skw_run_rounds(run, &(skw_rounds){1, true, predict_channel, images});
  skw_images_release(images, SKW_MAX_POLARIZATIONS);
  return status;
}
