/* The FITS header of a product. */
#ifndef SKW_PRODUCTS_HEADER_H
#define SKW_PRODUCTS_HEADER_H

#include "products/plane.h"

#define SKW_FINGERPRINT_KEY "SKWBEAMF"

/* Fills an empty header. That of a cube leaves out what differs between its planes. */
void skw_plane_header(const skw_product_settings *settings, const skw_plane *plane,
                      skw_product product, skw_text *header);

/* Even steps from the first interval to the last. */
skw_fits_times skw_time_axis(const skw_observation *observation);

/* Of what shapes an interval's primary beam, but is not among its coordinates. */
skw_label skw_beam_fingerprint(const skw_product_settings *settings, int interval);

#endif
