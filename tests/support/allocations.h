/* Lets a test fail the core's small allocations. Include it in one file of a program. */
#ifndef SKW_TESTS_ALLOCATIONS_H
#define SKW_TESTS_ALLOCATIONS_H

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

/* So many succeed, and the next fails. It is negative afterwards. */
static atomic_long allocations_left = -1;

/* Hidden, so that it takes the C library's place only in the core, which is linked in here. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("hidden"))) int posix_memalign(void **block, size_t alignment,
                                                         size_t bytes) {
  *block = allocations_left-- == 0 ? NULL : memalign(alignment, bytes);
  return *block ? 0 : ENOMEM;
}

#endif
