/* The large arrays of passes through the beams. They are kept from one pass to the next, because
 * fresh pages would cost as much as all the work that is done on them. */
#ifndef SKW_OPERATOR_BEAM_SCRATCH_H
#define SKW_OPERATOR_BEAM_SCRATCH_H

#include "runtime/memory.h"

typedef enum skw_beam_array {
  SKW_WHOLE_PIXELS,
  SKW_PATCH_PIXELS,
  SKW_TERM_PIXELS,
  SKW_PATCH_VALUES,
  SKW_TERM_VALUES,
  SKW_BEAM_ARRAYS
} skw_beam_array;

/* Zeroed, it is empty. */
typedef struct skw_beam_scratch {
  void *arrays[SKW_BEAM_ARRAYS];
  size_t bytes[SKW_BEAM_ARRAYS];
} skw_beam_scratch;

/* As skw_allocate. An array keeps its contents unless it has to grow. Pointing sets differ a little
 * in size, and spare pages cost nothing until they are touched. */
static inline void *skw_beam_scratch_get(skw_beam_scratch *scratch, skw_beam_array array,
                                         size_t count, size_t item_size) {
  if (!scratch->arrays[array] || count * item_size > scratch->bytes[array]) {
    count += array == SKW_WHOLE_PIXELS ? 0 : count / 16;
    skw_release(scratch->arrays[array]);
    scratch->arrays[array] = skw_allocate(count, item_size);
    scratch->bytes[array] = count * item_size;
  }
  return scratch->arrays[array];
}

static inline void skw_beam_scratch_clear(skw_beam_scratch *scratch) {
  for (int array = 0; array < SKW_BEAM_ARRAYS; array++)
    skw_release(scratch->arrays[array]);
  *scratch = (skw_beam_scratch){0};
}

#endif
