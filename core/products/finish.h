/* What a plane's images become: its beam, its restored image, and those divided by the primary
 * beam. Nothing here keeps any state, so planes may be finished side by side. */
#ifndef SKW_PRODUCTS_FINISH_H
#define SKW_PRODUCTS_FINISH_H

#include "products/delivery.h"

/* For a channel that has just been loaded, with the plane of its first polarisation. */
skw_status skw_finish_channel(const skw_outlet *outlet, const skw_plane *plane);
/* The files of the primary beam itself. */
skw_status skw_finish_response(const skw_outlet *outlet, const skw_plane *plane);

/* Only sets the beam, for a PSF that is not to be delivered. */
skw_status skw_choose_restoring_beam(const skw_outlet *outlet, skw_plane *plane, const float *psf);

/* These take the host's images of some channels of one polarisation. The first sets their beams. */
skw_status skw_finish_psfs(const skw_outlet *outlet, size_t count, skw_plane *planes,
                           const skw_mirror *psfs);
skw_status skw_finish_dirty(const skw_outlet *outlet, size_t count, skw_plane *planes,
                            const skw_mirror *images);

/* After cleaning, in this order. The second turns one plane's residual into its restored image. */
skw_status skw_finish_residuals(const skw_outlet *outlet, size_t count, const skw_plane *planes,
                                const skw_mirror *residuals);
skw_status skw_finish_model(const skw_outlet *outlet, skw_plane *plane, float *residual,
                            const float *model);
skw_status skw_finish_restored(const skw_outlet *outlet, size_t count, const skw_plane *planes,
                               const skw_mirror *images);

/* Writes the components of an interval, and again with true fluxes if there is a primary beam.
 * `channels` are the planes of the first polarisation. It changes the sky. */
skw_status skw_finish_sources(const skw_outlet *outlet, const skw_plane *channels, skw_sky *sky);

#endif
