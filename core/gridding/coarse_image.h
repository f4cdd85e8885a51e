/* The coarsest pixels that hold all that some nodes show in an image. Most images have several
 * times as many pixels as that, and a pass of the gridder pays for each. */
#ifndef SKW_GRIDDING_COARSE_IMAGE_H
#define SKW_GRIDDING_COARSE_IMAGE_H

#include "math/resample.h"

/* Along each axis it has either the image's own pixels, or larger ones and a margin. Zeroed, it is
 * empty. */
typedef struct skw_coarse_image {
  skw_geometry geometry;
  double bands[2];          /* as from skw_find_bands */
  skw_resampler refine[2];  /* to the image */
  skw_resampler coarsen[2]; /* their transposes, which take a model here */
} skw_coarse_image;

typedef struct skw_coarse_request {
  const skw_geometry *fine;
  const skw_coordinates *nodes;
  const float *mask; /* as in skw_gridder_request */
  double bandwidth;  /* of what will multiply the nodes' waves. Infinity keeps the pixels */
  double tolerance;
  size_t most_taps; /* of the interpolation: a multiple of 8 from 16 to SKW_RESAMPLE_MOST_TAPS */
} skw_coarse_request;

/* The fastest waves in the image, in cycles for a unit of l and of m. They may be infinite. */
void skw_find_bands(int threads, const skw_coarse_request *request, double bands[2]);

/* Clear it even after a failure. */
skw_status skw_coarse_image_create(int threads, const skw_coarse_request *request,
                                   skw_coarse_image *coarse);
void skw_coarse_image_clear(skw_coarse_image *coarse);

#endif
