/* Weight factors from the density of a feed's samples: of one plane, or of a whole band. */
#ifndef SKW_OPERATOR_BAND_WEIGHTS_H
#define SKW_OPERATOR_BAND_WEIGHTS_H

#include "vis/feed.h"
#include "vis/weights/grid.h"

/* As in WSClean, the first polarisation's weights make the density for all of them. `sharers` have
 * the rest of the samples. */
skw_status skw_fill_weight_grid(skw_weight_grid *grid, skw_feed *feed, size_t place,
                                skw_extent extent, skw_ranks *sharers);

/* The grid that all the groups of an interval share under multi-frequency weighting. */
typedef struct skw_band_weights skw_band_weights;

/* For this rank's intervals, which each have so many groups. */
skw_status skw_band_weights_create(const skw_observation *observation, size_t groups,
                                   skw_band_weights **weights);
/* NULL is fine. */
void skw_band_weights_destroy(skw_band_weights *weights);

/* The first group to ask fills the grid, and the others wait. `grid` must be initialised and empty,
 * and gets a copy that keeps its own context. Give it back rather than clear it, once for each
 * group. */
skw_status skw_band_weights_borrow(skw_band_weights *weights, size_t interval, skw_feed *feed,
                                   size_t place, skw_weight_grid *grid);
void skw_band_weights_give_back(skw_band_weights *weights, size_t interval);

#endif
