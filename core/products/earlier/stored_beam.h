/* -reuse-primary-beam: whether an earlier run's beam files fit this job, and reading them. */
#ifndef SKW_PRODUCTS_EARLIER_STORED_BEAM_H
#define SKW_PRODUCTS_EARLIER_STORED_BEAM_H

#include "products/plane.h"

/* Fails unless every beam file of the job is there and fits it. Another program's file can be
 * judged only by its coordinates, so it does not fit a job that names its model. */
skw_status skw_stored_beams_check(const skw_product_settings *settings, bool names_model);

/* The mean of a plane's two hands. Release the pixels even after a failure. */
skw_status skw_stored_beam_load(skw_context *context, const skw_product_settings *settings,
                                skw_plane_index index, float **pixels);

#endif
