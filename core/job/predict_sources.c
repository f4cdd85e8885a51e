/* -predict-sources: from a source list to the model column. */
#include "effects/beams/choice.h"
#include "job/report.h"
#include "job/rounds.h"
#include "job/source_choice.h"
#include "operator/catalogue/catalogue.h"
#include "vis/input.h"

static bool is_before_a_field(const skw_run *run, const skw_source *source) {
  for (size_t i = 0; i < run->observation->input_count; i++) {
    const skw_input *input = &run->observation->inputs[i];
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
static skw_status check_sets(const skw_run *run) {
  for (size_t i = 0; i < run->observation->input_count; i++) {
    const skw_reader *reader = run->observation->inputs[i].reader;
    if (!skw_reader_has_model_columns(reader))
      return skw_fail(SKW_ERROR_INPUT, "%s: a model is predicted only for a MeasurementSet",
                      reader->path);
  }
  return SKW_OK;
}

static skw_status prepare(skw_run *run, void *user) {
  skw_sky *sky = user;
  const skw_job_settings *settings = run->settings;
  SKW_TRY(skw_sky_load(run->context, settings->sources.predicted, sky));
  const skw_selection selection = selection_for(settings, sky);
  SKW_TRY(skw_run_open(run, &selection, run->options->model ? 0 : SKW_ACCESS_MODEL));
  SKW_TRY(check_sets(run));
  skw_log_opening(run);
  const skw_source_choice choice = {settings->sources.predicted, run->observation->band.frequency,
                                    run->observation->band.bandwidth, is_before_a_field,
                                    "skipped, 90 degrees or more from every field"};
  SKW_TRY(skw_choose_sources(run, &choice, sky));
  if (settings->grid_with_beam)
    SKW_TRY(skw_observation_beam(run->observation, settings->beam_model, &run->primary_beam));
  return skw_primary(run->context, &run->primary);
}

static void log_method(const skw_run *run, const skw_catalogue_tally *tally) {
  if (tally->gridded_terms == 0)
    skw_log(run->context, SKW_LOG_INFO, "Predicted by the direct sum");
  else
    skw_log(run->context, SKW_LOG_INFO,
            "Predicted by gridding for %.1f %% of the sources, and by the direct sum for the rest",
            100 * tally->gridded_terms / tally->terms);
  if (tally->nodes < tally->samples)
    skw_log(run->context, SKW_LOG_VERBOSE, "Compression along frequency left 1 sample in %.1f",
            tally->samples / tally->nodes);
}

skw_status skw_run_predict_sources(skw_run *run) {
  skw_sky sky = {0};
  skw_status status =
      skw_run_prepare(run, &(skw_workload){.intervals = 1, .channels = 1}, prepare, &sky);
  if (status == SKW_OK && !run->settings->dry_run) {
    const skw_catalogue_request request = {&sky, run->primary_beam, run->settings->tolerance,
                                           (skw_sum_method)run->settings->sources.method,
                                           run->options};
    skw_catalogue_tally tally;
    status = SKW_TIMED(run->context, "model column",
                       skw_catalogue_predict(run->observation, &request, &tally));
    run->record->counts.used = tally.predicted;
    if (status == SKW_OK)
      log_method(run, &tally);
  }
  skw_sky_release(&sky);
  return status;
}
