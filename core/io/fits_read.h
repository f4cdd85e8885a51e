/* Reading one plane of a FITS image, with its coordinates checked. */
#ifndef SKW_IO_FITS_READ_H
#define SKW_IO_FITS_READ_H

#include "io/fits_file.h"
#include "io/fits_header.h"

typedef struct skw_fits_image {
  /* An odd side is made even with zeros at its end, and east is turned to the left. */
  skw_fits_frame frame;
  bool has_wcs;               /* if not, only the frame's width and height are known */
  double major, minor, angle; /* the beam in radians, or zeros */
  double weight;              /* WSCIMGWG, or zero */
  skw_text notes;             /* the cards that say nothing of shape, scaling or coordinates */
  float *pixels;
} skw_fits_image;

/* Coordinates that are not an unrotated J2000 SIN projection are refused. Release the image even
 * after a failure. */
skw_status skw_fits_read(const char *path, bool with_pixels, skw_fits_image *image);
void skw_fits_image_release(skw_fits_image *image);

/* Only the coordinates of an open file, whose sides are already in the frame. It is `mirrored` if
 * the frame's columns are the file's in reverse. */
skw_status skw_fits_read_wcs(fitsfile *file, const char *path, skw_fits_frame *frame,
                             bool *mirrored);

/* Fails unless the image has the frame's size and, if it has coordinates, puts every pixel within
 * `tolerance` pixels of the frame's. */
skw_status skw_fits_check_frame(const char *path, const skw_fits_image *image,
                                const skw_fits_frame *frame, double tolerance);

#endif
