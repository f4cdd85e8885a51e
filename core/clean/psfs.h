/* What a component of one scale looks like in the residual smoothed to another: the PSF convolved
 * with both kernels. With these, changing scale needs no convolution of the image. */
#ifndef SKW_CLEAN_PSFS_H
#define SKW_CLEAN_PSFS_H

#include "clean/model.h"

typedef struct skw_cross_psf {
  skw_raster table;
  bool borrowed;
  size_t ring_count;
  float *sidelobes; /* [ring_count]: bounds |table| from each ring outwards */
} skw_cross_psf;

typedef struct skw_psfs {
  skw_cross_psf pairs[SKW_MAX_SCALES * (SKW_MAX_SCALES + 1) / 2];
  float *responses;             /* [scales][layers][layers], as skw_minor_request takes them */
  bool visible[SKW_MAX_SCALES]; /* false where no baseline is short enough to see the scale */
} skw_psfs;

/* `images` holds the PSF of each layer. A zeroed or half-made set may be released. */
skw_status skw_psfs_create(const skw_model_basis *basis, const skw_raster *images, double gain,
                           skw_psfs *psfs);
void skw_psfs_release(const skw_clean_device *device, skw_psfs *psfs);

const skw_cross_psf *skw_psfs_pair(const skw_psfs *psfs, size_t first, size_t second);
const float *skw_psfs_response(const skw_psfs *psfs, size_t scale);

/* The distance, in pixels, beyond which the PSF stays at or under `level`. */
int32_t skw_psf_reach(const skw_cross_psf *psf, float level);

#endif
