/* The large arrays of passes through the beams. */
#ifndef SKW_OPERATOR_BEAM_SCRATCH_H
#define SKW_OPERATOR_BEAM_SCRATCH_H

#include "runtime/scratch.h"

/* Zeroed, it is empty. */
typedef struct skw_beam_scratch {
  skw_scratch whole_pixels, patch_pixels, term_pixels, patch_values, term_values;
} skw_beam_scratch;

static inline void skw_beam_scratch_clear(skw_beam_scratch *scratch) {
  skw_scratch_clear(&scratch->whole_pixels);
  skw_scratch_clear(&scratch->patch_pixels);
  skw_scratch_clear(&scratch->term_pixels);
  skw_scratch_clear(&scratch->patch_values);
  skw_scratch_clear(&scratch->term_values);
}

#endif
