/* Failures: a status goes up the stack, and the message waits in the failing thread. */
#ifndef SKW_RUNTIME_ERROR_H
#define SKW_RUNTIME_ERROR_H

#include "skyweft/context.h"

/* Keeps the message for skw_last_error, and returns `status`. The arguments may include the last
 * error itself, to put a file's name in front of it. */
skw_status skw_fail(skw_status status, const char *format, ...) SKW_PRINTF(2, 3);

#endif
