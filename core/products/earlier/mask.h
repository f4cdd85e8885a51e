/* -fits-mask: one plane for the whole job, or a cube with planes for its channels and
 * polarisations. */
#ifndef SKW_PRODUCTS_EARLIER_MASK_H
#define SKW_PRODUCTS_EARLIER_MASK_H

#include "io/band_list.h"
#include "io/fits_read.h"
#include "vis/observation.h"

typedef struct skw_mask skw_mask;

/* The observation and the path must outlive it. Close it even after a failure. */
skw_status skw_mask_open(const skw_observation *observation, const char *path,
                         const skw_fits_frame *frame, skw_mask **opened);
void skw_mask_close(skw_mask *mask);

/* A byte for each pixel, which is 1 where any plane of these output channels and polarisations
 * allows components. The caller releases it. */
skw_status skw_mask_draw(skw_context *context, const skw_mask *mask, skw_range channels,
                         skw_range polarizations, uint8_t **allowed);

/* Of the masks of all the job's planes. */
skw_status skw_mask_checksum(const skw_mask *mask, uint64_t *sum);

#endif
