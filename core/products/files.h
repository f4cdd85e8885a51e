/* The files that hold one image each. */
#ifndef SKW_PRODUCTS_FILES_H
#define SKW_PRODUCTS_FILES_H

#include "products/delivery.h"

/* Fails if any file of the job could not be created. */
skw_status skw_check_outputs(skw_context *context, const skw_product_settings *settings);

bool skw_has_files(const skw_product_settings *settings, const skw_delivery *image);
/* Writes an image's FITS file and its preview, as far as it has them. */
skw_status skw_write_files(skw_context *context, const skw_product_settings *settings,
                           const skw_delivery *image);
/* The system takes the writes to one file in turn, so several files go faster together. This writes
 * those of up to SKW_FILES_AT_ONCE images that have just a FITS file, and marks them as saved. */
enum { SKW_FILES_AT_ONCE = 16 };
skw_status skw_write_together(skw_context *context, const skw_product_settings *settings,
                              size_t count, skw_delivery *images);
/* Adds the names of an image's files to a list. */
void skw_list_files(const skw_product_settings *settings, const skw_delivery *image,
                    skw_text *list);

skw_status skw_save_png(skw_context *context, const char *path, const skw_pixels *pixels);

#endif
