/* Work that reports on the terminal, and that a signal ends in good order. */
#ifndef SKW_CLI_INTERRUPTIBLE_H
#define SKW_CLI_INTERRUPTIBLE_H

#include "runtime/context.h"

/* Calls `run` with a context made from the options, whose size and callbacks are filled in. */
skw_status skw_run_interruptible(skw_context_options options, const void *settings,
                                 skw_status (*run)(skw_context *context, const void *settings));

#endif
