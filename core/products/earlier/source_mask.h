/* -mask-sources: a disc about each listed source. */
#ifndef SKW_PRODUCTS_EARLIER_SOURCE_MASK_H
#define SKW_PRODUCTS_EARLIER_SOURCE_MASK_H

#include "io/fits_header.h"
#include "sky/sources.h"

typedef struct skw_mask_disc {
  double x, y; /* pixels */
  double size; /* radians: the source's own, which is added to the radius */
} skw_mask_disc;

/* Zeroed, there is no list. Release the discs. */
typedef struct skw_source_mask {
  skw_geometry geometry;
  double radius; /* radians; 0 to take it from the beam */
  size_t count;
  skw_mask_disc *discs;
} skw_source_mask;

skw_status skw_source_mask_load(skw_context *context, const char *path, const skw_fits_frame *frame,
                                double radius, skw_source_mask *mask);

/* Sets the discs' pixels to SKW_MASK_LISTED. `beam` is its major axis, in radians. */
void skw_source_mask_draw(const skw_source_mask *mask, double beam, uint8_t *pixels);

/* Adds nothing if there is no list. */
void skw_source_mask_checksum(const skw_source_mask *mask, uint64_t *sum);

#endif
