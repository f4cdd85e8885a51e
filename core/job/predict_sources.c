/* -predict-sources: from a source list to the model column. */
#include "devices/processor.h"
#include "job/source_choice.h"
#include "job/tasks.h"
#include "operator/catalogue/catalogue.h"
#include "vis/input.h"

static bool is_before_a_field(const skw_job_setup *setup, const skw_source *source) {
  for (size_t i = 0; i < setup->observation->input_count; i++) {
    const skw_input *input = &setup->observation->inputs[i];
    const skw_set_info *info = input->reader->info;
    for (size_t f = 0; f < info->field_count; f++)
      if (input->fields[f] && skw_source_component(source, info->fields[f].ra, info->fields[f].dec,
                                                   &(skw_component){0}))
        return true;
  }
  return false;
}

/* Stokes I, and whichever of the others some source has. */
static skw_selection selection_for(const skw_job_settings *settings, const skw_sky *sky) {
  skw_selection selection = settings->selection;
  selection.all_fields |= selection.field_count == 0;
  selection.own_frames = selection.spare_polarizations = true;
  selection.channels_out = selection.intervals_out = 1;
  selection.polarization_count = 0;
  for (int stokes = 0; stokes < 4; stokes++)
    if (stokes == 0 || skw_sky_has_stokes(sky, stokes))
      selection.polarizations[selection.polarization_count++] = SKW_CORR_I + stokes;
  return selection;
}

/* Other formats number their rows, and turn their phases, in ways of their own. */
static skw_status check_sets(const skw_job_setup *setup) {
  for (size_t i = 0; i < setup->observation->input_count; i++) {
    const skw_reader *reader = setup->observation->inputs[i].reader;
    if (!skw_reader_has_model_columns(reader))
      return skw_fail(SKW_ERROR_INPUT, "%s: a model is predicted only for a MeasurementSet",
                      reader->path);
  }
  return SKW_OK;
}

typedef struct listing {
  skw_sky sky;
  skw_record *record;
} listing;

static skw_status open_files(skw_job_setup *setup, void *user) {
  skw_sky *sky = &((listing *)user)->sky;
  const skw_job_settings *settings = setup->settings;
  SKW_TRY(skw_sky_load(setup->context, settings->sources.predicted, sky));
  const skw_selection selection = selection_for(settings, sky);
  SKW_TRY(skw_setup_open(setup, &selection, setup->options->model ? 0 : SKW_ACCESS_MODEL));
  return check_sets(setup);
}

static skw_status prepare(skw_job_setup *setup, void *user) {
  listing *list = user;
  const skw_job_settings *settings = setup->settings;
  skw_setup_announce(setup);
  const skw_source_choice choice = {settings->sources.predicted, setup->observation->band.frequency,
                                    setup->observation->band.bandwidth, is_before_a_field,
                                    "skipped, 90 degrees or more from every field"};
  SKW_TRY(skw_choose_sources(setup, &choice, &list->sky, list->record));
  if (settings->grid_with_beam)
    SKW_TRY(skw_setup_beam(setup));
  return skw_primary(setup->context, &(const skw_processor *){NULL});
}

static void log_method(const skw_job_setup *setup, const skw_catalogue_tally *tally) {
  if (tally->gridded_terms == 0)
    skw_log(setup->context, SKW_LOG_INFO, "Predicted by the direct sum");
  else
    skw_log(setup->context, SKW_LOG_INFO,
            "Predicted by gridding for %.1f %% of the sources, and by the direct sum for the rest",
            100 * tally->gridded_terms / tally->terms);
  if (tally->nodes < tally->samples)
    skw_log(setup->context, SKW_LOG_VERBOSE, "Compression along frequency left 1 sample in %.1f",
            tally->samples / tally->nodes);
}

static skw_status predict(const skw_job_setup *setup, const listing *list) {
  const skw_catalogue_request request = {&list->sky,
                                         &setup->effects,
                                         &setup->pointings,
                                         setup->settings->tolerance,
                                         (skw_sum_method)setup->settings->sources.method,
                                         setup->options};
  skw_catalogue_tally tally;
  SKW_TRY(SKW_TIMED(setup->context, "model column",
                    skw_catalogue_predict(setup->observation, &request, &tally)));
  list->record->counts.used = tally.predicted;
  log_method(setup, &tally);
  return SKW_OK;
}

skw_status skw_task_predict_sources(skw_job_setup *setup, skw_record *record) {
  listing list = {.record = record};
  skw_status status =
      skw_setup_prepare(setup, &(skw_preparation){open_files, prepare, .user = &list}, record);
  if (status == SKW_OK && !setup->settings->dry_run)
    status = predict(setup, &list);
  skw_sky_release(&list.sky);
  return status == SKW_OK ? skw_setup_conclude(setup, record) : status;
}
