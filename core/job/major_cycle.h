/* Cotton-Schwab cycles: the deconvolver's minor iterations, then data less model, in turn. */
#ifndef SKW_JOB_MAJOR_CYCLE_H
#define SKW_JOB_MAJOR_CYCLE_H

#include "job/group.h"

/* Cleans the set that starts at plane `first`, whose dirty images are in the residuals. */
skw_status skw_clean_set(skw_group *group, size_t first);

/* Its two halves, for a caller that gives the deconvolver a state between them. The first leaves
 * the deconvolver NULL if no plane of the set has samples. */
skw_status skw_clean_begin(skw_group *group, size_t first);

typedef struct skw_clean_watch {
  skw_status (*save)(void *user); /* after each step */
  void *user;
  double done, share; /* of the set's progress: what came before this clean, and its own part */
} skw_clean_watch;

/* Goes on from the `cleaning` of the set's first plane. */
skw_status skw_clean_on(skw_group *group, size_t first, const skw_clean_watch *watch);

/* For a mosaic, once its restoring beam is known. skw_clean_set does this itself. */
void skw_warn_of_large_pixels(const skw_group *group);

#endif
