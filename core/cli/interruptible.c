#include "cli/interruptible.h"

#include <signal.h>

#include "cli/terminal.h"

static skw_context *_Atomic running;

static void cancel(int number) {
  (void)number;
  skw_context *context = running;
  if (context)
    skw_context_cancel(context);
}

/* Ending in good order removes unfinished files. A second signal ends the run at once. */
static void cancel_on_signals(skw_context *context) {
  const struct sigaction action = {.sa_handler = cancel, .sa_flags = SA_RESTART | SA_RESETHAND};
  running = context;
  (void)sigaction(SIGINT, &action, NULL);
  (void)sigaction(SIGTERM, &action, NULL);
  (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error that names the file */
}

skw_status skw_run_interruptible(skw_context_options options, const void *settings,
                                 skw_status (*run)(skw_context *context, const void *settings)) {
  skw_terminal terminal = skw_terminal_open(stdout, stderr);
  options.struct_size = sizeof options;
  options.log = skw_terminal_log;
  options.progress = skw_terminal_progress;
  options.user = &terminal;
  skw_context *context = NULL;
  SKW_TRY(skw_context_create(&options, &context));
  cancel_on_signals(context);
  const skw_status status = run(context, settings);
  running = NULL;
  skw_terminal_close(&terminal);
  skw_context_destroy(context);
  return status;
}
