/* The FITS header of a product. */
#ifndef SKW_PRODUCTS_HEADER_H
#define SKW_PRODUCTS_HEADER_H

#include "products/plane.h"

#define SKW_FINGERPRINT_KEY "SKWBEAMF"

/* Fills an empty header. With SKW_CHANNEL_CUBE, it leaves out what differs between channels. */
void skw_plane_header(const skw_product_settings *settings, const skw_plane *plane,
                      skw_product product, skw_text *header);

/* Of what shapes an interval's primary beam, but is not among its coordinates. */
skw_label skw_beam_fingerprint(const skw_product_settings *settings, int interval);

#endif
