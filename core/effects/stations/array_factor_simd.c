#include "effects/stations/array_factor.h"

void SKW_VARIANT(skw_array_factor)(const skw_element_array *array, const double away[3],
                                   double wavenumber, skw_complex gains[2]) {
  const size_t padded = array->padded;
  const float waves[] = {(float)(wavenumber * away[0]), (float)(wavenumber * away[1]),
                         (float)(wavenumber * away[2]), (float)-wavenumber};
  skw_complexes sums[2] = {0};
  for (const float *at = array->rows; at < array->rows + padded; at += SKW_LANES) {
    skw_floats turns = skw_splat(0);
    for (size_t i = 0; i <= SKW_ARRAY_PATHS; i++)
      turns += waves[i] * skw_load(at + i * padded);
    const skw_complexes wave = skw_phasor(turns - ((turns + 0x1.8p23F) - 0x1.8p23F));
    for (size_t feed = 0; feed < 2; feed++) {
      const skw_floats weights = skw_load(at + (SKW_ARRAY_WEIGHTS + feed) * padded);
      sums[feed].re += weights * wave.re;
      sums[feed].im += weights * wave.im;
    }
  }
  for (size_t feed = 0; feed < 2; feed++) {
    skw_complex sum = {0, 0};
    for (size_t lane = 0; lane < SKW_LANES; lane++)
      sum = (skw_complex){sum.re + sums[feed].re[lane], sum.im + sums[feed].im[lane]};
    gains[feed] = (skw_complex){gains[feed].re * sum.re - gains[feed].im * sum.im,
                                gains[feed].re * sum.im + gains[feed].im * sum.re};
  }
}
