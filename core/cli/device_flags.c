#include "cli/device_flags.h"

static void print_warning(void *user, skw_log_level level, const char *message) {
  (void)user;
  if (level == SKW_LOG_WARNING)
    (void)fprintf(stderr, "skyweft: warning: %s\n", message);
}

skw_status skw_run_with_context(const skw_option_table *table, skw_words arguments, void *settings,
                                skw_status (*run)(skw_context *context, void *settings)) {
  skw_context_options *options = settings;
  options->struct_size = sizeof *options;
  options->log = print_warning;
  size_t operands = 0;
  SKW_TRY(skw_options_parse(table, arguments, settings, NULL, 0, &operands));
  skw_context *context = NULL;
  SKW_TRY(skw_context_create(options, &context));
  skw_status status = run(context, settings);
  if (status == SKW_OK)
    status = skw_context_finish(context);
  skw_context_destroy(context);
  return status;
}
