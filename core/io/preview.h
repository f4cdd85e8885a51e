/* A picture of an image for the eye: north up, east left, with an asinh stretch. */
#ifndef SKW_IO_PREVIEW_H
#define SKW_IO_PREVIEW_H

#include "io/pixels.h"
#include "io/text.h"

typedef struct skw_preview {
  skw_text png;
  size_t width;    /* of the source */
  float low, high; /* the values at the two ends of the colour scale */
} skw_preview;

/* An image larger than `side` is reduced, keeping its point sources, and a small one is enlarged.
 * Release `png` even after a failure. */
skw_status skw_preview_create(const skw_pixels *source, size_t side, int threads,
                              skw_preview *preview);

/* The same for a small map of weights, on a logarithmic scale from zero. */
skw_status skw_preview_density(const skw_pixels *source, skw_preview *preview);

#endif
