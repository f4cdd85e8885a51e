/* The files that hold one image each. */
#ifndef SKW_PRODUCTS_FILES_H
#define SKW_PRODUCTS_FILES_H

#include "products/delivery.h"

/* Fails if any file of the job could not be created. */
skw_status skw_check_outputs(skw_context *context, const skw_product_settings *settings);

/* Writes an image's FITS file and its preview, as far as it has them. */
skw_status skw_write_files(skw_context *context, const skw_product_settings *settings,
                           const skw_delivery *image);
/* Adds their names to a list. */
void skw_list_files(const skw_product_settings *settings, const skw_delivery *image,
                    skw_text *list);

skw_status skw_save_png(skw_context *context, const char *path, const skw_pixels *pixels);

#endif
