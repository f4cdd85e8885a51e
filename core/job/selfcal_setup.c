/* Self-calibration's place in an imaging job. */
#include "job/selfcal.h"
#include "job/tasks.h"
#include "vis/gains/solutions.h"

/* Unless the job has joined its own channels, the model for the solves has at most so many. */
enum { MOST_CHANNELS_JOINED = 4 };
/* Long baselines reach their outer uv cells only at the top of a band, so a model without spectra
 * is wrong by a factor that goes with length. Amplitudes would take it up: a band 60 % wide cost
 * 2 % of the flux. This is the width, over its frequency, that a channel may have. */
static const double widest_flat_channel = 0.25;

static bool calibrates(const skw_job_setup *setup) {
  return setup->settings->selfcal.round_count > 0;
}

static skw_path gains_path(const skw_job_setup *setup) {
  skw_path path;
  (void)snprintf(path.text, sizeof path.text, "%s-gains.h5", setup->names.prefix);
  return path;
}

static bool can_form_stokes_i(const skw_input *input) {
  const skw_set_info *info = input->reader->info;
  for (size_t w = 0; w < info->window_count; w++)
    if (input->windows[w] && skw_formula_find(info, &info->windows[w], SKW_CORR_I).term_count > 0)
      return true;
  return false;
}

/* Stokes I; or for data with only one hand, the job's first. */
static skw_correlation polarization_to_solve(const skw_observation *observation) {
  for (size_t i = 0; i < observation->input_count; i++)
    if (!can_form_stokes_i(&observation->inputs[i]))
      return observation->selection.polarizations[0];
  return SKW_CORR_I;
}

/* How many channels the model needs, which is 1 for phases alone. */
static size_t channels_needed(const skw_job_setup *setup) {
  const skw_selfcal_settings *settings = &setup->settings->selfcal;
  const skw_output_channel *band = &setup->observation->band;
  bool amplitudes = false;
  for (size_t round = 0; round < settings->round_count; round++)
    amplitudes |= settings->rounds[round].amplitude;
  if (!amplitudes || skw_job_model_terms(setup->settings) > 1)
    return 1;
  const double most = fmin(MOST_CHANNELS_JOINED, (double)skw_range_size(band->channels));
  return (size_t)fmax(1, fmin(ceil(band->bandwidth / band->frequency / widest_flat_channel), most));
}

/* The response to a-terms' screens is found from the samples' weights, which gains change. */
bool skw_calibrates_in_place(const skw_job_setup *setup) {
  const skw_job_settings *settings = setup->settings;
  const skw_selection *selection = &setup->observation->selection;
  return settings->selfcal.only_solves ||
         (calibrates(setup) && selection->intervals_out == 1 &&
          selection->channels_out == skw_job_joined_channels(settings) &&
          selection->channels_out >= channels_needed(setup) && selection->polarization_count == 1 &&
          settings->gridding.aterms.term_count == 0 &&
          selection->polarizations[0] == polarization_to_solve(setup->observation));
}

static skw_status create(const skw_job_setup *setup, skw_selfcal *self, skw_record *record) {
  const skw_selfcal_settings *settings = &setup->settings->selfcal;
  const skw_status status =
      skw_calibration_create(setup->observation, settings, &record->calibration);
  self->calibration = record->calibration;
  SKW_TRY(status);
  self->sums.axes = &self->calibration->axes;
  SKW_TRY(skw_step_gains_create(&self->calibration->axes, &self->place.trial));
  return settings->model ? skw_selfcal_load_model(setup, self, record) : SKW_OK;
}

skw_status skw_selfcal_prepare(const skw_job_setup *setup, skw_imaging *task) {
  const skw_job_settings *settings = setup->settings;
  if (!calibrates(setup))
    return SKW_OK;
  const skw_correlation solved = polarization_to_solve(setup->observation);
  if (solved != SKW_CORR_I && skw_is_stokes(solved))
    return skw_fail(SKW_ERROR_INPUT, "%s: -selfcal needs Stokes I or a parallel hand, not just %s",
                    setup->observation->inputs->reader->path, skw_correlation_name(solved));
  SKW_TRY(skw_solutions_check_output(gains_path(setup).text));
  if (!skw_calibrates_in_place(setup))
    return SKW_OK;
  skw_selfcal *self = task->selfcal = skw_allocate_zeroed(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  SKW_TRY(create(setup, self, task->record));
  task->gridding.model_terms = skw_job_model_terms(settings);
  task->gridding.hands =
      (skw_hand_settings){&self->calibration->axes, settings->selfcal.min_uv,
                          settings->selfcal.max_uv, settings->selection.keeps_weights};
  task->shares.effect_bytes +=
      skw_calibration_bytes(self->calibration, skw_context_threads(setup->context)) +
      3 * self->sky.count * sizeof(skw_source);
  return skw_selfcal_checkpoint_check(task);
}

void skw_selfcal_destroy(skw_selfcal *selfcal) {
  if (!selfcal)
    return;
  skw_gain_sums_release(&selfcal->sums);
  skw_step_gains_release(&selfcal->place.trial);
  skw_text_release(&selfcal->place.kept_clean);
  skw_sky_release(&selfcal->sky);
  skw_release(selfcal);
}

static void join_channels(const skw_job_setup *setup, skw_job_settings *own) {
  const size_t given = own->selection.channels_out, needed = channels_needed(setup);
  const size_t kept = given < MOST_CHANNELS_JOINED ? given : MOST_CHANNELS_JOINED;
  own->selection.channels_out = kept > needed ? kept : needed;
  own->selection.divides_at_gaps &= own->selection.channels_out == given;
  own->join_channels = own->weighting.multi_frequency = own->selection.channels_out > 1;
  own->clean.deconvolution_channels = 0;
  if (own->join_channels && needed > 1)
    own->clean.fit_terms = 2;
}

/* The same samples, weights, image and cleaning, as one group, and with nothing to deliver. */
static skw_job_settings settings_for_solving(const skw_job_setup *setup) {
  skw_job_settings own = *setup->settings;
  skw_selection *selection = &own.selection;
  own.selfcal.only_solves = selection->reopened = true;
  selection->intervals_out = selection->polarization_count = 1;
  selection->polarizations[0] = polarization_to_solve(setup->observation);
  selection->continues_model = false;
  if (!own.join_channels || selection->channels_out < channels_needed(setup))
    join_channels(setup, &own);
  own.clean.fit_rm = own.clean.squared_joining = false;
  own.join_polarizations = own.resume = own.update_model = own.reuse_primary_beam = false;
  own.cube = own.time_cube = own.png = own.report = own.source_list = false;
  own.photometry = NULL;
  return own;
}

static skw_status publish(const skw_job_setup *setup, skw_record *record) {
  const skw_path path = gains_path(setup);
  SKW_TRY(SKW_TIMED(
      setup->context, "write",
      skw_step_gains_publish(&record->calibration->gains, setup->observation, path.text)));
  skw_text_add_entry(&record->files, path.text);
  return SKW_OK;
}

skw_status skw_selfcal_before(const skw_imaging *task) {
  const skw_job_setup *setup = task->setup;
  skw_record *record = task->record;
  if (!calibrates(setup) || skw_calibrates_in_place(setup))
    return SKW_OK;
  const skw_job_settings settings = settings_for_solving(setup);
  skw_log(setup->context, SKW_LOG_INFO,
          "Self-calibration first images all the samples, in %s and %zu %s",
          skw_correlation_name(settings.selection.polarizations[0]),
          settings.selection.channels_out, settings.join_channels ? "joined channels" : "channel");
  skw_record own = {0};
  const skw_status status = skw_run_job(setup->context, NULL, &settings, setup->options, &own);
  record->calibration = own.calibration;
  record->sources_listed = own.sources_listed;
  record->sources_used = own.sources_used;
  own.calibration = NULL;
  skw_record_release(&own);
  return status != SKW_OK || settings.dry_run ? status : publish(setup, record);
}

skw_status skw_selfcal_after(const skw_imaging *task) {
  return task->selfcal ? publish(task->setup, task->record) : SKW_OK;
}
