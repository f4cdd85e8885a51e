/* A large array that is kept from one pass to the next, because fresh pages would cost as much as
 * all the work that is done on them. */
#ifndef SKW_RUNTIME_SCRATCH_H
#define SKW_RUNTIME_SCRATCH_H

#include "runtime/memory.h"

/* Zeroed, it is empty. */
typedef struct skw_scratch {
  void *memory;
  size_t bytes;
} skw_scratch;

static inline void skw_scratch_clear(skw_scratch *scratch) {
  skw_release(scratch->memory);
  *scratch = (skw_scratch){0};
}

/* As skw_allocate. It keeps its contents unless it has to grow. Passes differ a little in size, and
 * spare pages cost nothing until they are touched. */
static inline void *skw_scratch_get(skw_scratch *scratch, size_t count, size_t item_size) {
  if (!scratch->memory || count * item_size > scratch->bytes) {
    skw_scratch_clear(scratch);
    count += count / 16;
    scratch->memory = skw_allocate(count, item_size);
    scratch->bytes = count * item_size;
  }
  return scratch->memory;
}

#endif
