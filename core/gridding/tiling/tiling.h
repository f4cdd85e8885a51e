/* The tiling service of skyweft/tiling.h. */
#ifndef SKW_GRIDDING_TILING_TILING_H
#define SKW_GRIDDING_TILING_TILING_H

#include "skyweft/services.h"

skw_status skw_tiling_create(const skw_services *services, const skw_tiling_request *request,
                             skw_tiling **tiling);
void skw_tiling_destroy(skw_tiling *tiling);
skw_status skw_tiling_create_double(const skw_services *services, const skw_tiling_request *request,
                                    skw_tiling **tiling);
void skw_tiling_destroy_double(skw_tiling *tiling);

/* What a padded grid in host memory stays under, if the tolerance allows and memory is ample. */
double skw_grid_ceiling(const skw_geometry *geometry);

/* The least that one padded grid can take, and the most that is of use, for baselines of up to
 * `reach` wavelengths. */
typedef struct skw_grid_bytes {
  double least, most;
} skw_grid_bytes;
skw_grid_bytes skw_grid_memory(const skw_geometry *geometry, double tolerance, double reach);
skw_grid_bytes skw_grid_memory_double(const skw_geometry *geometry, double tolerance, double reach);
skw_grid_bytes skw_idg_grid_memory(const skw_geometry *geometry, double tolerance, double reach);

/* About the side of the subgrid that screens of this bandwidth need, in cycles across the image. */
uint32_t skw_idg_usual_side(double cycles);

#endif
