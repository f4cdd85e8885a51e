/* The components as a source list. */
#include <math.h>
#include <stdio.h>

#include "clean/deconvolver.h"

/* Free bands have no spectrum of their own, so the list gets a polynomial through them. */
static void describe_spectrum(const skw_spectra *spectra, const float *fluxes, skw_source *source) {
  size_t terms = spectra->terms ? spectra->terms : spectra->live_bands;
  terms = terms < SKW_MAX_FIT_TERMS ? terms : SKW_MAX_FIT_TERMS;
  const skw_spectrum spectrum = skw_spectrum_fit(spectra, terms, fluxes);
  source->stokes[0] = spectrum.terms[0];
  source->reference_frequency = spectra->reference;
  source->logarithmic = spectrum.logarithmic;
  for (size_t t = 1; t < terms; t++)
    source->terms[source->term_count++] =
        spectrum.terms[t] * (spectrum.logarithmic ? pow(M_LN10, (double)t - 1) : 1);
}

skw_status skw_deconvolver_sources(const skw_deconvolver *deconvolver, double ra, double dec,
                                   skw_sky *sky) {
  const skw_model_basis *basis = &deconvolver->basis;
  const skw_geometry *geometry = &deconvolver->geometry;
  for (size_t s = 0; s < basis->scales->count; s++) {
    const skw_components *components = &deconvolver->model.scales[s];
    const double width = skw_scale_gaussian_width(&basis->scales->each[s]);
    for (size_t n = 0; n < components->count; n++) {
      skw_source source = {.major = width * fmax(geometry->pixel_l, geometry->pixel_m),
                           .minor = width * fmin(geometry->pixel_l, geometry->pixel_m),
                           .angle = geometry->pixel_l > geometry->pixel_m ? M_PI_2 : 0};
      (void)snprintf(source.name, sizeof source.name, "s%zuc%zu", s, n);
      skw_source_place(&source, ra, dec,
                       geometry->centre_l - components->positions[n].x * geometry->pixel_l,
                       geometry->centre_m + components->positions[n].y * geometry->pixel_m);
      describe_spectrum(basis->spectra, components->fluxes + n * skw_basis_planes(basis), &source);
      SKW_TRY(skw_sky_add(sky, &source));
    }
  }
  return SKW_OK;
}
