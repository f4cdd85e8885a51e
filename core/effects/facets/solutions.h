/* Direction-dependent solutions from H5parm files, as an effect that differs between facets. */
#ifndef SKW_EFFECTS_FACETS_SOLUTIONS_H
#define SKW_EFFECTS_FACETS_SOLUTIONS_H

#include "effects/facets/map.h"

typedef struct skw_solution_request {
  const char *files, *tables; /* each with commas between */
  bool any_directions;        /* there need not be as many as there are facets */
} skw_solution_request;

typedef struct skw_facet_solutions skw_facet_solutions;

/* Warns of stations and times that the tables lack. Destroy them even after a failure. */
skw_status skw_facet_solutions_read(const skw_observation *observation, const skw_facet_map *map,
                                    const skw_solution_request *request,
                                    skw_facet_solutions **solutions);
void skw_facet_solutions_destroy(skw_facet_solutions *solutions);

const skw_effect *skw_facet_solutions_effect(const skw_facet_solutions *solutions);
size_t skw_facet_solutions_bytes(const skw_facet_solutions *solutions);

#endif
