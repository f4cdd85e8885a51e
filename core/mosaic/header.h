/* The FITS header that a mosaic and its noise map share. */
#ifndef SKW_MOSAIC_HEADER_H
#define SKW_MOSAIC_HEADER_H

#include "mosaic/projection.h"

void skw_mosaic_header(const skw_projection *projection, const skw_tile *tiles, size_t count,
                       skw_ellipse beam, skw_text *header);

#endif
