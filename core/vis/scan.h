/* A pass over an observation, slab by slab. Several may run at once. */
#ifndef SKW_VIS_SCAN_H
#define SKW_VIS_SCAN_H

#include "vis/slab.h"

typedef struct skw_scan {
  skw_extent extent;
  size_t slab_bytes; /* what one slab may take once it holds samples; it has at least a row */
  bool for_model;    /* only the inputs that take a model */
  /* Gets each slab, with coordinates but no samples, and owns it even if it fails. */
  skw_status (*take)(void *user, skw_slab *slab);
  void *user;
  unsigned columns;                 /* a sum of skw_slab_column */
  skw_status (*settle)(void *user); /* NULL, or waits until the slabs so far have been read */
} skw_scan;

skw_status skw_scan_run(skw_context *context, skw_observation *observation, const skw_scan *scan);

#endif
