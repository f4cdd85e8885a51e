/* Runs of consecutive indices. */
#ifndef SKW_RUNTIME_RANGE_H
#define SKW_RUNTIME_RANGE_H

#include <stddef.h>

/* From `first` up to, but not including, `end`. */
typedef struct skw_range {
  size_t first, end;
} skw_range;

static inline size_t skw_range_size(skw_range range) {
  return range.end - range.first;
}

/* One of so many nearly equal parts, in order. */
static inline skw_range skw_range_part(skw_range whole, size_t part, size_t parts) {
  const size_t size = skw_range_size(whole);
  return (skw_range){whole.first + part * size / parts, whole.first + (part + 1) * size / parts};
}

#endif
