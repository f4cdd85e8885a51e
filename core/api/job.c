/* The public job: a command line, parsed and handed to the driver. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "api/job_gains.h"
#include "flags/job_flags.h"
#include "job/tasks.h"
#include "runtime/notice.h"
#include "runtime/plain_locale.h"
#include "runtime/sized.h"

struct skw_job {
  skw_job_options options;
  pthread_mutex_t calling; /* held in any callback: they share `user`, but not a thread */
  skw_job_settings settings;
  skw_text storage, command_line;
  const char **words; /* the arguments, then as much room for the inputs among them */
  int word_count;
  skw_ranks *ranks;
  skw_context *context;
  skw_record record;
  skw_job_gains *gains;
  bool started, succeeded;
};

static void tell(skw_job *job, skw_log_level level, const char *message) {
  const size_t rank = skw_rank(job->ranks);
  if (level == SKW_LOG_NOTICE && job->options.notice) {
    if (!job->settings.quiet && rank == 0)
      job->options.notice(job->options.user, message);
    return;
  }
  if (level == SKW_LOG_NOTICE)
    level = SKW_LOG_INFO;
  if (level == SKW_LOG_WARNING)
    skw_text_add_entry(&job->record.warnings, message);
  const skw_log_level shown = job->settings.quiet     ? SKW_LOG_WARNING
                              : job->settings.verbose ? SKW_LOG_VERBOSE
                                                      : SKW_LOG_INFO;
  if (!job->options.log || level > shown || (rank > 0 && !job->settings.verbose))
    return;
  skw_text line = {0};
  if (job->settings.log_time) {
    char stamp[32];
    const time_t now = time(NULL);
    (void)strftime(stamp, sizeof stamp, "%F %T", localtime_r(&now, &(struct tm){0}));
    skw_text_print(&line, "%s ", stamp);
  }
  if (rank > 0)
    skw_text_print(&line, "[%zu] ", rank);
  if (line.chars)
    skw_text_print(&line, "%s", message);
  job->options.log(job->options.user, level, line.chars && !line.failed ? line.chars : message);
  skw_text_release(&line);
}

static void pass_log(void *user, skw_log_level level, const char *message) {
  skw_job *job = user;
  (void)pthread_mutex_lock(&job->calling);
  tell(job, level, message);
  (void)pthread_mutex_unlock(&job->calling);
}

static void pass_progress(void *user, const char *stage, double done, double total) {
  skw_job *job = user;
  if (!job->options.progress || job->settings.quiet || skw_rank(job->ranks) > 0)
    return;
  (void)pthread_mutex_lock(&job->calling);
  job->options.progress(job->options.user, stage, done, total);
  (void)pthread_mutex_unlock(&job->calling);
}

static skw_status pass_image(void *user, const skw_job_image *image) {
  skw_job *job = user;
  (void)pthread_mutex_lock(&job->calling);
  const skw_status status = job->options.image(job->options.user, image);
  (void)pthread_mutex_unlock(&job->calling);
  return status;
}

static skw_status pass_model(void *user, const skw_job_model *model) {
  skw_job *job = user;
  (void)pthread_mutex_lock(&job->calling);
  const skw_status status = job->options.model(job->options.user, model);
  (void)pthread_mutex_unlock(&job->calling);
  return status;
}

/* As a shell would need it, so that the HISTORY of an image can be run again. */
static void append_quoted(skw_text *line, const char *word) {
  const bool plain = *word && !strpbrk(word, " \t\n'\"\\$`*?[](){}<>|&;#!");
  skw_text_print(line, plain ? " " : " '");
  for (; *word; word++)
    if (*word == '\'')
      skw_text_print(line, "'\\''");
    else
      skw_text_append(line, word, 1);
  if (!plain)
    skw_text_print(line, "'");
}

static skw_status copy_arguments(skw_job *job, const char *const *arguments) {
  skw_text_print(&job->command_line, "skyweft");
  for (int i = 0; i < job->word_count; i++) {
    if (!arguments || !arguments[i])
      return skw_fail(SKW_ERROR_ARGUMENT, "argument %d of the job is NULL", i);
    skw_text_add_entry(&job->storage, arguments[i]);
    append_quoted(&job->command_line, arguments[i]);
  }
  SKW_TRY(skw_text_status(&job->storage));
  SKW_TRY(skw_text_status(&job->command_line));
  job->words = skw_allocate(2 * (size_t)job->word_count, sizeof *job->words);
  if (!job->words)
    return SKW_ERROR_MEMORY;
  for (int i = 0; i < job->word_count; i++)
    job->words[i] = skw_text_next_entry(&job->storage, i > 0 ? job->words[i - 1] : NULL);
  return SKW_OK;
}

static skw_status create_context(skw_job *job) {
  skw_context_options options = job->settings.context;
  options.log = pass_log;
  options.progress = pass_progress;
  options.user = job;
  char trace[PATH_MAX + 32];
  if (options.trace && skw_rank(job->ranks) > 0) {
    (void)snprintf(trace, sizeof trace, "%s.%zu", options.trace, skw_rank(job->ranks));
    options.trace = trace;
  }
  return skw_context_create(&options, &job->context);
}

static skw_status set_up(skw_job *job, const char *const *arguments) {
  skw_job_settings *settings = &job->settings;
  *settings = skw_job_settings_defaults();
  SKW_TRY(copy_arguments(job, arguments));
  const char **inputs = job->words + job->word_count;
  settings->inputs = inputs;
  settings->command_line = job->command_line.chars;
  SKW_TRY(skw_options_parse(&skw_job_flags, (skw_words){job->words, job->word_count}, settings,
                            inputs, (size_t)job->word_count, &settings->input_count));
  SKW_TRY(skw_job_settings_finish(settings));
  if (settings->mpi)
    SKW_TRY(skw_ranks_join(&job->ranks));
  SKW_TRY(skw_ranks_agree(job->ranks, create_context(job)));
  skw_ranks_watch(job->ranks, job->context);
  return SKW_OK;
}

skw_status skw_job_create(int count, const char *const *arguments, const skw_job_options *options,
                          skw_job **job) {
  *job = NULL; /* until it is whole, since another thread may be waiting to cancel it */
  skw_job *created = skw_allocate_zeroed(1, sizeof *created);
  if (!created)
    return SKW_ERROR_MEMORY;
  (void)pthread_mutex_init(&created->calling, NULL);
  created->word_count = count > 0 ? count : 0;
  skw_status status =
      options ? skw_copy_sized("skw_job_options", options, &created->options, sizeof *options)
              : SKW_OK;
  if (status == SKW_OK)
    status = set_up(created, arguments);
  if (status == SKW_OK)
    *job = created;
  else
    skw_job_destroy(created);
  return status;
}

skw_status skw_job_run(skw_job *job) {
  if (job->started)
    return skw_fail(SKW_ERROR_ARGUMENT, "a job runs only once");
  job->started = true;
  /* Headers and reports need a decimal point, whatever locale the caller has chosen. */
  locale_t before = skw_plain_locale_enter();
  skw_log_idle_flags(job->context, (skw_words){job->words, job->word_count}, &job->settings);
  const skw_job_options passed = {.struct_size = sizeof passed,
                                  .image = job->options.image ? pass_image : NULL,
                                  .model = job->options.model ? pass_model : NULL,
                                  .user = job,
                                  .no_fits_files = job->options.no_fits_files};
  skw_status status = skw_run_job(job->context, job->ranks, &job->settings, &passed, &job->record);
  if (status == SKW_OK)
    status = skw_job_gains_create(job->record.calibration, &job->gains);
  job->record.result.gains = job->gains;
  if (status == SKW_OK)
    status = skw_context_finish(job->context);
  skw_ranks_abort_if_alone(job->ranks, status);
  skw_plain_locale_leave(before);
  job->succeeded = status == SKW_OK;
  return status;
}

int skw_job_rank(const skw_job *job) {
  return (int)skw_rank(job->ranks);
}

void skw_job_cancel(skw_job *job) {
  skw_context_cancel(job->context);
}

const skw_job_result *skw_job_results(const skw_job *job) {
  return job->succeeded ? &job->record.result : NULL;
}

void skw_job_destroy(skw_job *job) {
  if (!job)
    return;
  skw_ranks_leave(job->ranks);
  skw_context_destroy(job->context);
  skw_record_release(&job->record);
  skw_job_settings_release(&job->settings);
  skw_text_release(&job->storage);
  skw_text_release(&job->command_line);
  (void)pthread_mutex_destroy(&job->calling);
  skw_release(job->gains);
  skw_release(job->words);
  skw_release(job);
}
