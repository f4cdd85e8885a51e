/* Where an input's stations, and the facets, are in one table of an H5parm. */
#ifndef SKW_EFFECTS_FACETS_SOLUTION_MATCH_H
#define SKW_EFFECTS_FACETS_SOLUTION_MATCH_H

#include "effects/facets/map.h"
#include "vis/gains/match.h"

/* The arrays are in the table's memory. */
typedef struct skw_solution_match {
  skw_gain_match stations;
  size_t *directions; /* of each facet */
} skw_solution_match;

/* Fails if the table cannot serve the input, and warns if it does so only in part. */
skw_status skw_solution_match_find(const skw_observation *observation, const skw_input *input,
                                   const skw_facet_map *map, skw_held_table *held,
                                   skw_solution_match *match);

#endif
