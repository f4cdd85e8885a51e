/* No flag is ignored in silence. */
#include <string.h>

#include "cli/job_flags.h"
#include "io/text.h"
#include "runtime/settings.h"

static bool is_hint(const skw_option *option) {
  return option->kind == SKW_OPTION_HINT;
}

static bool tunes_cleaning(const skw_option *option) {
  const size_t first = offsetof(skw_job_settings, clean), end = first + sizeof(skw_clean_settings);
  return option->offset == offsetof(skw_job_settings, fits_mask) ||
         option->offset == offsetof(skw_job_settings, checkpoint) ||
         (option->offset >= first && option->offset < end && strcmp(option->names, "niter") != 0);
}

static bool tunes_scales(const skw_option *option) {
  return !is_hint(option) && strncmp(option->names, "multiscale-", strlen("multiscale-")) == 0;
}

static bool tunes_beam(const skw_option *option) {
  return strstr(option->names, "primary-beam") != NULL;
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
    skw_log(context, SKW_LOG_INFO, "%s no effect:%s", opening, idle.chars);
  skw_text_release(&idle);
}

void skw_log_idle_flags(skw_context *context, skw_words words, const skw_job_settings *settings) {
  log_those(context, words, is_hint, "Accepted, with");
  if (settings->predict || skw_job_restores_files(settings))
    log_those(context, words, tunes_cleaning, "Without imaging, these have");
  else if (!skw_job_cleans(settings))
    log_those(context, words, tunes_cleaning, "Without -niter, these have");
  else if (!settings->clean.multiscale)
    log_those(context, words, tunes_scales, "Without -multiscale, these have");

  if (!skw_job_has_beam(settings))
    log_those(context, words, tunes_beam, "Without a primary beam, these have");

  const skw_settings *machine = skw_context_settings(context);
  const char *name = machine->gridder, *gridder = NULL;
  if (name && !settings->gridder && skw_read_gridder(&(skw_words){&name, 1}, &gridder) != SKW_OK)
    skw_log(context, SKW_LOG_WARNING,
            "%s asks for the gridder '%s', which is not built: using wgridder",
            machine->given[SKW_SET_GRIDDER].origin, name);
}
