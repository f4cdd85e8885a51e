/* The loops that apply gains, compiled for each instruction set. */
#ifndef SKW_VIS_GAINS_LOOPS_H
#define SKW_VIS_GAINS_LOOPS_H

#include "skyweft/simd.h"

/* Arrays that `invert` takes have room for a multiple of this. */
enum { SKW_GAIN_PADDING = 16 };

/* Some numbers of one row. A station's factors are three planes of `count`: the real and imaginary
 * parts of its inverse gain, which is zero where it is flagged, and its factor for the weights. */
enum { SKW_GAIN_PLANES = 3 };
typedef struct skw_gain_row {
  size_t count;
  const float *first, *second;
  const skw_complex *model; /* NULL for none */
  skw_complex *data;
  float *weights;
} skw_gain_row;

typedef struct skw_gain_loops {
  /* Puts the real and imaginary parts of the inverse in place of amplitude and turns. */
  void (*invert)(size_t count, float *amplitudes, float *turns);
  /* Corrects the data, and then subtracts the model. Weights that are no drop marks yet are scaled
   * or marked. */
  void (*correct)(const skw_gain_row *row);
} skw_gain_loops;

SKW_DECLARE_VARIANTS(const skw_gain_loops, skw_gain_loops);

#endif
