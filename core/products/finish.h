/* What a plane's images become: its beam, its restored image, and those divided by the primary
 * beam. Nothing here keeps any state, so planes may be finished side by side. */
#ifndef SKW_PRODUCTS_FINISH_H
#define SKW_PRODUCTS_FINISH_H

#include "products/delivery.h"

/* For a channel that has just been loaded, with the plane of its first polarisation. */
skw_status skw_finish_channel(const skw_outlet *outlet, const skw_plane *plane);
/* The files of the primary beam itself. */
skw_status skw_finish_response(const skw_outlet *outlet, const skw_plane *plane);

/* Sets the plane's beam. */
skw_status skw_finish_psf(const skw_outlet *outlet, skw_plane *plane, const float *psf);
skw_status skw_finish_dirty(const skw_outlet *outlet, skw_plane *plane, const float *dirty);
/* The residual becomes the restored image. */
skw_status skw_finish_cleaned(const skw_outlet *outlet, skw_plane *plane, float *residual,
                              const float *model);

/* Writes the components of an interval, and again with true fluxes if there is a primary beam.
 * `channels` are the planes of the first polarisation. It changes the sky. */
skw_status skw_finish_sources(const skw_outlet *outlet, const skw_plane *channels, skw_sky *sky);

#endif
