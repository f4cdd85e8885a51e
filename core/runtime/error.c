#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[2048];

skw_status skw_fail(skw_status status, const char *format, ...) {
  char message[sizeof last_error];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(last_error, message, strlen(message) + 1);
  return status;
}

const char *skw_last_error(void) {
  return last_error;
}
