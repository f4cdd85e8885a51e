/* Between a window's correlations and the polarisations that are imaged. */
#ifndef SKW_VIS_STOKES_H
#define SKW_VIS_STOKES_H

#include <stdbool.h>

#include "skyweft/reader.h"

/* value = factor (cell[first] + sign cell[second]); weight = weight_factor times the lesser of
 * theirs. A polarisation that is stored as it is has first == second. */
typedef struct skw_recipe {
  uint32_t first, second;
  float sign;
  skw_complex factor;
  float weight_factor;
} skw_recipe;

/* False if the window lacks the correlations. */
bool skw_recipe_find(const skw_window *window, skw_correlation polarization, skw_recipe *recipe);

/* What one unit of a polarisation adds to a correlation. */
skw_complex skw_polarization_share(skw_correlation polarization, skw_correlation correlation);

static inline bool skw_is_stokes(skw_correlation polarization) {
  return polarization <= SKW_CORR_V;
}

static inline bool skw_is_cross_hand(skw_correlation polarization) {
  return polarization == SKW_CORR_RL || polarization == SKW_CORR_LR ||
         polarization == SKW_CORR_XY || polarization == SKW_CORR_YX;
}

#endif
