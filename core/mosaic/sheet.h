/* A tile's pixels, at the mosaic's resolution and ready to be interpolated. */
#ifndef SKW_MOSAIC_SHEET_H
#define SKW_MOSAIC_SHEET_H

#include "mosaic/smooth.h"
#include "mosaic/tile.h"

enum { SKW_SHEET_TAPS = 8 };

typedef struct skw_sheet {
  const skw_fits_frame *frame;
  float *values; /* all finite */
  /* Its peak is 1. It is zero below the limit, and where the kernel or the taps would reach a blank
   * pixel or the edge. */
  float *response;
  double noise; /* where the response is 1; zero if the tile has nothing to give */
} skw_sheet;

/* The most memory that loading takes. `beam` is the common one, in the tile's own l and m. */
size_t skw_sheet_bytes(const skw_tile *tile, skw_ellipse beam);

/* Release it even after a failure. */
skw_status skw_sheet_load(skw_smoother *smoother, const skw_tile *tile, skw_ellipse beam,
                          double limit, skw_sheet *sheet);
void skw_sheet_release(skw_sheet *sheet);

#endif
