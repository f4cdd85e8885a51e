/* The parts of a tiling that differ in image-domain gridding. */
#ifndef SKW_GRIDDING_TILING_IDG_H
#define SKW_GRIDDING_TILING_IDG_H

#include "gridding/tiling/choose.h"

/* The most samples in a brick. A tower is summed in single precision. */
enum { SKW_IDG_CROWD = 1024 };

/* The padded grid's side over the image's; 0 if single precision cannot reach the tolerance. */
double skw_idg_padding(double tolerance);

/* Chooses the layout, and fills in the tiling's sizes, subgrid pixels and corrections. */
skw_status skw_idg_design(const skw_tiling_request *request, const skw_tile_survey *survey,
                          skw_tile_layout *layout, skw_tiling *tiling);

/* Once the samples are in order, finds their screens and evaluates those on the subgrid. */
skw_status skw_idg_add_screens(const skw_services *services, const skw_tiling_request *request,
                               skw_tiling *tiling);

#endif
