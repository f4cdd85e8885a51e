/* The different pointings of an observation. An effect is told one by its index here. */
#ifndef SKW_EFFECTS_POINTINGS_H
#define SKW_EFFECTS_POINTINGS_H

#include "math/rotation.h"
#include "vis/slab.h"

typedef struct skw_pointing {
  double ra, dec;
  double frame_ra, frame_dec; /* the phase centre of its samples */
  skw_rotation rotation;      /* from that centre */
} skw_pointing;

/* Zeroed, it is empty. */
typedef struct skw_pointings {
  size_t count;
  skw_pointing *items;
} skw_pointings;

/* Those of the selected fields. Release them even after a failure. */
skw_status skw_pointings_list(const skw_observation *observation, skw_pointings *pointings);
void skw_pointings_release(skw_pointings *pointings);

/* Zero if none are listed. */
size_t skw_pointing_of(const skw_pointings *pointings, const skw_slab *slab);

#endif
