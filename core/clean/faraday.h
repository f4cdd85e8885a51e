/* Spectra of Q and U that one rotation measure gives, for -fit-rm. */
#ifndef SKW_CLEAN_FARADAY_H
#define SKW_CLEAN_FARADAY_H

#include "clean/spectra.h"

/* Replaces each of `count` spectra, [Q, U][channels], by the Q + iU = p exp(2 i RM wavelength^2)
 * that fits it best. The search goes as far as the closest channels can tell one RM from another.
 */
skw_status skw_fit_rotation_measures(const skw_spectra *spectra, int threads, size_t count,
                                     float *fluxes);

#endif
