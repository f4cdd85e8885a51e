/* Writing FITS images and cubes. The pixels bypass cfitsio, whose small serial writes would cost
 * more than imaging does. */
#ifndef SKW_IO_FITS_WRITE_H
#define SKW_IO_FITS_WRITE_H

#include "io/fits_header.h"

typedef struct skw_fits_writer skw_fits_writer;

/* One row of a cube's BEAMS table. */
typedef struct skw_fits_plane {
  double major, minor, angle; /* radians */
  double frequency, bandwidth, weight;
  double time;              /* MJD seconds */
  size_t channel, interval; /* its places along the axes */
} skw_fits_plane;

/* An image in memory, or if `make` is set, one that is made piece by piece, on any thread. */
typedef struct skw_pixel_source {
  const float *values;
  void (*make)(const void *user, size_t first, size_t count, float *values);
  const void *user;
} skw_pixel_source;

void skw_pixel_source_copy(const skw_pixel_source *source, size_t count, int threads, float *to);

skw_status skw_fits_writer_open(const char *path, const skw_text *header, size_t plane_pixels,
                                size_t planes, skw_fits_writer **writer);

/* Planes may come in any order. With `row`, which all must have or lack, a BEAMS table follows. */
skw_status skw_fits_writer_put(skw_fits_writer *writer, size_t plane,
                               const skw_pixel_source *pixels, const skw_fits_plane *row,
                               int threads);
/* The only plane of each of some files of one size. They are written side by side. */
skw_status skw_fits_writers_put(size_t files, skw_fits_writer *const *writers,
                                const skw_pixel_source *pixels, int threads);
/* Reads back what was put, for a file that only holds planes on their way to another. */
skw_status skw_fits_writer_get(skw_fits_writer *writer, size_t plane, float *pixels,
                               skw_fits_plane *row);
/* A stretch of pixels, counted from the first plane's first, for an image too large for memory.
 * Threads may put and get different stretches at once. A failure waits for skw_fits_writer_status.
 */
void skw_fits_writer_put_part(skw_fits_writer *writer, size_t first, size_t count,
                              const float *pixels);
void skw_fits_writer_get_part(skw_fits_writer *writer, size_t first, size_t count, float *pixels);
skw_status skw_fits_writer_status(const skw_fits_writer *writer);

skw_status skw_fits_writer_commit(skw_fits_writer *writer);

/* Discards the file unless it was committed. NULL is fine. */
void skw_fits_writer_close(skw_fits_writer *writer);

/* All of the above, for one plane. */
skw_status skw_fits_save(const char *path, const skw_text *header, const float *pixels,
                         size_t count, int threads);
skw_status skw_fits_save_source(const char *path, const skw_text *header,
                                const skw_pixel_source *pixels, size_t count, int threads);

#endif
