/* No flag is ignored in silence. */
#include <string.h>

#include "flags/job_flags.h"
#include "io/text.h"
#include "runtime/notice.h"
#include "runtime/settings.h"

static bool is_hint(const skw_option *option) {
  return option->kind == SKW_OPTION_HINT;
}

static bool tunes_cleaning(const skw_option *option) {
  const size_t first = offsetof(skw_job_settings, clean), end = first + sizeof(skw_clean_settings);
  return option->offset == offsetof(skw_job_settings, fits_mask) ||
         option->offset == offsetof(skw_job_settings, casa_mask) ||
         option->offset == offsetof(skw_job_settings, noise_image) ||
         option->offset == offsetof(skw_job_settings, mask_sources) ||
         option->offset == offsetof(skw_job_settings, mask_radius) ||
         option->offset == offsetof(skw_job_settings, checkpoint) ||
         (option->offset >= first && option->offset < end && strcmp(option->names, "niter") != 0);
}

static bool tunes_scales(const skw_option *option) {
  return !is_hint(option) && strncmp(option->names, "multiscale-", strlen("multiscale-")) == 0;
}

static bool tunes_beam(const skw_option *option) {
  const size_t first = offsetof(skw_job_settings, stations);
  return strstr(option->names, "primary-beam") ||
         (option->offset >= first && option->offset < first + sizeof(skw_station_settings));
}

static bool is_among(const skw_option *option, const char *const *names) {
  const size_t length = strcspn(option->names, " ");
  for (; *names; names++)
    if (strlen(*names) == length && strncmp(option->names, *names, length) == 0)
      return true;
  return false;
}

static bool tunes_facets(const skw_option *option) {
  return is_among(option, (const char *[]){"feather-size", "no-solution-directions-check", NULL});
}

static bool tunes_own_mask(const skw_option *option) {
  return is_among(option, (const char *[]){"auto-mask-nmiter", "major-iteration-mode", NULL});
}

static bool fits_spectra(const skw_option *option) {
  return is_among(option, (const char *[]){"fit-spectral-pol", "fit-spectral-log-pol", NULL});
}

static bool is_flag(const skw_option *option, const char *name) {
  return is_among(option, (const char *[]){name, NULL});
}

static bool tunes_local_noise(const skw_option *option) {
  return is_flag(option, "local-rms-strength");
}

static bool joins_squares(const skw_option *option) {
  return is_flag(option, "squared-channel-joining");
}

static bool divides_psf(const skw_option *option) {
  return is_flag(option, "dd-psf-grid");
}

static bool tunes_sources(const skw_option *option) {
  const size_t first = offsetof(skw_job_settings, sources);
  return option->offset >= first && option->offset < first + sizeof(skw_source_settings);
}

static bool tunes_selfcal(const skw_option *option) {
  return strncmp(option->names, "selfcal-", strlen("selfcal-")) == 0;
}

static bool only_draws(const skw_option *option) {
  return tunes_sources(option) &&
         !is_among(option, (const char *[]){"min-flux", "max-sources", "predict-method", NULL});
}

/* Nearly every flag is for imaging, so these two tasks list the ones that they use. */
static bool is_idle_with_any_list(const skw_option *option) {
  return !is_hint(option) &&
         !is_among(option,
                   (const char *[]){"min-flux", "max-sources", "dry-run", "j", "mem", "abs-mem",
                                    "config", "quiet", "verbose", "log-time", "trace", NULL});
}

static bool is_idle_in_drawing(const skw_option *option) {
  return is_idle_with_any_list(option) && strncmp(option->names, "draw-", strlen("draw-")) != 0 &&
         !is_among(option, (const char *[]){"name", "size", "scale", "sinc-window-size", NULL});
}

static bool is_idle_in_summing(const skw_option *option) {
  return is_idle_with_any_list(option) &&
         !is_among(option, (const char *[]){"predict-sources",
                                            "predict-method",
                                            "model-column",
                                            "wgridder-accuracy",
                                            "field",
                                            "spws",
                                            "channel-range",
                                            "interval",
                                            "minuvw-m",
                                            "maxuvw-m",
                                            "grid-with-beam",
                                            "beam-model",
                                            "beam-mode",
                                            "beam-normalisation-mode",
                                            "use-differential-lofar-beam",
                                            "facet-beam-update",
                                            "mwa-path",
                                            "backend",
                                            "devices",
                                            "gpu-mem",
                                            "idg-mode",
                                            "mpi",
                                            NULL});
}

static void log_those(skw_context *context, skw_words words, bool (*is_idle)(const skw_option *),
                      const char *opening) {
  skw_text idle = {0};
  while (words.left > 0) {
    const char *word = skw_words_take(&words);
    const skw_option *option = skw_options_find(&skw_job_flags, skw_flag_name(word));
    if (*word == '-' && option && is_idle(option))
      skw_text_print(&idle, " %s", word);
  }
  if (idle.length > 0)
    skw_log(context, SKW_LOG_NOTICE, "%s no effect:%s", opening, idle.chars);
  skw_text_release(&idle);
}

static void log_idle_in_cleaning(skw_context *context, skw_words words,
                                 const skw_job_settings *settings) {
  const skw_clean_settings *clean = &settings->clean;
  if (!clean->multiscale)
    log_those(context, words, tunes_scales, "Without -multiscale, these have");
  if (!skw_clean_masks_itself(clean))
    log_those(context, words, tunes_own_mask, "Without -auto-mask, these have");
  if (!clean->local_rms && !settings->noise_image && clean->local_rms_strength > 0)
    log_those(context, words, tunes_local_noise, "Without -local-rms, these have");
  if (!settings->join_channels)
    log_those(context, words, joins_squares, "Without -join-channels, these have");
  if (clean->fit_rm)
    log_those(context, words, fits_spectra, "With -fit-rm, these have");
}

void skw_log_idle_flags(skw_context *context, skw_words words, const skw_job_settings *settings) {
  log_those(context, words, is_hint, "Accepted, with");
  if (skw_job_takes_sources(settings)) {
    log_those(context, words, settings->sources.drawn ? is_idle_in_drawing : is_idle_in_summing,
              "With a source list, these have");
    return;
  }
  if (settings->selfcal.model)
    log_those(context, words, only_draws, "Without -draw-model, these have");
  else
    log_those(context, words, tunes_sources, "Without a source list, these have");
  if (settings->selfcal.round_count == 0)
    log_those(context, words, tunes_selfcal, "Without -selfcal, these have");
  if (settings->predict || skw_job_restores_files(settings))
    log_those(context, words, tunes_cleaning, "Without imaging, these have");
  else if (!skw_job_cleans(settings))
    log_those(context, words, tunes_cleaning, "Without -niter, these have");
  else
    log_idle_in_cleaning(context, words, settings);

  if (!settings->facets.regions)
    log_those(context, words, tunes_facets, "Without -facet-regions, these have");
  if (!settings->make_psf && settings->psf_grid[0] * settings->psf_grid[1] > 1)
    log_those(context, words, divides_psf, "Without a PSF, these have");
  if (!skw_job_has_beam(settings))
    log_those(context, words, tunes_beam, "Without a primary beam, these have");

  const skw_settings *machine = skw_context_settings(context);
  const char *name = machine->gridder, *gridder = NULL;
  if (name && !settings->gridder && skw_read_gridder(&(skw_words){&name, 1}, &gridder) != SKW_OK)
    skw_log(context, SKW_LOG_WARNING,
            "%s asks for the gridder '%s', which is not built: using wgridder",
            machine->given[SKW_SET_GRIDDER].origin, name);
}
