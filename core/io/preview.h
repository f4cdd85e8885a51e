/* A picture of an image for the eye: north up, east left, with an asinh stretch. */
#ifndef SKW_IO_PREVIEW_H
#define SKW_IO_PREVIEW_H

#include "io/text.h"

typedef struct skw_preview {
  skw_text png;
  float low, high; /* the values at the two ends of the colour scale */
} skw_preview;

/* Part of an image: `stride` floats lie between its rows. */
typedef struct skw_preview_source {
  const float *pixels;
  size_t width, height, stride;
} skw_preview_source;

/* An image larger than `side` is reduced, keeping its point sources, and a small one is enlarged.
 * Release `png` even after a failure. */
skw_status skw_preview_create(const skw_preview_source *source, size_t side, int threads,
                              skw_preview *preview);

#endif
