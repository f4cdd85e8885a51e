/* Opening and creating FITS files. A name is only a name: none of cfitsio's extended syntax. */
#ifndef SKW_IO_FITS_FILE_H
#define SKW_IO_FITS_FILE_H

#include <fitsio.h>

#include "io/fits_header.h"
#include "io/output_file.h"

/* Only then may two threads use FITS files at once. */
static inline bool skw_fits_suits_threads(void) {
  return fits_is_reentrant();
}

/* Read-only, at the primary header. */
skw_status skw_fits_open(const char *path, fitsfile **file);
void skw_fits_close(fitsfile *file);

/* Puts cfitsio's `code` into words, as "cannot read PATH: ..." for SKW_ERROR_INPUT and as "cannot
 * write PATH: ..." for SKW_ERROR_OUTPUT. Returns SKW_OK if the code is zero. */
skw_status skw_fits_status(int code, skw_status kind, const char *path);

/* A key of the current header, or `otherwise` if it is missing or is no finite number. */
double skw_fits_number(fitsfile *file, const char *key, double otherwise);

/* A key of the current header as text; empty if it is missing. */
const char *skw_fits_string(fitsfile *file, const char *key, char value[static FLEN_VALUE]);

/* How much world coordinate i grows with pixel axis j: from PC and CDELT, or else from CD, in any
 * of their spellings. Axes count from 1. */
double skw_fits_step(fitsfile *file, int i, int j);

/* Whether the first two axes are rotated or skewed. */
bool skw_fits_is_rotated(fitsfile *file);

/* CTYPE, CUNIT, CRPIX, CRVAL and the step. Missing ones are empty or zero, but CRPIX is NaN. */
typedef struct skw_fits_axis {
  char type[FLEN_VALUE], unit[FLEN_VALUE];
  double pixel, value, step;
} skw_fits_axis;

skw_fits_axis skw_fits_read_axis(fitsfile *file, int number);

typedef struct skw_fits_output {
  fitsfile *file; /* empty, as after fits_create_file */
  skw_output output;
} skw_fits_output;

skw_status skw_fits_create(const char *path, skw_fits_output *fits);

/* Closes the file. It gets its name if `code`, the status of the calls that wrote it, is zero. */
skw_status skw_fits_commit(skw_fits_output *fits, int code);

/* Does nothing to an output that is zeroed, committed or failed. */
void skw_fits_discard(skw_fits_output *fits);

#endif
