/* One file for all the rounds, renewed at each major cycle. It is not a plain job's checkpoint, so
 * neither can be taken for the other. */
#include <unistd.h>

#include "io/output_file.h"
#include "job/selfcal.h"

enum { VERSION = 1 };
static const char signature[] = "skyweft self-calibration checkpoint";

static skw_path path_of(const skw_job_setup *setup) {
  skw_path path;
  (void)snprintf(path.text, sizeof path.text, "%s-selfcal.checkpoint", setup->names.prefix);
  return path;
}

static uint64_t sum_rounds(const skw_selfcal_settings *settings) {
  uint64_t sum = skw_checksum(NULL, 0);
  for (size_t round = 0; round < settings->round_count; round++) {
    const skw_selfcal_round *own = &settings->rounds[round];
    skw_checksum_add(&sum, (double[]){own->amplitude, own->seconds}, 2 * sizeof(double));
  }
  return sum;
}

static uint64_t sum_sky(const skw_sky *sky) {
  uint64_t sum = skw_checksum(NULL, 0);
  for (size_t s = 0; s < sky->count; s++) {
    const skw_source *own = &sky->sources[s];
    const double numbers[] = {own->ra, own->dec, own->stokes[0], own->terms[0], own->major};
    skw_checksum_add(&sum, numbers, sizeof numbers);
  }
  return sum;
}

static skw_status exchange_settings(const skw_imaging *task, skw_archive *archive) {
  const skw_calibration *calibration = task->selfcal->calibration;
  const skw_selfcal_settings *settings = &calibration->settings;
  const skw_checkpoint_fact facts[] = {
      {"-selfcal", skw_checkpoint_digest(sum_rounds(settings))},
      {"-selfcal-model", skw_checkpoint_digest(sum_sky(&task->selfcal->sky))},
      {"-selfcal-gains", (double)calibration->axes.feeds},
      {"-selfcal-min-snr", settings->min_snr},
      {"-selfcal-minuv-l", settings->min_uv},
      {"-selfcal-maxuv-l", settings->max_uv},
      {"-selfcal-refant", settings->reference ? (double)calibration->reference : -1},
      {"-keep-weights", task->gridding.hands.keeps_weights},
      {"list of antennas", (double)calibration->axes.antenna_count},
      {"list of times", (double)calibration->axes.step_count}};
  SKW_TRY(skw_checkpoint_exchange_job(&task->checkpoints, archive));
  return skw_checkpoint_exchange_facts(facts, sizeof facts / sizeof *facts, archive);
}

static void exchange_gains(skw_archive *archive, skw_step_gains *gains) {
  skw_archive_bytes(archive, gains->items, skw_step_gain_count(gains->axes) * sizeof *gains->items);
  SKW_ARCHIVE_FIELD(archive, gains->reweighs);
}

static void exchange_outcome(skw_archive *archive, skw_round_outcome *outcome) {
  skw_archive_bytes(archive, &outcome->solutions, sizeof outcome->solutions);
  SKW_ARCHIVE_FIELD(archive, outcome->intervals);
  SKW_ARCHIVE_FIELD(archive, outcome->unreferenced);
  SKW_ARCHIVE_FIELD(archive, outcome->median_snr);
  SKW_ARCHIVE_FIELD(archive, outcome->seconds);
  SKW_ARCHIVE_FIELD(archive, outcome->noise);
  SKW_ARCHIVE_FIELD(archive, outcome->peak);
  SKW_ARCHIVE_FIELD(archive, outcome->weight);
  SKW_ARCHIVE_FIELD(archive, outcome->model_flux);
  SKW_ARCHIVE_FIELD(archive, outcome->iterations);
  SKW_ARCHIVE_FIELD(archive, outcome->major_cycles);
  SKW_ARCHIVE_FIELD(archive, outcome->kept);
}

static void exchange_text(skw_archive *archive, skw_text *text) {
  const double length = skw_archive_number(archive, (double)text->length);
  if (!archive->reading) {
    skw_text_append(&archive->bytes, text->chars ? text->chars : "", text->length);
  } else if (length >= 0 && length <= (double)(archive->end - archive->at)) {
    skw_text_append(text, archive->bytes.chars + archive->at, (size_t)length);
    archive->at += (size_t)length;
  } else {
    archive->overrun = true;
  }
}

static void exchange_state(skw_selfcal *self, skw_archive *archive, skw_text *clean) {
  skw_calibration *calibration = self->calibration;
  const size_t rounds = 1 + calibration->settings.round_count;
  SKW_ARCHIVE_FIELD(archive, self->place.round);
  SKW_ARCHIVE_FIELD(archive, self->place.kept);
  skw_archive_bytes(archive, &calibration->reference, sizeof calibration->reference);
  exchange_gains(archive, &calibration->gains);
  exchange_gains(archive, &self->place.trial);
  for (size_t round = 0; round < rounds; round++)
    exchange_outcome(archive, &calibration->outcomes[round]);
  skw_archive_bytes(archive, calibration->by_antenna,
                    rounds * calibration->axes.antenna_count * sizeof *calibration->by_antenna);
  exchange_text(archive, &self->place.kept_clean);
  exchange_text(archive, clean);
}

static skw_status load(const skw_imaging *task, skw_archive *archive) {
  SKW_TRY(skw_archive_load(archive, path_of(task->setup).text, signature, VERSION));
  return exchange_settings(task, archive);
}

bool skw_selfcal_resumes(const skw_job_setup *setup) {
  return setup->settings->checkpoint && setup->settings->selfcal.round_count > 0 &&
         access(path_of(setup).text, F_OK) == 0;
}

skw_status skw_selfcal_checkpoint_check(const skw_imaging *task) {
  const skw_path path = path_of(task->setup);
  if (task->checkpoints.kept)
    SKW_TRY(skw_output_check(path.text));
  if (!skw_selfcal_resumes(task->setup))
    return SKW_OK;
  skw_archive archive;
  return skw_checkpoint_end_reading(&archive, path.text, load(task, &archive));
}

static bool is_sound(const skw_selfcal *self) {
  const skw_calibration *calibration = self->calibration;
  const size_t round = self->place.round;
  bool sound = round <= calibration->settings.round_count && self->place.kept <= round &&
               calibration->reference + 1 <= calibration->axes.antenna_count;
  for (size_t i = 0; i < skw_step_gain_count(&calibration->axes); i++)
    sound &= calibration->gains.items[i].flagged_by <= round &&
             self->place.trial.items[i].flagged_by <= round;
  return sound;
}

static skw_status resume(const skw_group *group, skw_archive *archive, skw_text *clean) {
  const skw_imaging *task = group->task;
  skw_selfcal *self = task->selfcal;
  SKW_TRY(load(task, archive));
  SKW_TRY(skw_checkpoint_compare(&task->checkpoints, archive, &self->dirty));
  exchange_state(self, archive, clean);
  SKW_TRY(skw_text_status(clean));
  SKW_TRY(skw_text_status(&self->place.kept_clean));
  if (archive->overrun || archive->at != archive->end || !is_sound(self))
    return skw_fail(SKW_ERROR_INPUT, "its contents do not fit this job");
  skw_log(group->context, SKW_LOG_INFO, "Resuming from %s in round %zu", path_of(task->setup).text,
          self->place.round);
  return SKW_OK;
}

skw_status skw_selfcal_checkpoint_open(const skw_group *group, skw_text *clean) {
  const skw_imaging *task = group->task;
  if (task->checkpoints.kept)
    task->selfcal->dirty = skw_sketch_images(group->context, group->residuals, group->set_size);
  if (!skw_selfcal_resumes(task->setup))
    return SKW_OK;
  skw_archive archive;
  return skw_checkpoint_end_reading(&archive, path_of(task->setup).text,
                                    resume(group, &archive, clean));
}

static skw_status save(const skw_group *group, skw_archive *archive, skw_archive *clean) {
  const skw_imaging *task = group->task;
  SKW_TRY(exchange_settings(task, archive));
  skw_archive_bytes(archive, &task->selfcal->dirty, sizeof task->selfcal->dirty);
  SKW_TRY(skw_deconvolver_save(group->deconvolver, clean));
  SKW_TRY(skw_text_status(&clean->bytes));
  exchange_state(task->selfcal, archive, &clean->bytes);
  return skw_archive_save(archive, path_of(task->setup).text);
}

skw_status skw_selfcal_checkpoint_save(const skw_group *group) {
  if (!group->task->checkpoints.kept)
    return SKW_OK;
  skw_archive archive, clean = {0};
  skw_archive_begin(&archive, signature, VERSION);
  const skw_status status = save(group, &archive, &clean);
  skw_archive_release(&archive);
  skw_archive_release(&clean);
  return status;
}

void skw_selfcal_checkpoint_remove(const skw_job_setup *setup) {
  if (skw_selfcal_resumes(setup))
    skw_checkpoint_remove_file(setup->context, path_of(setup).text);
}
