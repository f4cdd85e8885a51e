/* The pattern of a uniformly lit dish with a central blockage. */
#ifndef SKW_EFFECTS_BEAMS_AIRY_H
#define SKW_EFFECTS_BEAMS_AIRY_H

#include <math.h>

#include "skyweft/types.h"

/* The diameters of a DSA-110 dish, and of its feed. */
#define SKW_DSA_DISH 4.65
#define SKW_DSA_BLOCKAGE 0.4064

/* x is pi dish sine / wavelength, and `ratio` is the blockage over the dish. */
static inline double skw_airy_pattern(double x, double ratio) {
  x = fmax(x, 1e-9);
  return 2 * (j1(x) - ratio * j1(ratio * x)) / (x * (1 - ratio * ratio));
}

/* `sine` is that of the angle from the pointing. The diameters are in metres. */
static inline double skw_airy_voltage(double sine, double frequency, double dish, double blockage) {
  return skw_airy_pattern(M_PI * dish * sine * frequency / SKW_SPEED_OF_LIGHT, blockage / dish);
}

static inline double skw_airy_power(double sine, double frequency, double dish, double blockage) {
  const double voltage = skw_airy_voltage(sine, frequency, dish, blockage);
  return voltage * voltage;
}

#endif
