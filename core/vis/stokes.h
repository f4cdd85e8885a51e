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

/* The sum of its terms, with the least of their weights. Only Q and U from feeds at an angle need
 * two. It has none if the window lacks the correlations. */
typedef struct skw_formula {
  size_t term_count;
  skw_recipe terms[2];
} skw_formula;

/* Stokes parameters are the sky's, whatever the set's feed angle and its convention for I. The
 * image of a cross hand is complex: as polarisations, XY and RL are its real part, and YX and LR
 * its imaginary part. */
skw_formula skw_formula_find(const skw_set_info *info, const skw_window *window,
                             skw_correlation polarization);

/* A correlation as it is stored. */
skw_formula skw_formula_stored(const skw_window *window, skw_correlation correlation);

/* What one unit of a polarisation adds to a correlation. */
skw_complex skw_polarization_share(const skw_set_info *info, skw_correlation polarization,
                                   skw_correlation correlation);

/* XX, YY, XY and YX in turn; or RR, LL, RL and LR, if the window's feeds are circular. */
skw_correlation skw_hand_of(const skw_window *window, size_t hand);
bool skw_window_has(const skw_window *window, skw_correlation correlation);

static inline bool skw_is_imaginary_part(skw_correlation polarization) {
  return polarization == SKW_CORR_LR || polarization == SKW_CORR_YX;
}

/* The correlation that an image of a polarisation is labelled with. */
static inline skw_correlation skw_labelled_as(skw_correlation polarization) {
  return polarization - skw_is_imaginary_part(polarization);
}

/* As in the names of files: "I", "XX", "XY", "XYi" and so on. */
const char *skw_polarization_name(skw_correlation polarization);

static inline bool skw_is_stokes(skw_correlation polarization) {
  return polarization <= SKW_CORR_V;
}

static inline bool skw_is_cross_hand(skw_correlation polarization) {
  return polarization == SKW_CORR_RL || polarization == SKW_CORR_LR ||
         polarization == SKW_CORR_XY || polarization == SKW_CORR_YX;
}

#endif
