/* The pattern of a uniformly lit dish with a central blockage. */
#ifndef SKW_EFFECTS_BEAMS_AIRY_H
#define SKW_EFFECTS_BEAMS_AIRY_H

#include <math.h>

#include "skyweft/types.h"

/* The diameters of a DSA-110 dish, and of its feed. */
#define SKW_DSA_DISH 4.65
#define SKW_DSA_BLOCKAGE 0.4064

/* `sine` is that of the angle from the pointing. The diameters are in metres. */
static inline double skw_airy_voltage(double sine, double frequency, double dish, double blockage) {
  const double x = fmax(M_PI * dish * sine * frequency / SKW_SPEED_OF_LIGHT, 1e-9);
  const double ratio = blockage / dish;
  return 2 * (j1(x) - ratio * j1(ratio * x)) / (x * (1 - ratio * ratio));
}

static inline double skw_airy_power(double sine, double frequency, double dish, double blockage) {
  const double voltage = skw_airy_voltage(sine, frequency, dish, blockage);
  return voltage * voltage;
}

#endif
