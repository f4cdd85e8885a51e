/* Imaging weights, as WSClean defines them. */
#ifndef SKW_VIS_WEIGHTS_WEIGHTING_H
#define SKW_VIS_WEIGHTS_WEIGHTING_H

#include <stdbool.h>

typedef enum skw_weight_scheme {
  SKW_WEIGHT_UNIFORM,
  SKW_WEIGHT_NATURAL,
  SKW_WEIGHT_BRIGGS
} skw_weight_scheme;

/* Lengths are in wavelengths. A limit, taper or filter level of 0 is switched off. */
typedef struct skw_weighting {
  skw_weight_scheme scheme;
  double robustness;
  double padding;      /* the weight grid's side, in image sides */
  double super_weight; /* cells are this many times wider */
  double rank_filter_level;
  unsigned rank_filter_size;
  double min_uv, max_uv;
  double gaussian_taper;           /* FWHM on the sky, radians */
  double tukey_taper, inner_taper; /* the widths of the slopes at max_uv and min_uv */
  bool counts_empty_cells;         /* in the rank filter of Briggs weights, as WSClean 3.1 did */
  bool multi_frequency;            /* all output channels share one density grid */
} skw_weighting;

static inline skw_weighting skw_default_weighting(void) {
  return (skw_weighting){
      .padding = 1.2, .super_weight = 1, .rank_filter_level = 3, .rank_filter_size = 16};
}

static inline bool skw_weighting_has_tapers(const skw_weighting *weighting) {
  return weighting->min_uv > 0 || weighting->max_uv > 0 || weighting->gaussian_taper > 0 ||
         weighting->inner_taper > 0;
}

#endif
