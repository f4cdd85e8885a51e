/* Types and conventions that callers and plugins share.
 *
 * The measurement equation, with (u, v, w) in wavelengths and no factor of n:
 *
 *     V = sum over pixels of S exp(+2 pi i (u l + v m + w (n - 1))),  n = sqrt(1 - l^2 - m^2)
 *
 * Imaging is its adjoint: I = sum over samples of Re[W V exp(-2 pi i (...))].
 *
 * A tolerance bounds the error of each term of those sums, relative to the term's magnitude, as a
 * root mean square over the samples at the worst pixel. So it also bounds the relative L2 error
 * against a direct sum in double precision, for a source anywhere in the field.
 *
 * A struct that begins with `struct_size` grows only at its end: zero it, then set that field to
 * its sizeof. The others are array elements, and never change.
 */
#ifndef SKYWEFT_TYPES_H
#define SKYWEFT_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define SKW_SPEED_OF_LIGHT 299792458.0

typedef enum skw_status {
  SKW_OK = 0,
  SKW_ERROR_ARGUMENT,    /* a flag or a parameter is wrong */
  SKW_ERROR_INPUT,       /* a file cannot be read, or holds nothing usable */
  SKW_ERROR_OUTPUT,      /* a file or a column cannot be written */
  SKW_ERROR_MEMORY,      /* host or device memory ran out */
  SKW_ERROR_DEVICE,      /* a device or its driver failed */
  SKW_ERROR_UNSUPPORTED, /* a plugin lacks something that the request needs */
  SKW_ERROR_CANCELLED
} skw_status;

typedef enum skw_log_level { SKW_LOG_WARNING, SKW_LOG_INFO, SKW_LOG_VERBOSE } skw_log_level;

/* The widest vector instructions that host code may use. */
typedef enum skw_isa { SKW_ISA_PORTABLE, SKW_ISA_AVX2, SKW_ISA_AVX512 } skw_isa;

/* The gridder's source is compiled a second time with SKW_DOUBLE defined. No other code may define
 * it, since it changes skw_complex. */
#ifdef SKW_DOUBLE
#define SKW_BY_PRECISION(in_single, in_double) in_double
#else
#define SKW_BY_PRECISION(in_single, in_double) in_single
#endif
typedef SKW_BY_PRECISION(float, double) skw_real;

/* Laid out as C's float _Complex and NumPy's complex64. */
typedef struct skw_complex {
  skw_real re, im;
} skw_complex;

/* An image is `height` rows of `width` floats. Zero-based pixel (x, y) looks towards
 *
 *     l = centre_l + (width / 2 - x) pixel_l,   m = centre_m + (y - height / 2) pixel_m
 *
 * as in a FITS file. Pixels on or beyond the horizon image to zero and predict nothing. */
typedef struct skw_geometry {
  size_t struct_size;
  uint32_t width, height;    /* even */
  double pixel_l, pixel_m;   /* positive; radians at the phase centre */
  double centre_l, centre_m; /* zero unless the image is shifted from the phase centre */
} skw_geometry;

/* Rows that share their channels. Sample (row, channel) lies at uvw[row] * wavenumbers[channel]. */
typedef struct skw_block {
  size_t rows, channels;
  const double *uvw;         /* [rows][3], metres, finite */
  const double *wavenumbers; /* [channels], frequency / c, positive, in any order */
  const int32_t *stations;   /* [rows][2], or NULL where rows have no identity */
  const double *times;       /* [rows], MJD seconds, or NULL likewise */
} skw_block;

/* Samples are numbered block by block, then row by row, with the channel varying fastest. */
typedef struct skw_coordinates {
  size_t struct_size;
  size_t block_count;
  const skw_block *blocks;
} skw_coordinates;

/* The most samples that one set of coordinates may hold. */
#define SKW_MAX_SAMPLES ((size_t)INT32_MAX)

static inline size_t skw_coordinates_count(const skw_coordinates *coordinates) {
  size_t count = 0;
  for (size_t b = 0; b < coordinates->block_count; b++)
    count += coordinates->blocks[b].rows * coordinates->blocks[b].channels;
  return count;
}

#endif
