/* The FITS files of one a-term, which follow one another in time. */
#ifndef SKW_EFFECTS_ATERMS_SCREEN_FILES_H
#define SKW_EFFECTS_ATERMS_SCREEN_FILES_H

#include "effects/aterms/config.h"
#include "io/fits_header.h"

typedef struct skw_cube_file skw_cube_file;

typedef struct skw_cubes {
  skw_aterm_kind kind;
  size_t stations; /* 1 if all have the same screen */
  size_t elements; /* TEC; or the real and imaginary parts of each feed's gain */
  size_t time_count;
  double *times; /* ascending; a file without a TIME axis has the one time 0 */
  size_t bytes;  /* of the planes that have been read */

  size_t file_count, points;
  skw_cube_file *files;
} skw_cubes;

/* Screens will be sampled at the lattice of `positions`, in widths and heights of the frame from
 * its centre. They must cover the frame. Close them even after a failure. */
skw_status skw_cubes_open(const skw_aterm_files *files, const skw_fits_frame *frame,
                          const double *positions, size_t points, skw_cubes *cubes);
void skw_cubes_close(skw_cubes *cubes);

/* The plane nearest to a time and a frequency, as [stations][elements][points][points]. It is read
 * once, and lasts as long as the cubes. */
skw_status skw_cubes_plane(skw_cubes *cubes, double time, double frequency, const float **plane);

#endif
