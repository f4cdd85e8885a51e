/* An observation's samples, from memory if they were kept there, and otherwise from the files. */
#ifndef SKW_VIS_STORE_H
#define SKW_VIS_STORE_H

#include "vis/scan.h"

/* Zero it, then set the first two fields. */
typedef struct skw_slab_store {
  skw_observation *observation;
  size_t slab_bytes;

  skw_extent kept; /* what is in memory, or will be once it has been read */
  bool filled;
  skw_slab *slabs;
  size_t bytes;
} skw_slab_store;

typedef struct skw_visit {
  skw_extent extent;
  bool consumes; /* it may change the extent's samples, so they and those below them are let go */
  /* A slab may also hold channels outside the extent, or only such channels. */
  skw_status (*look)(void *user, const skw_slab *slab);
  void *user;
} skw_visit;

/* Lets go of everything. The next visit within `extent` reads all of that, and keeps it. */
void skw_store_keep(skw_slab_store *store, skw_extent extent);
void skw_store_clear(skw_slab_store *store);
bool skw_store_covers(const skw_slab_store *store, skw_extent extent);

skw_status skw_store_visit(skw_slab_store *store, const skw_visit *visit);

#endif
