/* The measurement equation with screens, as a direct sum in double precision. It is the gridder
 * direct-ft, and the truth for image-domain gridding. */
#ifndef SKW_GRIDDING_DIRECT_SCREENS_H
#define SKW_GRIDDING_DIRECT_SCREENS_H

#include "skyweft/services.h"

typedef struct skw_direct_sum {
  const skw_services *services;
  const skw_geometry *geometry;
  const skw_coordinates *coordinates;
  const float *mask;          /* NULL, or as in skw_gridder_request */
  const skw_screens *screens; /* or NULL */
} skw_direct_sum;

/* image += scale Re A^H (weights * values). Either array may be NULL, for ones. */
skw_status skw_direct_sum_image(const skw_direct_sum *sum, const skw_complex *values,
                                const float *weights, double scale, float *image);

/* values = A model, and zero where masked. The cost goes with the pixels that are not zero. */
skw_status skw_direct_sum_predict(const skw_direct_sum *sum, const float *model,
                                  skw_complex *values);

#endif
