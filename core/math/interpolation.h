/* Interpolation of exp(i f t), for |t| <= 1 and |f| <= band, from as few nodes as a tolerance
 * allows. It serves along w in the gridder and along frequency in compression. */
#ifndef SKW_MATH_INTERPOLATION_H
#define SKW_MATH_INTERPOLATION_H

#include "math/wave_fit.h"

/* Designs come in this many sizes. Up to 16 nodes, size s has s + 1. */
enum { SKW_INTERPOLATION_SIZES = 20 };

typedef struct skw_interpolation {
  double nodes[SKW_FIT_MAX_NODES]; /* ascending, and symmetric about zero */
  skw_wave_fit fit;                /* solve it for the weights at any t */
} skw_interpolation;

int skw_interpolation_nodes(int size);

/* The widest band, in radians, at which the error stays within `tolerance` everywhere. */
double skw_interpolation_band(int size, double tolerance);

/* Designs for that widest band. */
void skw_interpolation_design(int size, double tolerance, skw_interpolation *interpolation);

#endif
