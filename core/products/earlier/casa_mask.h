/* -casa-mask, through the plugin that reads CASA's tables. */
#ifndef SKW_PRODUCTS_EARLIER_CASA_MASK_H
#define SKW_PRODUCTS_EARLIER_CASA_MASK_H

#include "io/fits_read.h"
#include "skyweft/context.h"

/* Sets the bytes of the frame's pixels that are not zero in any plane. Its coordinates must agree
 * with the frame's to `tolerance` pixels. */
skw_status skw_casa_mask_read(skw_context *context, const char *path, const skw_fits_frame *frame,
                              double tolerance, uint8_t *open);

#endif
