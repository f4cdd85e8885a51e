/* A short lane FFT between a few elements and a sum of spectra, each times a screen of phases.
 *
 * The first stage reads the elements where they lie, and the last adds to the sum. Both are beyond
 * the first-level cache, and this way the arithmetic hides the wait for them.
 */
#ifndef SKW_CPU_SCREENED_FFT_H
#define SKW_CPU_SCREENED_FFT_H

#include <stdbool.h>

#include "lanes/lane_fft.h"

/* So many elements of a line from `first`. The others are zero, or are not wanted. */
typedef struct lane_window {
  skw_complexes *elements;
  size_t first, count;
} lane_window;

typedef struct lane_screen {
  const skw_complexes *phases;
  bool conjugate;
  skw_complexes *sum;
} lane_screen;

/* The length is a multiple of 16, and `line` is scratch of that length. */

/* sum = or += phases times the window's transform */
void SKW_VARIANT(screened_fft_forward)(const lane_fft *fft, lane_window from, lane_screen to,
                                       bool add, skw_complexes *line);
/* The adjoint. */
void SKW_VARIANT(screened_fft_backward)(const lane_fft *fft, lane_screen from, lane_window to,
                                        skw_complexes *line);

#endif
