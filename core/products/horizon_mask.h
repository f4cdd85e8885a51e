/* The file of -horizon-mask. */
#ifndef SKW_PRODUCTS_HORIZON_MASK_H
#define SKW_PRODUCTS_HORIZON_MASK_H

#include "products/plane.h"

/* Writes PREFIX-horizon-mask.fits: 1 where components may lie, and 0 elsewhere. */
skw_status skw_write_horizon_mask(skw_context *context, const skw_product_settings *settings,
                                  const skw_clean_settings *clean);

#endif
