/* A job's images, which both the host and the primary device can reach, and those that it reads. */
#ifndef SKW_JOB_IMAGES_H
#define SKW_JOB_IMAGES_H

#include "job/stack.h"

/* An image is a mirror that owns its host memory. Does nothing to one that exists already. */
skw_status skw_image_create(const skw_run *run, skw_mirror *image);
/* Zeroed or released images, and a NULL array, are fine. */
void skw_images_release(skw_mirror *images, size_t count);

/* As skw_stack_read, in place of whatever the image held. */
skw_status skw_image_load(const skw_run *run, const skw_stack *stack, const skw_plane *plane,
                          skw_mirror *image);

#endif
