/* A lane FFT between a few occupied cells of a long line and the pixels of a padded image.
 *
 * The frequencies that leave the same remainder by `parts` are one short transform of the cells,
 * each turned by a root of unity. That replaces the first stages, which would sweep through more
 * than the cache holds to add up zeros.
 */
#ifndef SKW_CPU_PADDED_FFT_H
#define SKW_CPU_PADDED_FFT_H

#include <stdbool.h>

#include "lanes/lane_fft.h"

enum { PADDED_FFT_ALIGNMENT = 16 }; /* divides the length, and that of a part */

typedef struct padded_fft {
  uint32_t length, parts, pixels;
  lane_fft part;
  skw_complex *roots; /* exp(-2 pi i k / length) */
  uint32_t *position; /* of each pixel in the line; the middle pixel has frequency zero */
} padded_fft;

/* About `occupied` cells will be in use. Free the plan even if this fails. */
skw_status padded_fft_plan(const skw_services *services, uint32_t length, uint32_t occupied,
                           uint32_t pixels, padded_fft *fft);
void padded_fft_free(const skw_services *services, padded_fft *fft);

#ifdef SKW_VARIANT_NAME
/* Consecutive cells of the periodic line, in runs of SKW_LANES that lie `pitch` apart in memory.
 * They may go round it more than once. */
typedef struct cell_runs {
  skw_complexes *cells;
  size_t pitch, count;
  int64_t first;    /* a multiple of SKW_LANES */
  const bool *used; /* for each run, or NULL for all; the others are neither read nor written */
} cell_runs;

/* One part of the line. It has every pixel whose distance from the middle leaves that remainder. */
void SKW_VARIANT(padded_fft_forward)(const padded_fft *fft, const cell_runs *from, size_t part,
                                     skw_complexes *line);
/* The adjoint of all the parts, which spoils the line. */
void SKW_VARIANT(padded_fft_backward)(const padded_fft *fft, skw_complexes *line,
                                      const cell_runs *to);
/* The same as a direct sum over a few pixels, which are listed with their values. */
void SKW_VARIANT(padded_fft_sum)(const padded_fft *fft, size_t count, const uint32_t *pixels,
                                 const skw_complexes *values, const cell_runs *to);
#endif

#endif
