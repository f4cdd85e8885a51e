/* A mosaic's common resolution. */
#ifndef SKW_MOSAIC_RESOLUTION_H
#define SKW_MOSAIC_RESOLUTION_H

#include "mosaic/projection.h"

/* The beam that the options give, if every tile can reach it; or else the finest that all can. */
skw_status skw_resolution_choose(skw_context *context, const skw_mosaic_options *options,
                                 const skw_projection *projection, const skw_tile *tiles,
                                 size_t count, skw_ellipse *beam);

/* That beam in a tile's own l and m. */
skw_ellipse skw_resolution_in_tile(const skw_projection *projection, const skw_tile *tile,
                                   skw_ellipse beam);

#endif
