/* Linear mosaics of finished tiles. */
#ifndef SKW_MOSAIC_MOSAIC_H
#define SKW_MOSAIC_MOSAIC_H

#include "runtime/context.h"
#include "skyweft/mosaic.h"

/* As skw_mosaic, with options that have been checked, and a beam limit. */
skw_status skw_mosaic_join(skw_context *context, const skw_mosaic_options *options);

#endif
