#include "effects/beams/vla_beam.h"

#include <math.h>
#include <stddef.h>

typedef struct fit {
  double gigahertz, terms[3]; /* in units of 1e-3, 1e-7 and 1e-10 */
} fit;

/* clang-format off */
/* One fit for each band, with the band's upper end, as AIPS gives them. */
static const fit original[] = {
  {0.15, {-0.897, 2.71, -0.242}}, {1.1, {-0.935, 3.23, -0.378}},  {2, {-1.343, 6.579, -1.186}},
  {6, {-1.372, 6.940, -1.309}},   {10, {-1.306, 6.253, -1.100}},  {18, {-1.305, 6.155, -1.030}},
  {30, {-1.417, 7.332, -1.352}},  {INFINITY, {-1.321, 6.185, -0.983}}};

/* The fits of EVLA Memo 195: all those up to 4 GHz, then about two a gigahertz up to 12 GHz and one
 * up to 18 GHz, then one for each band. */
static const fit measured[] = {
  {1.040, {-1.529, 8.69, -1.88}},  {1.104, {-1.486, 8.15, -1.68}},  {1.168, {-1.439, 7.53, -1.45}},
  {1.232, {-1.450, 7.87, -1.63}},  {1.296, {-1.428, 7.62, -1.54}},  {1.360, {-1.449, 8.02, -1.74}},
  {1.424, {-1.462, 8.23, -1.83}},  {1.488, {-1.455, 7.92, -1.63}},  {1.552, {-1.435, 7.54, -1.49}},
  {1.680, {-1.443, 7.74, -1.57}},  {1.744, {-1.462, 8.02, -1.69}},  {1.808, {-1.488, 8.38, -1.83}},
  {1.872, {-1.486, 8.26, -1.75}},  {1.936, {-1.459, 7.93, -1.62}},  {2.000, {-1.508, 8.31, -1.68}},
  {2.052, {-1.429, 7.52, -1.47}},  {2.180, {-1.389, 7.06, -1.33}},  {2.436, {-1.377, 6.90, -1.27}},
  {2.564, {-1.381, 6.92, -1.26}},  {2.692, {-1.402, 7.23, -1.40}},  {2.820, {-1.433, 7.62, -1.54}},
  {2.948, {-1.433, 7.46, -1.42}},  {3.052, {-1.467, 8.05, -1.70}},  {3.180, {-1.497, 8.38, -1.80}},
  {3.308, {-1.504, 8.37, -1.77}},  {3.436, {-1.521, 8.63, -1.88}},  {3.564, {-1.505, 8.37, -1.75}},
  {3.692, {-1.521, 8.51, -1.79}},  {3.820, {-1.534, 8.57, -1.77}},  {3.948, {-1.516, 8.30, -1.66}},
  {4.052, {-1.406, 7.41, -1.48}},  {4.564, {-1.365, 6.92, -1.31}},  {5.052, {-1.360, 6.91, -1.33}},
  {5.564, {-1.376, 6.99, -1.31}},  {6.052, {-1.445, 7.68, -1.50}},  {6.564, {-1.473, 8.00, -1.62}},
  {7.052, {-1.470, 8.01, -1.64}},  {7.564, {-1.490, 8.18, -1.66}},  {7.948, {-1.448, 7.69, -1.51}},
  {8.052, {-1.403, 7.21, -1.37}},  {8.564, {-1.391, 6.95, -1.25}},  {9.052, {-1.403, 7.20, -1.36}},
  {9.564, {-1.416, 7.45, -1.47}},  {10.052, {-1.421, 7.46, -1.45}}, {10.564, {-1.413, 7.37, -1.43}},
  {11.052, {-1.401, 7.12, -1.31}}, {11.564, {-1.389, 6.92, -1.22}}, {11.948, {-1.399, 6.97, -1.22}},
  {12.052, {-1.399, 7.17, -1.33}}, {13.052, {-1.400, 7.27, -1.40}}, {14.052, {-1.400, 7.36, -1.48}},
  {15.052, {-1.402, 7.38, -1.48}}, {16.052, {-1.419, 7.59, -1.54}}, {17.052, {-1.438, 7.84, -1.64}},
  {17.948, {-1.452, 7.99, -1.69}}, {18, {-1.434, 7.56, -1.52}},     {25.99, {-1.434, 7.56, -1.52}},
  {26, {-1.430, 7.52, -1.45}},     {37.99, {-1.430, 7.52, -1.45}},  {38, {-1.442, 7.59, -1.46}}};
/* clang-format on */

static skw_vla_polynomial between(const fit *low, const fit *high, double share) {
  static const double units[3] = {1e-3, 1e-7, 1e-10};
  skw_vla_polynomial polynomial;
  for (int t = 0; t < 3; t++)
    polynomial.terms[t] = units[t] * (low->terms[t] + share * (high->terms[t] - low->terms[t]));
  return polynomial;
}

skw_vla_polynomial skw_vla_polynomial_at(double frequency, bool upgraded) {
  const double gigahertz = 1e-9 * frequency, lowest_upgraded = 0.8;
  if (!upgraded || gigahertz < lowest_upgraded) {
    const fit *band = original;
    while (gigahertz > band->gigahertz)
      band++;
    return between(band, band, 0);
  }
  const fit *low = measured, *last = measured + sizeof measured / sizeof *measured - 1;
  while (low + 1 < last && gigahertz > low[1].gigahertz)
    low++;
  const double share = (gigahertz - low->gigahertz) / (low[1].gigahertz - low->gigahertz);
  return between(low, low + 1, fmin(fmax(share, 0), 1));
}

double skw_vla_power(const skw_vla_polynomial *polynomial, double x) {
  const double *terms = polynomial->terms;
  /* The fits for the lowest bands level off just above zero, and would then rise again. */
  const double slope = terms[0] + x * (2 * terms[1] + x * 3 * terms[2]);
  const double turned = terms[1] * terms[1] - 3 * terms[0] * terms[2];
  if (turned > 0 && (slope > 0 || 3 * terms[2] * x < -terms[1]))
    return 0;
  return fmax(0, 1 + x * (terms[0] + x * (terms[1] + x * terms[2])));
}
