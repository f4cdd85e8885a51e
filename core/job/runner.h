/* What a runner does with a group. */
#ifndef SKW_JOB_RUNNER_H
#define SKW_JOB_RUNNER_H

#include "job/team.h"

/* Images, cleans and delivers the planes that the operator has loaded, and keeps their models. */
skw_status skw_run_group(skw_group *group);

/* The PSFs or the dirty images of some planes, on the device and the host. With -continue, a dirty
 * image is what the earlier model leaves, and the group must have no deconvolver. */
skw_status skw_group_images(skw_group *group, skw_image_kind kind, skw_range planes,
                            skw_mirror *images);

/* Delivers a group of one set that has its PSFs and has been cleaned, with nothing sent so far. */
skw_status skw_deliver_cleaned(skw_group *group);

#endif
