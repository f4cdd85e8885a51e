#include "job/selfcal.h"

#include <inttypes.h>

#include "job/major_cycle.h"
#include "job/runner.h"
#include "products/finish.h"

/* An image is worse once it has lost this factor, which is well beyond what chance takes. */
static const double worse = 1.03;
enum { ANTENNAS_NAMED = 16 };

static skw_selfcal *selfcal_of(const skw_group *group) {
  return group->task->selfcal;
}

static skw_range all_planes(const skw_group *group) {
  return (skw_range){0, group->plane_count};
}

static skw_status make_psfs(skw_group *group) {
  for (size_t c = 0; c < group->channels; c++)
    SKW_TRY(skw_team_describe(group, c));
  SKW_TRY(skw_group_images(group, SKW_IMAGE_PSF, all_planes(group), group->psfs));
  /* The discs of -mask-sources are measured in beams. */
  for (size_t c = 0; group->task->setup->settings->mask_sources && c < group->channels; c++)
    SKW_TRY(skw_choose_restoring_beam(group->outlet, &group->planes[c], group->psfs[c].host));
  return SKW_OK;
}

/* Leaves in the residuals what a new deconvolver expects. */
static skw_status make_dirty_images(skw_group *group, skw_round_outcome *outcome) {
  const skw_geometry *geometry = &group->task->setup->frame.geometry;
  SKW_TRY(SKW_TIMED(group->context, "dirty",
                    skw_team_image(group, SKW_IMAGE_DIRTY, all_planes(group), group->residuals)));
  double sum = 0, imaging = 0;
  for (size_t c = 0; c < group->channels; c++) {
    const skw_plane_statistics *statistics = &group->planes[c].statistics;
    SKW_TRY(skw_mirror_fetch(&group->residuals[c]));
    const skw_pixels view = skw_image_view(geometry, group->residuals[c].host);
    sum += statistics->weight_sum *
           fabsf(skw_pixels_peak(&view, skw_context_threads(group->context)).value);
    imaging += statistics->weight_sum;
  }
  outcome->weight = imaging;
  outcome->peak = imaging > 0 ? sum / imaging : 0;
  if (!group->task->models)
    return SKW_OK;
  return skw_group_images(group, SKW_IMAGE_DIRTY, all_planes(group), group->residuals);
}

static skw_status correct(skw_group *group, const skw_step_gains *gains,
                          skw_round_outcome *outcome) {
  bool reweighed = false;
  skw_deconvolver_destroy(group->deconvolver);
  group->deconvolver = NULL;
  SKW_TRY(
      SKW_TIMED(group->context, "apply gains", skw_operator_correct(group->op, gains, &reweighed)));
  if (reweighed)
    SKW_TRY(make_psfs(group));
  return make_dirty_images(group, outcome);
}

/* While a round is being undone, the checkpoint stays at its end. */
static skw_status note_cycle(void *group) {
  const skw_selfcal *self = selfcal_of(group);
  return self->undoing ? SKW_OK : skw_selfcal_checkpoint_save(group);
}

/* From a deconvolver's saved state, if there is one. Unless it `goes_on`, a clean that had ended
 * only has its residuals made. */
static skw_status clean(skw_group *group, const skw_text *state, bool goes_on) {
  const skw_selfcal *self = selfcal_of(group);
  const skw_selfcal_settings *settings = &self->calibration->settings;
  skw_clean_report *report = &group->planes->cleaning;
  *report = (skw_clean_report){0};
  SKW_TRY(skw_clean_begin(group, 0));
  if (!group->deconvolver)
    return skw_fail(SKW_ERROR_INPUT, "no sample is left for -selfcal to image");
  if (state->length > 0)
    SKW_TRY(skw_deconvolver_resume(
        group->deconvolver, &(skw_archive){*state, .reading = true, .end = state->length}, report));
  if (state->length > 0 && goes_on)
    skw_deconvolver_reopen(group->deconvolver, report);
  const double share = settings->only_solves ? 0 : 1 / (double)(settings->round_count + 1);
  const skw_clean_watch watch = {note_cycle, group, share * (double)self->place.round, share};
  return skw_clean_on(group, 0, &watch);
}

static skw_status correlate(skw_group *group) {
  skw_gain_sums *sums = &selfcal_of(group)->sums;
  const size_t terms = skw_job_model_terms(group->task->setup->settings);
  SKW_TRY(skw_gain_sums_reset(sums));
  for (size_t c = 0; c < group->channels; c++) {
    skw_plane_model model;
    SKW_TRY(skw_group_model(group, c, terms, group->terms, &model));
    SKW_TRY(skw_operator_correlate(group->op, group->range.channels.first + c, &model, sums));
  }
  return SKW_OK;
}

/* Until a round is kept, that is the sky of -selfcal-model, whose sums were made on loading. */
static bool takes_given_sky(const skw_selfcal *self) {
  return self->calibration->settings.model && self->place.kept == 0;
}

static skw_status solve(skw_group *group) {
  skw_selfcal *self = selfcal_of(group);
  const double start = skw_now();
  if (!takes_given_sky(self))
    SKW_TRY(correlate(group));
  SKW_TRY(SKW_TIMED(group->context, "fit gains",
                    skw_calibration_solve(self->calibration, group->context, &self->sums,
                                          self->place.round, &self->place.trial)));
  self->calibration->outcomes[self->place.round].seconds = skw_now() - start;
  return SKW_OK;
}

static void log_failures(const skw_group *group, skw_text *line) {
  const skw_calibration *calibration = selfcal_of(group)->calibration;
  const skw_solution_count *counts = skw_round_counts(calibration, selfcal_of(group)->place.round);
  const size_t most = group->task->setup->settings->verbose ? SIZE_MAX : ANTENNAS_NAMED;
  size_t named = 0;
  for (size_t a = 0; a < calibration->axes.antenna_count; a++)
    if (counts[a].failed > 0 && named++ < most)
      skw_text_print(line, "%s %s %" PRIu64 " of %" PRIu64, named == 1 ? ":" : ",",
                     calibration->axes.antennas[a], counts[a].failed, counts[a].tried);
  if (named > most)
    skw_text_print(line, ", and %zu more antennas (-verbose names them all)", named - most);
}

static void log_solve(const skw_group *group) {
  const skw_calibration *calibration = selfcal_of(group)->calibration;
  const size_t round = selfcal_of(group)->place.round;
  const skw_round_outcome *outcome = &calibration->outcomes[round];
  skw_text failures = {0};
  log_failures(group, &failures);
  skw_log(group->context, SKW_LOG_INFO,
          "Round %zu, %s: %" PRIu64 " solutions, with a median signal-to-noise of %.3g; %" PRIu64
          " failed%s",
          round, skw_name_round(&calibration->settings, round).text, outcome->solutions.tried,
          outcome->median_snr, outcome->solutions.failed, failures.chars ? failures.chars : "");
  skw_text_release(&failures);
  if (outcome->unreferenced > 0)
    skw_log(group->context, calibration->settings.reference ? SKW_LOG_WARNING : SKW_LOG_INFO,
            "in round %zu, the reference antenna %s lacks %" PRIu64
            " solutions; there the phases follow the interval before",
            round, calibration->axes.antennas[calibration->reference], outcome->unreferenced);
}

static skw_status keep_round(skw_group *group) {
  skw_selfcal *self = selfcal_of(group);
  skw_archive state = {0};
  const skw_status status = skw_deconvolver_save(group->deconvolver, &state);
  skw_text_release(&self->place.kept_clean);
  self->place.kept_clean = state.bytes;
  self->place.kept = self->place.round;
  self->calibration->outcomes[self->place.round].kept = true;
  skw_step_gains_copy(&self->calibration->gains, &self->place.trial);
  return status == SKW_OK ? skw_text_status(&state.bytes) : status;
}

/* Gains that scatter the sources lower the peak. Gains that bend the data towards a poor model can
 * raise it, but then also raise the noise, by more than the loss of flagged samples explains. */
static bool is_worse(const skw_round_outcome *now, const skw_round_outcome *before) {
  const double thinning = sqrt(fmax(before->weight / now->weight, 1));
  return !(now->noise * before->peak <= worse * before->noise * now->peak) ||
         now->noise > worse * thinning * before->noise;
}

static skw_status undo_round(skw_group *group) {
  skw_selfcal *self = selfcal_of(group);
  const skw_calibration *calibration = self->calibration;
  const skw_round_outcome *now = &calibration->outcomes[self->place.round];
  const skw_round_outcome *before = &calibration->outcomes[self->place.kept];
  skw_log(group->context, SKW_LOG_WARNING,
          "self-calibration's round %zu, %s, made the image worse, and is undone: the noise went "
          "from %s to %s, and the peak from %s to %s",
          self->place.round, skw_name_round(&calibration->settings, self->place.round).text,
          skw_flux_label(before->noise).text, skw_flux_label(now->noise).text,
          skw_flux_label(before->peak).text, skw_flux_label(now->peak).text);
  SKW_TRY(correct(group, &calibration->gains, &(skw_round_outcome){0}));
  self->undoing = true;
  SKW_TRY(clean(group, &self->place.kept_clean, false));
  self->undoing = false;
  return SKW_OK;
}

static skw_status judge_round(skw_group *group) {
  const skw_selfcal *self = selfcal_of(group);
  const skw_clean_report *report = &group->planes->cleaning;
  skw_round_outcome *outcomes = self->calibration->outcomes, *now = &outcomes[self->place.round];
  now->noise = report->noise;
  now->model_flux = report->flux;
  now->iterations = report->iterations;
  now->major_cycles = report->major_cycles;
  if (self->place.round > 0 && is_worse(now, &outcomes[self->place.kept]))
    return undo_round(group);
  skw_log(group->context, SKW_LOG_INFO, "After %s: the noise is %s, and the dirty image's peak %s",
          self->place.round ? skw_name_round(&self->calibration->settings, self->place.round).text
                            : "the first clean",
          skw_flux_label(now->noise).text, skw_flux_label(now->peak).text);
  return keep_round(group);
}

static skw_status run_round(skw_group *group) {
  skw_selfcal *self = selfcal_of(group);
  const size_t round = self->place.round;
  skw_round_outcome *outcome = &self->calibration->outcomes[round];
  SKW_TRY(SKW_TIMED(group->context, "solve", solve(group)));
  log_solve(group);
  if (2 * outcome->solutions.failed > outcome->solutions.tried) {
    skw_log(group->context, SKW_LOG_WARNING,
            "self-calibration's round %zu, %s, is undone: most of its solutions failed. A longer "
            "interval, a better model or a wider uv range may help",
            round, skw_name_round(&self->calibration->settings, round).text);
    return SKW_OK;
  }
  SKW_TRY(correct(group, &self->place.trial, outcome));
  /* The given sky may have moved the sources, so the first clean's components are of no use. */
  SKW_TRY(clean(group, takes_given_sky(self) ? &(skw_text){0} : &self->place.kept_clean, true));
  return judge_round(group);
}

/* The first clean, or whichever a checkpoint was in. */
static skw_status begin(skw_group *group, skw_text *resumed) {
  skw_selfcal *self = selfcal_of(group);
  skw_round_outcome *outcomes = self->calibration->outcomes;
  SKW_TRY(make_psfs(group));
  SKW_TRY(make_dirty_images(group, outcomes));
  SKW_TRY(skw_selfcal_checkpoint_open(group, resumed));
  if (self->place.round > 0)
    SKW_TRY(correct(group, &self->place.trial, &outcomes[self->place.round]));
  SKW_TRY(clean(group, resumed, false));
  return judge_round(group);
}

/* The headers count the work that is in the model. */
static void add_up_cleaning(skw_group *group) {
  const skw_calibration *calibration = selfcal_of(group)->calibration;
  const bool began_again = calibration->settings.model && selfcal_of(group)->place.kept > 0;
  skw_clean_report total = group->planes->cleaning;
  total.iterations = total.major_cycles = 0;
  for (size_t round = began_again; round <= calibration->settings.round_count; round++) {
    const skw_round_outcome *outcome = &calibration->outcomes[round];
    total.iterations += outcome->kept ? outcome->iterations : 0;
    total.major_cycles += outcome->kept ? outcome->major_cycles : 0;
  }
  for (size_t c = 0; c < group->channels; c++)
    group->planes[c].cleaning = total;
}

skw_status skw_run_selfcal(skw_group *group) {
  skw_selfcal *self = selfcal_of(group);
  const skw_selfcal_settings *settings = &self->calibration->settings;
  skw_text resumed = {0};
  const skw_status status = begin(group, &resumed);
  skw_text_release(&resumed);
  SKW_TRY(status);
  while (self->place.round < settings->round_count) {
    self->place.round++;
    SKW_TRY(run_round(group));
  }
  add_up_cleaning(group);
  return settings->only_solves ? SKW_OK : skw_deliver_cleaned(group);
}
