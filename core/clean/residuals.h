/* The residuals as the search for components sees them: in layers, smoothed to each scale, inside
 * the masks, and weighed by the local noise. */
#ifndef SKW_CLEAN_RESIDUALS_H
#define SKW_CLEAN_RESIDUALS_H

#include "clean/model.h"

typedef struct skw_clean_residuals {
  const skw_model_basis *basis;
  skw_joining joining;
  uint64_t features;     /* that the joining requires */
  const float *noise;    /* as in skw_clean_problem */
  skw_raster *residuals; /* [polarizations][channels], borrowed */
  skw_raster *means;     /* [polarizations][layers], or NULL where the layers are the channels */
  skw_raster *smoothed;  /* [scales][polarizations][layers]; unused for a scale of 0 */
  skw_pyramid pyramid;
  skw_point border; /* pixels */
  skw_raster mask;
  skw_raster emphasis; /* the least local noise over that of each place; no buffer when off */
} skw_clean_residuals;

/* Zeroed or half-made ones may be released. */
skw_status skw_clean_residuals_create(const skw_model_basis *basis,
                                      const skw_clean_settings *settings,
                                      const skw_clean_problem *problem,
                                      skw_clean_residuals *residuals);
void skw_clean_residuals_release(skw_clean_residuals *residuals);

/* After the residuals have changed: the first renews the layers, the second the scales. */
skw_status skw_clean_residuals_average(const skw_clean_residuals *residuals);
skw_status skw_clean_residuals_smooth(skw_clean_residuals *residuals);

/* Where components of a scale may be; of the unsmoothed layers, if `scale` is NULL. */
skw_search skw_clean_residuals_search(const skw_clean_residuals *residuals, const skw_scale *scale);

/* 1.4826 median absolute deviations, summed in quadrature over the polarizations. Squares that are
 * joined never come near zero: their `bias` is their median, and otherwise it is zero. */
skw_status skw_clean_residuals_noise(const skw_clean_residuals *residuals, double *noise,
                                     double *bias);

/* Sets the emphasis from the given noise, or else from the rms in a Gaussian window of `width`
 * pixels, and gives the least. */
skw_status skw_clean_residuals_weigh_locally(skw_clean_residuals *residuals,
                                             const skw_clean_settings *settings, double width,
                                             double *noise);

/* The positions of the mask's listed pixels, as far as the smallest scale may lie there. */
skw_status skw_listed_points(const skw_clean_residuals *residuals,
                             const skw_clean_settings *settings, const skw_clean_problem *problem,
                             skw_components *listed);

#endif
