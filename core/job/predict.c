/* -predict: from model images to the model column. */
#include <math.h>

#include "job/tasks.h"
#include "products/earlier/band_match.h"
#include "products/earlier/drawn_terms.h"
#include "products/earlier/stack.h"

typedef struct predicting {
  skw_stack *models; /* NULL where the terms of a drawing stand in for them */
  skw_drawn_terms terms;
  skw_operator_settings gridding;
} predicting;

/* Through a beam or gains, it is the sky itself that is predicted. */
static skw_product model_of(const skw_job_setup *setup) {
  if (setup->settings->facets.applies_beam)
    return SKW_PRODUCT_MODEL_FPB;
  return skw_job_has_response(setup->settings) ? SKW_PRODUCT_MODEL_PB : SKW_PRODUCT_MODEL;
}

static skw_status take_frame(skw_job_setup *setup, const char *path, const skw_fits_image *file) {
  if (!file->has_wcs)
    return skw_fail(SKW_ERROR_INPUT, "%s has no sky coordinates (CTYPE1)", path);
  setup->frame = file->frame;
  const skw_job_settings *settings = setup->settings;
  const skw_geometry *found = &setup->frame.geometry;
  const uint32_t width = (uint32_t)settings->size[0], height = (uint32_t)settings->size[1];
  if ((width > 0 && (width != found->width || height != found->height)) ||
      (settings->scale > 0 && fabs(settings->scale / found->pixel_m - 1) > 1e-6))
    skw_log(setup->context, SKW_LOG_WARNING,
            "-size and -scale disagree with %s, whose own are used", path);
  return SKW_OK;
}

static skw_status find_terms(skw_job_setup *setup) {
  const skw_path path = skw_term_path(&setup->names, 0);
  skw_fits_image file;
  skw_status status = skw_fits_read(path.text, false, &file);
  if (status == SKW_OK)
    status = take_frame(setup, path.text, &file);
  skw_fits_image_release(&file);
  return status;
}

/* The planes decide how the band is divided, so at first it is whole. */
static skw_selection whole_band(const skw_job_setup *setup) {
  skw_selection selection = setup->settings->selection;
  selection.channels_out = 1;
  return selection;
}

/* A model that was made about another centre is predicted there, and rephased to each row's. */
static skw_status centre_on_model(skw_job_setup *setup) {
  const skw_observation *observation = setup->observation;
  const double across = sin((setup->frame.ra - observation->ra) / 2),
               up = sin((setup->frame.dec - observation->dec) / 2);
  const double apart =
      2 * asin(sqrt(
              fmin(1, up * up + cos(setup->frame.dec) * cos(observation->dec) * across * across)));
  if (apart < 1e-5 * setup->frame.geometry.pixel_m)
    return SKW_OK;
  const bool outside = apart > 0.5 * setup->frame.geometry.height * setup->frame.geometry.pixel_m;
  skw_log(setup->context, outside ? SKW_LOG_WARNING : SKW_LOG_INFO,
          "the model is centred %s from the phase centre, and is predicted where its WCS puts it",
          skw_angle_label(apart).text);
  skw_selection selection = whole_band(setup);
  selection.has_phase_centre = true;
  selection.ra = setup->frame.ra;
  selection.dec = setup->frame.dec;
  selection.reopened = true;
  return skw_setup_open(setup, &selection, SKW_ACCESS_MODEL);
}

static skw_status find_models(skw_job_setup *setup, void *user) {
  predicting *task = user;
  const skw_selection selection = whole_band(setup);
  SKW_TRY(skw_setup_open(setup, &selection, SKW_ACCESS_MODEL));
  if (!setup->settings->grid_with_beam && !setup->settings->facets.regions &&
      skw_has_only_terms(&setup->names)) {
    SKW_TRY(find_terms(setup));
    return centre_on_model(setup);
  }
  const skw_stack_request request = {setup->names, model_of(setup), setup->settings->cube, false,
                                     setup->settings->time_cube};
  SKW_TRY(skw_stack_open(setup->observation, &request, &task->models));
  SKW_TRY(take_frame(setup, task->models->first_path.text, &task->models->first));
  SKW_TRY(centre_on_model(setup));
  SKW_TRY(skw_split_at_bands(setup->observation, &task->models->bands));
  return skw_stack_match(task->models, setup->observation, &setup->frame);
}

static skw_status prepare(skw_job_setup *setup, void *user) {
  predicting *task = user;
  const skw_geometry *geometry = &setup->frame.geometry;
  skw_expect_images(setup->context, geometry->width, geometry->height);
  skw_setup_announce(setup);
  if (skw_job_has_beam(setup->settings))
    SKW_TRY(skw_setup_beam(setup));
  size_t reserved = 0;
  SKW_TRY(skw_setup_gridding(setup, &task->gridding, &reserved));
  const size_t images =
      skw_prediction_images(&task->gridding) + (task->models ? 0 : SKW_MAX_MODEL_TERMS);
  reserved += images * skw_pixel_count(geometry) * sizeof(float);
  SKW_TRY(skw_operator_fit(setup->observation, reserved, &task->gridding));
  if (!task->models)
    SKW_TRY(skw_drawn_terms_read(setup->observation, &setup->names, &setup->frame, &task->terms));
  return skw_primary(setup->context, &(const skw_processor *){NULL});
}

static skw_status read_model(void *models, skw_context *context, skw_model_index index,
                             float **pixels) {
  const skw_plane plane = {
      .index = {(int)index.interval, (int)index.channel, (int)index.polarization}};
  return skw_stack_read(context, models, &plane, pixels);
}

skw_status skw_task_predict(skw_job_setup *setup, skw_record *record) {
  predicting task = {0};
  skw_status status =
      skw_setup_prepare(setup, &(skw_preparation){find_models, prepare, .user = &task}, record);
  const skw_model_source source = task.models ? (skw_model_source){1, read_model, NULL, task.models}
                                              : skw_drawn_terms_source(&task.terms);
  if (status == SKW_OK && !setup->settings->dry_run)
    status =
        SKW_TIMED(setup->context, "model column",
                  skw_predict_models(setup->context, setup->observation, &task.gridding, &source));
  skw_stack_close(task.models);
  skw_drawn_terms_release(&task.terms);
  return status == SKW_OK ? skw_setup_conclude(setup, record) : status;
}
