/* Reading the planes of a FITS image, with its coordinates checked. */
#ifndef SKW_IO_FITS_READ_H
#define SKW_IO_FITS_READ_H

#include "io/fits_spectrum.h"

enum { SKW_FITS_MOST_STOKES = 4 };

typedef struct skw_fits_image {
  /* An odd side is made even with zeros at its end, and east is turned to the left. The band and
   * the polarisation are those of the plane that was read, or of the first. */
  skw_fits_frame frame;
  bool has_wcs; /* if not, only the frame's width and height are known */
  size_t intervals, channels, polarizations;
  int stokes[SKW_FITS_MOST_STOKES];
  skw_band *bands;            /* [channels], from skw_fits_read_cube alone */
  char unit[FLEN_VALUE];      /* BUNIT */
  double major, minor, angle; /* the beam in radians, or zeros */
  double weight;              /* WSCIMGWG, or zero */
  skw_text notes;             /* the cards that say nothing of shape, scaling or coordinates */
  float *pixels;              /* a blank one is NaN */
} skw_fits_image;

/* For each of these, coordinates that are not an unrotated J2000 SIN projection are refused.
 * Release the image even after a failure. */

/* A file of one plane. */
skw_status skw_fits_read(const char *path, bool with_pixels, skw_fits_image *image);
/* The header and the bands of a file with any number of channels and polarisations. */
skw_status skw_fits_read_cube(const char *path, skw_fits_image *image);
/* The header and one plane of such a file: see skw_fits_find_polarization. */
skw_status skw_fits_read_plane(const char *path, size_t channel, skw_correlation polarization,
                               skw_fits_image *image);
/* Those two for a file that may also have a TIME axis. */
skw_status skw_fits_read_series(const char *path, skw_fits_image *image);
skw_status skw_fits_read_from_series(const char *path, size_t interval, size_t channel,
                                     skw_correlation polarization, skw_fits_image *image);
void skw_fits_image_release(skw_fits_image *image);

/* Where a polarisation is among the file's. A file with only one offers that, whichever it is. */
skw_status skw_fits_find_polarization(const char *path, const skw_fits_image *image,
                                      skw_correlation wanted, size_t *polarization);

/* Fails unless the image has the frame's size and, if it has coordinates, puts every pixel within
 * `tolerance` pixels of the frame's. */
skw_status skw_fits_check_frame(const char *path, const skw_fits_image *image,
                                const skw_fits_frame *frame, double tolerance);

#endif
