/* -cube: one file for all the output channels of a product. */
#ifndef SKW_PRODUCTS_CUBES_H
#define SKW_PRODUCTS_CUBES_H

#include "products/delivery.h"

/* The cubes of one interval. Zero it, then set the first three fields. */
typedef struct skw_cubes {
  skw_context *context;
  const skw_product_settings *settings;
  skw_text *files; /* a list, which gets the name of each that is finished */
  skw_fits_writer *writers[SKW_MAX_POLARIZATIONS][SKW_PRODUCTS];
} skw_cubes;

/* The file is committed with its last plane, unless teams have divided the channels. */
skw_status skw_cubes_put(skw_cubes *cubes, const skw_delivery *image);

/* For the leaders of such teams. The others have kept their planes in drafts of their own, which
 * now go into rank 0's files. */
skw_status skw_cubes_gather(skw_cubes *cubes, int interval);

/* Discards those that are not finished. */
void skw_cubes_discard(skw_cubes *cubes);

#endif
