/* From other celestial frames to J2000, in which the core works. */
#ifndef SKW_MATH_FRAMES_H
#define SKW_MATH_FRAMES_H

#include "skyweft/reader.h"

typedef struct skw_j2000 {
  double ra, dec; /* radians, ra in [0, 2 pi) */
  /* The position angle there of the other frame's north: radians from north through east. Add it to
   * a position angle of that frame. */
  double north;
} skw_j2000;

/* A direction that is J2000 already comes back as it is. Angles are radians. */
skw_j2000 skw_j2000_from(skw_direction_frame frame, double longitude, double latitude);

/* FK4 at equinox B1950, of an object that is at rest in FK5. `epoch` is the Besselian year in which
 * it was there: FK4 turns by about half an arcsecond a century. */
skw_j2000 skw_j2000_from_fk4(double ra, double dec, double epoch);

/* FK5 at the equinox of a Julian year. */
skw_j2000 skw_j2000_from_fk5(double ra, double dec, double equinox);

/* The position angle of a frame's north at a J2000 direction. */
double skw_frame_north(skw_direction_frame frame, double ra, double dec);

/* "J2000", "B1950", "B1950_VLA" or "Galactic". */
const char *skw_frame_name(skw_direction_frame frame);

#endif
