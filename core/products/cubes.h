/* -cube: one file for all the output channels of a product, or for all its intervals too. */
#ifndef SKW_PRODUCTS_CUBES_H
#define SKW_PRODUCTS_CUBES_H

#include "products/delivery.h"

typedef struct skw_cube {
  skw_fits_writer *writer;
  size_t planes; /* that have been put */
} skw_cube;

/* Those that are being written. Zero it, then set the first three fields. */
typedef struct skw_cubes {
  skw_context *context;
  const skw_product_settings *settings;
  skw_text *files; /* a list, which gets the name of each that is finished */
  skw_cube open[2][SKW_MAX_POLARIZATIONS][SKW_PRODUCTS]; /* of the channels, then of their means */
} skw_cubes;

/* Warns if the axes' even steps miss some planes' frequencies or times. */
void skw_cubes_check_axes(skw_context *context, const skw_product_settings *settings);

/* The file is committed with its last plane, unless teams have divided its planes. */
skw_status skw_cubes_put(skw_cubes *cubes, const skw_delivery *image);

/* For the leaders of such teams. The others have kept their planes in drafts of their own, which
 * now go into rank 0's files. */
skw_status skw_cubes_gather(skw_cubes *cubes, int interval);

/* Discards those that are not finished. */
void skw_cubes_discard(skw_cubes *cubes);

#endif
