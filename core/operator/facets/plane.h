/* The operator's work on a loaded plane, through facets. */
#ifndef SKW_OPERATOR_FACETS_PLANE_H
#define SKW_OPERATOR_FACETS_PLANE_H

#include "operator/state.h"

/* Sums the powers of a weighted slab, and keeps it. `kept` is false if it did not fit, or the
 * samples are streamed. */
skw_status skw_facet_plane_load(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                                bool *kept);
/* Once it has its statistics and its beam: adds other ranks' powers, and finds the response. */
skw_status skw_facet_plane_finish(skw_operator *op, skw_loaded_plane *plane);

/* For the next images, in place of the polarisation's last model. */
skw_status skw_facet_plane_set_model(skw_operator *op, skw_loaded_plane *plane, size_t polarization,
                                     const skw_plane_model *model);

/* Each adds to the host's pixels, which are zero. */
skw_status skw_facet_plane_image(skw_operator *op, skw_loaded_plane *plane, size_t polarization,
                                 float *image);
skw_status skw_facet_plane_psf(skw_operator *op, skw_loaded_plane *plane, const skw_geometry *patch,
                               const skw_patch_pass *pass, float *pixels);

#endif
