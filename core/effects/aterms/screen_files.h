/* The FITS files of one a-term, which follow one another in time. */
#ifndef SKW_EFFECTS_ATERMS_SCREEN_FILES_H
#define SKW_EFFECTS_ATERMS_SCREEN_FILES_H

#include "effects/aterms/config.h"
#include "io/fits_header.h"

typedef struct skw_screen_file skw_screen_file;

typedef struct skw_screen_files {
  skw_aterm_kind kind;
  size_t stations; /* 1 if all have the same screen */
  size_t elements; /* TEC; or the real and imaginary parts of each feed's gain */
  size_t time_count;
  double *times; /* ascending; a file without a TIME axis has the one time 0 */
  size_t bytes;  /* of the planes that have been read */

  size_t file_count, points;
  skw_screen_file *files;
} skw_screen_files;

/* Screens will be sampled at the lattice of `positions`, in widths and heights of the frame from
 * its centre. They must cover the frame. Close them even after a failure. */
skw_status skw_screen_files_open(const skw_aterm_files *files, const skw_fits_frame *frame,
                                 const double *positions, size_t points, skw_screen_files *cubes);
void skw_screen_files_close(skw_screen_files *cubes);

/* The plane nearest to a time and a frequency, as [stations][elements][points][points]. It is read
 * once, and lasts as long as the cubes. */
skw_status skw_screen_files_plane(skw_screen_files *cubes, double time, double frequency,
                                  const float **plane);

#endif
