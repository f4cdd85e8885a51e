/* The vector loops that draw narrow Gaussians. */
#ifndef SKW_SKY_DRAW_LOOPS_H
#define SKW_SKY_DRAW_LOOPS_H

#include "skyweft/simd.h"

enum { SKW_DRAW_BLOCK = 64 };

/* A block of a row of cells, and its stroke up the image. */
typedef struct skw_drawn_row {
  const float *values, *weights;
  long first;
} skw_drawn_row;

typedef struct skw_draw_loops {
  /* pixels += value * weights */
  void (*along)(long length, float value, const float *weights, float *pixels);
  /* Adds rows whose strokes are so long, and start in ascending order, to `columns` of an image. */
  void (*up)(long count, const skw_drawn_row *rows, long length, long columns, long width,
             float *image);
} skw_draw_loops;

SKW_DECLARE_VARIANTS(const skw_draw_loops, skw_draw_loops);

#endif
