/* A power pattern from a FITS image or cube, with the pointing at its reference pixel. */
#ifndef SKW_EFFECTS_BEAMS_BEAM_CUBE_H
#define SKW_EFFECTS_BEAMS_BEAM_CUBE_H

#include "skyweft/types.h"

typedef struct skw_beam_cube {
  size_t sides[2], planes;
  double centre[2];           /* the zero-based pixel of the pointing */
  double steps[2];            /* in l, which grows to the east, and in m */
  double frequency, interval; /* Hz, of the first plane and to the next; zeros without that axis */
  double width;               /* at half power, in the narrowest plane */
  float *power;               /* [planes][sides[1]][sides[0]] */
} skw_beam_cube;

/* Release its power even after a failure. */
skw_status skw_beam_cube_read(const char *path, skw_beam_cube *cube);

/* Linear between pixels and between planes, and zero outside the image. */
double skw_beam_cube_power(const skw_beam_cube *cube, double frequency, double l, double m);

#endif
