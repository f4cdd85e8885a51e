/* -cube: one file for all the output channels of a product. */
#ifndef SKW_JOB_CUBES_H
#define SKW_JOB_CUBES_H

#include "job/products.h"

/* The file is committed with its last plane, unless teams have divided the channels. */
skw_status skw_cube_put(skw_run *run, const skw_plane *plane, skw_product product,
                        const skw_pixel_source *pixels);

/* For the leaders of such teams. The others have kept their planes in drafts of their own, which
 * now go into rank 0's files. */
skw_status skw_cubes_gather(skw_run *run, int interval);

#endif
