/* The VLA's measured power patterns, as polynomials in x = (arcminutes GHz)^2. */
#ifndef SKW_EFFECTS_BEAMS_VLA_BEAM_H
#define SKW_EFFECTS_BEAMS_VLA_BEAM_H

#include <stdbool.h>

typedef struct skw_vla_polynomial {
  double terms[3]; /* of x, x^2 and x^3; the constant is 1 */
} skw_vla_polynomial;

/* `upgraded` is for the receivers that have been in use since 2011. */
skw_vla_polynomial skw_vla_polynomial_at(double frequency, bool upgraded);

/* The polynomials fall steadily through zero, and the pattern ends there. */
double skw_vla_power(const skw_vla_polynomial *polynomial, double x);

#endif
