/* CASA's images, which are tables. */
#ifndef SKW_MS_IMAGE_H
#define SKW_MS_IMAGE_H

#include "common.h"

namespace ms {

void read_mask(const Caller &caller, skw_mask_image &mask);

} // namespace ms

#endif
