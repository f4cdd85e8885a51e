#include "job/checkpoint.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "io/output_file.h"
#include "math/coordinates.h"

/* Version 2 begins with the rule for Briggs weights. Version 1 has no such number: its jobs counted
 * empty cells in the rank filter. */
enum { VERSION = 2 };
static const char signature[] = "skyweft checkpoint";

static skw_path path_of(const skw_checkpoints *all, skw_plane_index first) {
  return skw_product_path(&all->setup->names, first, SKW_PRODUCT_MODEL, ".checkpoint");
}

static skw_status for_each_file(skw_checkpoints *all,
                                skw_status (*visit)(skw_checkpoints *, const char *path)) {
  const skw_selection *selection = &all->setup->settings->selection;
  const int channels = (int)skw_job_joined_channels(all->setup->settings);
  const int polarizations = (int)skw_job_joined_polarizations(all->setup->settings);
  for (int interval = 0; all->kept && interval < (int)selection->intervals_out; interval++)
    for (int channel = 0; channel < (int)selection->channels_out; channel += channels)
      for (int p = 0; p < (int)selection->polarization_count; p += polarizations)
        SKW_TRY(visit(all, path_of(all, (skw_plane_index){interval, channel, p}).text));
  return SKW_OK;
}

skw_status skw_checkpoint_exchange_facts(const skw_checkpoint_fact *facts, size_t count,
                                         skw_archive *archive) {
  for (size_t i = 0; i < count; i++)
    if (skw_archive_number(archive, facts[i].value) != facts[i].value)
      return skw_fail(SKW_ERROR_INPUT, "it is of a job with another %s", facts[i].name);
  return SKW_OK;
}

/* Rules that are left as they are add nothing, so files from before they were there still fit. */
static double rules_digest(const skw_clean_settings *clean) {
  const double changes[] = {clean->abs_auto_mask,   (double)clean->masked_cycles,
                            clean->boosting - 1,    clean->mask_cycle,
                            clean->rms_with_min,    clean->local_rms_strength - 1,
                            clean->squared_joining, clean->fit_rm};
  uint64_t sum = skw_checksum(clean->scales, clean->scale_count * sizeof(double));
  for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
    if (changes[i] != 0)
      skw_checksum_add(&sum, (double[]){(double)i, changes[i]}, 2 * sizeof(double));
  return skw_checkpoint_digest(sum);
}

/* Whatever else changes the problem, such as the weighting, shows in the dirty images. */
skw_status skw_checkpoint_exchange_job(const skw_checkpoints *all, skw_archive *archive) {
  const skw_job_settings *job = all->setup->settings;
  const skw_clean_settings *clean = &job->clean;
  const skw_geometry *geometry = &all->setup->frame.geometry;
  const skw_checkpoint_fact facts[] = {
      {"-size", geometry->width},
      {"-size", geometry->height},
      {"-scale", (float)geometry->pixel_m},
      {"-channels-out", (double)job->selection.channels_out},
      {"-join-channels", (double)skw_job_joined_channels(job)},
      {"-join-polarizations", (double)skw_job_joined_polarizations(job)},
      {"-continue", job->resume},
      {"-fits-mask, -casa-mask, -mask-sources, -mask-radius or -local-rms-image", all->mask_digest},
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
      {"-multiscale-scales, or finer rule for thresholds, major cycles or joining",
       rules_digest(clean)},
      {"-multiscale-max-scales", (double)clean->max_scales},
      {"-multiscale-scale-bias", clean->scale_bias},
      {"-multiscale-gain", clean->scale_gain},
      {"-multiscale-shape", clean->shape},
      {"-fit-spectral-pol", (double)clean->fit_terms},
      {"-fit-spectral-log-pol", clean->fit_logarithmic},
      {"-deconvolution-channels", (double)clean->deconvolution_channels},
      {"selection of samples", (double)all->setup->observation->samples},
  };
  return skw_checkpoint_exchange_facts(facts, sizeof facts / sizeof *facts, archive);
}

static skw_status load(const skw_checkpoints *all, const char *path, skw_archive *archive,
                       bool *counts_empty_cells) {
  SKW_TRY(skw_archive_load(archive, path, signature, VERSION));
  *counts_empty_cells |= archive->version == 1 || skw_archive_number(archive, 0) != 0;
  return skw_checkpoint_exchange_job(all, archive);
}

skw_status skw_checkpoint_end_reading(skw_archive *archive, const char *path, skw_status status) {
  skw_archive_release(archive);
  if (status != SKW_ERROR_INPUT)
    return status;
  return skw_fail(status, "cannot resume from %s: %s; remove it to start afresh", path,
                  skw_last_error());
}

static skw_status check_file(skw_checkpoints *all, const char *path) {
  SKW_TRY(skw_output_check(path));
  if (access(path, F_OK) != 0)
    return SKW_OK;
  all->resumes = true;
  skw_archive archive;
  return skw_checkpoint_end_reading(&archive, path,
                                    load(all, path, &archive, &all->counts_empty_cells));
}

skw_status skw_checkpoints_check(const skw_job_setup *setup, const skw_mask *mask,
                                 const skw_fits_image *noise_image, skw_checkpoints *all) {
  *all = (skw_checkpoints){setup,
                           .kept = setup->settings->checkpoint && skw_job_cleans(setup->settings)};
  uint64_t sum = 0;
  if (all->kept && mask)
    SKW_TRY(skw_mask_checksum(mask, &sum));
  if (all->kept && noise_image->pixels)
    skw_checksum_add(&sum, noise_image->pixels,
                     skw_pixel_count(&setup->frame.geometry) * sizeof(float));
  all->mask_digest = skw_checkpoint_digest(sum);
  if (!setup->settings->selfcal.only_solves) /* which would take its caller's files for its own */
    SKW_TRY(for_each_file(all, check_file));
  const skw_weighting *weighting = &setup->settings->weighting;
  if (all->counts_empty_cells && weighting->scheme == SKW_WEIGHT_BRIGGS &&
      weighting->rank_filter_level >= 1)
    skw_log(setup->context, SKW_LOG_WARNING,
            "this job began under skyweft 0.1.0, and keeps its Briggs weights, which are WSClean "
            "3.1's");
  return SKW_OK;
}

skw_sketch skw_sketch_images(skw_context *context, const skw_mirror *images, size_t count) {
  const size_t pixels = images->bytes / sizeof(float);
  double power = 0, sums[SKW_SKETCH_SUMS] = {0};
#pragma omp parallel for collapse(2) num_threads(skw_context_threads(context))         \
    reduction(+ : power, sums[ : SKW_SKETCH_SUMS])
  for (size_t plane = 0; plane < count; plane++)
    for (size_t i = 0; i < pixels; i++) {
      const double value = ((const float *)images[plane].host)[i];
      uint64_t bits = (plane * pixels + i + 1) * 0x9e3779b97f4a7c15U;
      bits = (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9U >> 32;
      power += value * value;
      sums[bits >> 1 & (SKW_SKETCH_SUMS - 1)] += bits & 1 ? value : -value;
    }
  skw_sketch sketch = {.norm = sqrt(power)};
  memcpy(sketch.sums, sums, sizeof sums);
  return sketch;
}

skw_status skw_checkpoint_compare(const skw_checkpoints *all, skw_archive *archive,
                                  const skw_sketch *dirty) {
  skw_sketch earlier;
  skw_archive_bytes(archive, &earlier, sizeof earlier);
  double change = 0;
  for (size_t i = 0; i < SKW_SKETCH_SUMS; i++)
    change = hypot(change, earlier.sums[i] - dirty->sums[i]);
  if (change > fmax(1e-3, 10 * all->setup->settings->tolerance) * earlier.norm)
    return skw_fail(SKW_ERROR_INPUT, "it is of another dirty image: the data, the weighting or the "
                                     "model of -continue have changed");
  return SKW_OK;
}

static skw_status resume(const skw_checkpoint *checkpoint, skw_archive *archive,
                         skw_clean_report *report) {
  const skw_checkpoints *all = checkpoint->all;
  SKW_TRY(load(all, checkpoint->path.text, archive, &(bool){false}));
  SKW_TRY(skw_checkpoint_compare(all, archive, &checkpoint->dirty));
  SKW_TRY(skw_deconvolver_resume(checkpoint->deconvolver, archive, report));
  skw_log(all->setup->context, SKW_LOG_INFO,
          "Resuming from %s at major cycle %zu, after %zu iterations", checkpoint->path.text,
          report->major_cycles, report->iterations);
  return SKW_OK;
}

skw_status skw_checkpoint_open(skw_checkpoint *checkpoint, skw_plane_index first,
                               const skw_mirror *dirty, size_t count, skw_clean_report *report) {
  if (!checkpoint->all->kept)
    return SKW_OK;
  checkpoint->path = path_of(checkpoint->all, first);
  checkpoint->dirty = skw_sketch_images(checkpoint->context, dirty, count);
  if (access(checkpoint->path.text, F_OK) != 0)
    return SKW_OK;
  skw_archive archive;
  return skw_checkpoint_end_reading(&archive, checkpoint->path.text,
                                    resume(checkpoint, &archive, report));
}

skw_status skw_checkpoint_save(const skw_checkpoint *checkpoint) {
  if (!checkpoint->all->kept)
    return SKW_OK;
  skw_archive archive;
  skw_archive_begin(&archive, signature, VERSION);
  (void)skw_archive_number(&archive, checkpoint->all->counts_empty_cells);
  skw_status status = skw_checkpoint_exchange_job(checkpoint->all, &archive);
  skw_text_append(&archive.bytes, &checkpoint->dirty, sizeof checkpoint->dirty);
  if (status == SKW_OK)
    status = skw_deconvolver_save(checkpoint->deconvolver, &archive);
  if (status == SKW_OK)
    status = skw_archive_save(&archive, checkpoint->path.text);
  skw_archive_release(&archive);
  return status;
}

void skw_checkpoint_remove_file(skw_context *context, const char *path) {
  if (unlink(path) != 0 && errno != ENOENT)
    skw_log(context, SKW_LOG_WARNING, "cannot remove %s: %s", path, strerror(errno));
}

static skw_status remove_file(skw_checkpoints *all, const char *path) {
  skw_checkpoint_remove_file(all->setup->context, path);
  return SKW_OK;
}

void skw_checkpoints_remove(skw_checkpoints *all) {
  (void)for_each_file(all, remove_file);
}
