/* The spectral axis of a FITS image, as frequencies. */
#ifndef SKW_IO_FITS_SPECTRUM_H
#define SKW_IO_FITS_SPECTRUM_H

#include "io/fits_file.h"

/* Hz. Zeros where the file does not say, or says it in a way that is not understood. */
typedef struct skw_band {
  double frequency, bandwidth;
} skw_band;

typedef struct skw_fits_spectrum {
  skw_fits_axis axis; /* in SI units */
  enum {
    SKW_AXIS_UNKNOWN,
    SKW_AXIS_FREQUENCY,
    SKW_AXIS_WAVELENGTH,
    SKW_AXIS_RELATIVISTIC
  } linear_in;
  double rest_frequency;
  skw_spectral_frame frame;
} skw_fits_spectrum;

/* Of the current header, whose spectral axis has this number; 0 if it has none. */
skw_fits_spectrum skw_fits_read_spectrum(fitsfile *file, int number);

skw_band skw_fits_band(const skw_fits_spectrum *spectrum, size_t plane);

/* The bands of all the planes. A cube of ours may be unevenly spaced, and has its true bands in its
 * BEAMS table. Leaves the file at another header. */
void skw_fits_read_bands(fitsfile *file, const skw_fits_spectrum *spectrum, size_t count,
                         skw_band *bands);

#endif
