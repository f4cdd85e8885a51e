/* A job's images, which both the host and the primary device can reach, and those that it reads. */
#ifndef SKW_IMAGING_JOB_IMAGES_H
#define SKW_IMAGING_JOB_IMAGES_H

#include "imaging/job/plane.h"
#include "io/fits_read.h"

/* An image is a mirror that owns its host memory. Does nothing to one that exists already. */
skw_status skw_image_create(const skw_run *run, skw_mirror *image);
/* Zeroed or released images, and a NULL array, are fine. */
void skw_images_release(skw_mirror *images, size_t count);

/* Reads an earlier run's file, which must fit the run's frame and the plane's polarisation. With
 * no `image`, it only checks. A blank plane reads as zeros; a model must be finite. */
skw_status skw_image_load(const skw_run *run, const char *prefix, const skw_plane *plane,
                          skw_product product, skw_mirror *image);

/* Checks that file for every plane of the job. */
skw_status skw_images_check(const skw_run *run, const char *prefix, skw_product product);

/* Sets run->mask from -fits-mask. */
skw_status skw_mask_load(skw_run *run);

#endif
