/* -dd-psf-grid: a PSF for each of some equal boxes of the image. */
#ifndef SKW_JOB_BOX_PSFS_H
#define SKW_JOB_BOX_PSFS_H

#include "job/group.h"

/* Before the work: refuses boxes that have no PSF. */
skw_status skw_box_psfs_check(const skw_job_setup *setup);

/* For every rank that has samples of the group's channel `c`. The first of them writes the files.
 */
skw_status skw_box_psfs_write(const skw_group *group, size_t c);

#endif
