/* The route of effects that are taken in one direction for each facet. They are applied to the
 * samples themselves, so they may differ in any way between stations, times and channels.
 *
 * With R the correlations that a unit of a polarisation gives through them, and <> the mean by
 * imaging weight, a facet's image is that of R^H V, divided by the root of its power p = <|R|^2>.
 * That leaves the noise the same in every facet, and shows the sky times the root of p.
 */
#ifndef SKW_EFFECTS_FACETS_FACETS_H
#define SKW_EFFECTS_FACETS_FACETS_H

#include "effects/facets/map.h"

typedef struct skw_facets {
  skw_facet_map map;
  skw_effects effects;
  const skw_pointings *pointings;
  bool has_beam; /* among the effects */
  /* The correlations that are used: 2 or 4. With 0, the matrices count as scalars, and multiply
   * each polarisation as it is. */
  size_t hands;
} skw_facets;

/* The slab columns that the route needs. */
static inline unsigned skw_facet_columns(const skw_facets *facets) {
  return SKW_SLAB_STATIONS | SKW_SLAB_TIMES | SKW_SLAB_ONE_WEIGHT |
         (facets->hands ? SKW_SLAB_PARALLEL_HANDS : 0) |
         (facets->hands > 2 ? SKW_SLAB_CROSS_HANDS : 0);
}

#endif
