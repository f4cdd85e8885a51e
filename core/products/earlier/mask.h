/* Where cleaning may put components. -fits-mask is one plane for the whole job, or a cube with
 * planes for its channels and polarisations. -mask-sources adds discs to that. */
#ifndef SKW_PRODUCTS_EARLIER_MASK_H
#define SKW_PRODUCTS_EARLIER_MASK_H

#include "io/band_list.h"
#include "io/fits_read.h"
#include "vis/observation.h"

typedef struct skw_mask skw_mask;

typedef struct skw_mask_request {
  const char *image, *catalogue; /* either may be NULL */
  double radius;                 /* of the discs, in radians; 0 to take it from the beam */
  bool automatic;                /* -auto-mask finds its own places */
  bool is_casa;                  /* the image is one of CASA's, whose planes count as one */
} skw_mask_request;

/* The observation and the paths must outlive it. Close it even after a failure. */
skw_status skw_mask_open(const skw_observation *observation, const skw_mask_request *request,
                         const skw_fits_frame *frame, skw_mask **opened);
void skw_mask_close(skw_mask *mask);

/* The mask of skw_clean_problem: open where any plane of these output channels and polarisations
 * is. `beam` is their widest, in radians. The caller releases it. */
skw_status skw_mask_draw(skw_context *context, const skw_mask *mask, skw_range channels,
                         skw_range polarizations, double beam, uint8_t **allowed);

/* Of the masks of all the job's planes. */
skw_status skw_mask_checksum(const skw_mask *mask, uint64_t *sum);

#endif
