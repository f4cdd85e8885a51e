/* Callers' structs that begin with their size, which may be from an older or a newer release. */
#ifndef SKW_RUNTIME_SIZED_H
#define SKW_RUNTIME_SIZED_H

#include <string.h>

#include "runtime/error.h"

/* Into a zeroed struct of ours. A longer one is fine while it sets nothing new. */
static inline skw_status skw_copy_sized(const char *name, const void *from, void *to, size_t size) {
  size_t given = 0;
  memcpy(&given, from, sizeof given);
  if (given < sizeof given)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s has no struct_size", name);
  for (size_t i = size; i < given; i++)
    if (((const char *)from)[i] != 0)
      return skw_fail(SKW_ERROR_UNSUPPORTED, "%s needs a newer skyweft than %s", name,
                      skw_version());
  memcpy(to, from, given < size ? given : size);
  return SKW_OK;
}

#endif
