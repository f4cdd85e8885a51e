/* Cotton-Schwab cycles: the deconvolver's minor iterations, then data less model, in turn. */
#ifndef SKW_JOB_MAJOR_CYCLE_H
#define SKW_JOB_MAJOR_CYCLE_H

#include "job/group.h"

/* Cleans the set that starts at plane `first`, whose dirty images are in the residuals. */
skw_status skw_clean_set(skw_group *group, size_t first);

#endif
