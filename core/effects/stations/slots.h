/* The stretches of time over which a station's beam is held constant. */
#ifndef SKW_EFFECTS_STATIONS_SLOTS_H
#define SKW_EFFECTS_STATIONS_SLOTS_H

#include "vis/observation.h"

typedef struct skw_beam_slot {
  double middle;         /* between its first and last time steps, in MJD seconds */
  double to_earth[3][3]; /* from J2000 to ITRF then, to about 15 arcseconds: UT1 is taken as UTC */
} skw_beam_slot;

/* Zeroed, it is empty. */
typedef struct skw_beam_slots {
  size_t count;
  double *starts;
  skw_beam_slot *items;
} skw_beam_slots;

/* For all the inputs' time steps. Each is shorter than `seconds`. Release them even after a
 * failure. */
skw_status skw_beam_slots_find(const skw_observation *observation, double seconds,
                               skw_beam_slots *slots);
void skw_beam_slots_release(skw_beam_slots *slots);

#endif
