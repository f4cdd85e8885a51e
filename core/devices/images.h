/* Images that both the host and a device can reach: mirrors that own their host memory. */
#ifndef SKW_DEVICES_IMAGES_H
#define SKW_DEVICES_IMAGES_H

#include "devices/processor.h"

/* Does nothing to one that exists already. */
skw_status skw_image_create(const skw_processor *processor, size_t pixels, skw_mirror *image);
/* From pixels of skw_allocate, which it takes even if it fails, in place of any that it held. */
skw_status skw_image_adopt(const skw_processor *processor, size_t pixels, float *values,
                           skw_mirror *image);
/* Zeroed or released images, and a NULL array, are fine. */
void skw_images_release(skw_mirror *images, size_t count);

#endif
