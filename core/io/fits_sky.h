/* The celestial coordinates of a FITS image. */
#ifndef SKW_IO_FITS_SKY_H
#define SKW_IO_FITS_SKY_H

#include "io/fits_file.h"

/* Sets the centre and the pixels of a frame whose height is known, from a file of so many columns.
 * It is `mirrored` if the frame's columns are the file's in reverse. Coordinates that are not an
 * unrotated J2000 SIN projection are refused. */
skw_status skw_fits_read_sky(fitsfile *file, const char *path, size_t columns,
                             skw_fits_frame *frame, bool *mirrored);

/* How far apart two frames of one size put a pixel at most, in pixels of the second. */
double skw_fits_frames_apart(const skw_fits_frame *found, const skw_fits_frame *wanted);

#endif
