/* The mosaic's pixels on the sky, and where each tile falls among them. */
#ifndef SKW_MOSAIC_PROJECTION_H
#define SKW_MOSAIC_PROJECTION_H

#include "math/rotation.h"
#include "mosaic/tile.h"

/* The geometry's l and m are the projection's plane. For CEA, whose centre is on the equator, they
 * are right ascension and the sine of declination. */
typedef struct skw_projection {
  skw_projection_kind kind;
  double ra, dec;
  skw_geometry geometry;
  bool closed; /* it goes right round the sky, so that its last column touches its first */
} skw_projection;

/* Columns may run past either end of a closed projection. */
typedef struct skw_footprint {
  long first_x, end_x, first_y, end_y;
} skw_footprint;

const char *skw_projection_name(skw_projection_kind kind);

/* The least grid that holds the tiles, with no pixel longer than `pixel` on either side. */
skw_status skw_projection_choose(const skw_tile *tiles, size_t count, skw_projection_kind wanted,
                                 double pixel, skw_projection *projection);

skw_footprint skw_projection_footprint(const skw_projection *projection,
                                       const skw_fits_frame *tile);

/* From the middle of a tile to the axes in which the mosaic's restoring beam is given: the plane's,
 * or for CEA those of the sky. */
skw_stretch skw_projection_stretch(const skw_projection *projection, const skw_fits_frame *tile);

/* The tile's x and y for each of `count` pixels of a row. NaN where the tile cannot see one. */
void skw_projection_locate(const skw_projection *projection, const skw_fits_frame *tile, size_t x,
                           size_t y, size_t count, double (*places)[2]);

#endif
