/* The spectra of components. Bands are the channels, or means of neighbouring ones with
 * -deconvolution-channels. A component has a flux in each band. */
#ifndef SKW_CLEAN_SPECTRA_H
#define SKW_CLEAN_SPECTRA_H

#include "clean/deconvolve.h"

typedef struct skw_spectra {
  size_t channels, bands;
  double *frequencies; /* [channels] */
  float *shares;       /* [channels]: each one's part of its band's weight */
  float *weights;      /* [bands], with a sum of 1, or all 0 */
  double reference;    /* the weighted mean frequency */
  double span;         /* the greatest |frequency / reference - 1| */
  size_t live_bands;   /* those with weight */
  size_t terms;        /* of the fit, or 0 if each band is free */
  bool logarithmic;
  bool squared;   /* bands are joined by their squares, so no fewer sums can stand for them */
  double *powers; /* [bands][SKW_MAX_FIT_TERMS]: means of ((f / reference - 1) / span)^t */
} skw_spectra;

/* With x = frequency / reference, the flux is the sum of terms[t] (x - 1)^t, or if logarithmic,
 * terms[0] exp(terms[1] ln x + terms[2] (ln x)^2 + ...). */
typedef struct skw_spectrum {
  bool logarithmic;
  double terms[SKW_MAX_FIT_TERMS];
} skw_spectrum;

skw_status skw_spectra_create(const skw_clean_settings *settings, const skw_clean_problem *problem,
                              skw_spectra *spectra);
void skw_spectra_release(skw_spectra *spectra);

size_t skw_band_count(const skw_clean_settings *settings, size_t channels);
size_t skw_band_of(const skw_spectra *spectra, size_t channel);
/* The first channel of a band; for the band after the last, the number of channels. */
size_t skw_band_start(const skw_spectra *spectra, size_t band);

/* The matrix [bands][bands] from residuals to the fitted fluxes that take `gain` of them away,
 * where a flux of 1 gives heights[band] in the residual. */
void skw_spectra_response(const skw_spectra *spectra, const float *heights, double gain,
                          float *response);

/* Fits `terms` terms to fluxes[bands]. Fluxes that no power law follows get a polynomial. */
skw_spectrum skw_spectrum_fit(const skw_spectra *spectra, size_t terms, const float *fluxes);

/* The coefficient of (f / frequency - 1)^term, for a term of 0, 1 or 2. */
double skw_spectrum_term(const skw_spectra *spectra, const skw_spectrum *spectrum, double frequency,
                         size_t term);

#endif
