/* Adding up what several ranks have found about the weights of their own samples. */
#ifndef SKW_VIS_WEIGHTS_SHARING_H
#define SKW_VIS_WEIGHTS_SHARING_H

#include "vis/weights/grid.h"

/* Each leaves every rank with the total. For a grid, call it just before it is finished. */
skw_status skw_weight_grid_combine(skw_weight_grid *grid, skw_ranks *ranks);
skw_status skw_weight_sums_combine(skw_weight_sums *sums, skw_ranks *ranks);
skw_status skw_sample_counts_combine(skw_sample_counts *counts, skw_ranks *ranks);

#endif
