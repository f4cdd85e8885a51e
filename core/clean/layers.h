/* The layers of one polarization: the images that the minor iterations work on.
 *
 * They are the bands, unless spectra are fitted with a few terms. A fit of T terms sees only T
 * moments of the residuals over frequency, and 2T - 1 of the PSFs. So 2T - 1 sums of the channels,
 * which stand at the nodes of Gauss's quadrature, give the very same components as any number of
 * bands. */
#ifndef SKW_CLEAN_LAYERS_H
#define SKW_CLEAN_LAYERS_H

#include "clean/spectra.h"

typedef struct skw_layers {
  size_t count;
  float *weights;  /* [count], with a sum of 1, or all 0 */
  double *powers;  /* [count][SKW_MAX_FIT_TERMS], like those of the bands */
  float *mixing;   /* [count][channels], or NULL where the layers are the channels */
  float *to_bands; /* [bands][count], for fluxes; NULL where the layers are the bands */
} skw_layers;

/* How many there are if every band has weight. */
size_t skw_layer_count(size_t channels, size_t bands, size_t terms);

/* Half-made ones may be released. */
skw_status skw_layers_create(const skw_spectra *spectra, skw_layers *layers);
void skw_layers_release(skw_layers *layers);

/* The matrix [layers][layers] from residuals to the fitted fluxes that take `gain` of them away,
 * where a flux of 1 gives heights[layer] in the residual. */
void skw_layers_response(const skw_spectra *spectra, const skw_layers *layers, const float *heights,
                         double gain, float *response);

#endif
