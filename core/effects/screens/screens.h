/* A list of effects as the public skw_screens, which image-domain gridding takes.
 *
 * There is a screen for each slot of time, station and band of frequency. A slot or a band ends
 * wherever one of any effect does.
 */
#ifndef SKW_EFFECTS_SCREENS_SCREENS_H
#define SKW_EFFECTS_SCREENS_SCREENS_H

#include "gridding/effect.h"
#include "vis/selection.h"

typedef struct skw_effect_screens {
  skw_screens screens; /* numbered as [slots.count][stations][bands.count] */
  skw_effects effects;
  skw_geometry geometry;
  skw_steps slots, bands; /* at least one of each */
  size_t stations;
  bool same_for_all; /* then one station stands for any */
  bool unitary;
  size_t first_feed;
} skw_effect_screens;

/* For effects that skw_effects_sort gave to this route, and the polarisations that are imaged.
 * Destroy them even after a failure. */
skw_status skw_effect_screens_create(const skw_effects *effects, const skw_geometry *geometry,
                                     const skw_correlation *polarizations, size_t count,
                                     skw_effect_screens **created);
void skw_effect_screens_destroy(skw_effect_screens *screens);

/* What the gridder's tables take, for that share of the screens at once, with the response. */
size_t skw_effect_screens_bytes(const skw_effect_screens *screens, double share);

#endif
