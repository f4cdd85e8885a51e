#include "job/checkpoint.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "io/output_file.h"
#include "job/mask.h"

/* Version 2 begins with the rule for Briggs weights. Version 1 has no such number: its jobs counted
 * empty cells in the rank filter. */
enum { VERSION = 2 };
static const char signature[] = "skyweft checkpoint";

static skw_path path_of(const skw_run *run, skw_plane_index first) {
  return skw_product_path(run, run->settings->name, first, SKW_PRODUCT_MODEL, ".checkpoint");
}

static skw_status for_each_file(skw_run *run, skw_status (*visit)(skw_run *, const char *path)) {
  const skw_selection *selection = &run->settings->selection;
  const int channels = (int)skw_job_joined_channels(run->settings);
  const int polarizations = (int)skw_job_joined_polarizations(run->settings);
  for (int interval = 0; run->checkpoints && interval < (int)selection->intervals_out; interval++)
    for (int channel = 0; channel < (int)selection->channels_out; channel += channels)
      for (int p = 0; p < (int)selection->polarization_count; p += polarizations)
        SKW_TRY(visit(run, path_of(run, (skw_plane_index){interval, channel, p}).text));
  return SKW_OK;
}

/* Tells masks apart, and lists of scales. It stays exact as a double. */
static double digest(uint64_t checksum) {
  return (double)(checksum >> 11);
}

/* Whatever else changes the problem, such as the weighting, shows in the dirty images. */
static skw_status exchange_settings(const skw_run *run, skw_archive *archive) {
  const skw_job_settings *job = run->settings;
  const skw_clean_settings *clean = &job->clean;
  const skw_geometry *geometry = &run->frame.geometry;
  const struct {
    const char *name;
    double value;
  } facts[] = {
      {"-size", geometry->width},
      {"-size", geometry->height},
      {"-scale", (float)geometry->pixel_m},
      {"-channels-out", (double)job->selection.channels_out},
      {"-join-channels", (double)skw_job_joined_channels(job)},
      {"-join-polarizations", (double)skw_job_joined_polarizations(job)},
      {"-continue", job->resume},
      {"-fits-mask", run->mask_digest},
      {"-niter", (double)clean->iterations},
      {"-nmiter", (double)clean->major_cycles},
      {"-gain", clean->gain},
      {"-mgain", clean->major_gain},
      {"-threshold", clean->threshold},
      {"-auto-threshold", clean->auto_threshold},
      {"-auto-mask", clean->auto_mask},
      {"-clean-border", clean->border},
      {"-no-negative", clean->no_negative},
      {"-stop-negative", clean->stop_negative},
      {"-local-rms", clean->local_rms ? clean->local_rms_window : 0},
      {"-horizon-mask", clean->horizon_mask ? clean->horizon_distance : -1},
      {"-multiscale", clean->multiscale},
      {"-multiscale-scales",
       digest(skw_checksum(clean->scales, clean->scale_count * sizeof(double)))},
      {"-multiscale-max-scales", (double)clean->max_scales},
      {"-multiscale-scale-bias", clean->scale_bias},
      {"-multiscale-gain", clean->scale_gain},
      {"-multiscale-shape", clean->shape},
      {"-fit-spectral-pol", (double)clean->fit_terms},
      {"-fit-spectral-log-pol", clean->fit_logarithmic},
      {"-deconvolution-channels", (double)clean->deconvolution_channels},
      {"selection of samples", (double)run->observation->samples},
  };
  for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
    if (skw_archive_number(archive, facts[i].value) != facts[i].value)
      return skw_fail(SKW_ERROR_INPUT, "it is of a job with another %s", facts[i].name);
  return SKW_OK;
}

static skw_status load(const skw_run *run, const char *path, skw_archive *archive,
                       bool *counts_empty_cells) {
  SKW_TRY(skw_archive_load(archive, path, signature, VERSION));
  *counts_empty_cells |= archive->version == 1 || skw_archive_number(archive, 0) != 0;
  return exchange_settings(run, archive);
}

/* Releases the archive. */
static skw_status end_reading(skw_archive *archive, const char *path, skw_status status) {
  skw_archive_release(archive);
  if (status != SKW_ERROR_INPUT)
    return status;
  return skw_fail(status, "cannot resume from %s: %s; remove it to start afresh", path,
                  skw_last_error());
}

static skw_status check_file(skw_run *run, const char *path) {
  SKW_TRY(skw_output_check(path));
  if (access(path, F_OK) != 0)
    return SKW_OK;
  run->resumes = true;
  skw_archive archive;
  return end_reading(&archive, path, load(run, path, &archive, &run->weighting.counts_empty_cells));
}

skw_status skw_checkpoints_check(skw_run *run) {
  run->checkpoints = run->settings->checkpoint && skw_job_cleans(run->settings);
  uint64_t sum = 0;
  if (run->checkpoints && run->mask)
    SKW_TRY(skw_mask_checksum(run->mask, &sum));
  run->mask_digest = digest(sum);
  SKW_TRY(for_each_file(run, check_file));
  const skw_weighting *weighting = &run->weighting;
  if (weighting->counts_empty_cells && weighting->scheme == SKW_WEIGHT_BRIGGS &&
      weighting->rank_filter_level >= 1)
    skw_log(run->context, SKW_LOG_WARNING,
            "this job began under skyweft 0.1.0, and keeps its Briggs weights, which are WSClean "
            "3.1's");
  return SKW_OK;
}

static skw_sketch sketch_set(const skw_group *group) {
  const size_t pixels = skw_run_pixels(group->run);
  double power = 0, sums[SKW_SKETCH_SUMS] = {0};
#pragma omp parallel for collapse(2) num_threads(skw_context_threads(group->run->context))         \
    reduction(+ : power, sums[ : SKW_SKETCH_SUMS])
  for (size_t plane = 0; plane < group->set_size; plane++)
    for (size_t i = 0; i < pixels; i++) {
      const double value = ((const float *)group->residuals[plane].host)[i];
      uint64_t bits = (plane * pixels + i + 1) * 0x9e3779b97f4a7c15U;
      bits = (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9U >> 32;
      power += value * value;
      sums[bits >> 1 & (SKW_SKETCH_SUMS - 1)] += bits & 1 ? value : -value;
    }
  skw_sketch sketch = {.norm = sqrt(power)};
  memcpy(sketch.sums, sums, sizeof sums);
  return sketch;
}

static skw_status resume(const skw_checkpoint *checkpoint, skw_archive *archive,
                         skw_clean_report *report) {
  const skw_run *run = checkpoint->run;
  skw_sketch earlier;
  SKW_TRY(load(run, checkpoint->path.text, archive, &(bool){false}));
  skw_archive_bytes(archive, &earlier, sizeof earlier);
  double change = 0;
  for (size_t i = 0; i < SKW_SKETCH_SUMS; i++)
    change = hypot(change, earlier.sums[i] - checkpoint->dirty.sums[i]);
  if (change > fmax(1e-3, 10 * run->settings->tolerance) * earlier.norm)
    return skw_fail(SKW_ERROR_INPUT, "it is of another dirty image: the data, the weighting or the "
                                     "model of -continue have changed");
  SKW_TRY(skw_deconvolver_resume(checkpoint->deconvolver, archive, report));
  skw_log(run->context, SKW_LOG_INFO, "Resuming from %s at major cycle %zu, after %zu iterations",
          checkpoint->path.text, report->major_cycles, report->iterations);
  return SKW_OK;
}

skw_status skw_checkpoint_open(const skw_group *group, size_t first, skw_deconvolver *deconvolver,
                               skw_checkpoint *checkpoint, skw_clean_report *report) {
  checkpoint->run = group->run;
  if (!group->run->checkpoints)
    return SKW_OK;
  checkpoint->deconvolver = deconvolver;
  checkpoint->path = path_of(group->run, group->planes[first].index);
  checkpoint->dirty = sketch_set(group);
  if (access(checkpoint->path.text, F_OK) != 0)
    return SKW_OK;
  skw_archive archive;
  return end_reading(&archive, checkpoint->path.text, resume(checkpoint, &archive, report));
}

skw_status skw_checkpoint_save(const skw_checkpoint *checkpoint) {
  if (!checkpoint->run->checkpoints)
    return SKW_OK;
  skw_archive archive;
  skw_archive_begin(&archive, signature, VERSION);
  (void)skw_archive_number(&archive, checkpoint->run->weighting.counts_empty_cells);
  skw_status status = exchange_settings(checkpoint->run, &archive);
  skw_text_append(&archive.bytes, &checkpoint->dirty, sizeof checkpoint->dirty);
  if (status == SKW_OK)
    status = skw_deconvolver_save(checkpoint->deconvolver, &archive);
  if (status == SKW_OK)
    status = skw_archive_save(&archive, checkpoint->path.text);
  skw_archive_release(&archive);
  return status;
}

static skw_status remove_file(skw_run *run, const char *path) {
  if (unlink(path) != 0 && errno != ENOENT)
    skw_log(run->context, SKW_LOG_WARNING, "cannot remove %s: %s", path, strerror(errno));
  return SKW_OK;
}

skw_status skw_checkpoints_remove(skw_run *run) {
  return run->settings->dry_run ? SKW_OK : for_each_file(run, remove_file);
}
