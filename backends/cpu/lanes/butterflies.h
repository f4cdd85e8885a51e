/* The arithmetic of a lane FFT's stages, for the files that are compiled in variants. */
#ifndef SKW_CPU_BUTTERFLIES_H
#define SKW_CPU_BUTTERFLIES_H

#include <stdbool.h>

#include "skyweft/simd.h"

enum { LARGEST_RADIX = 8 };

SKW_INLINE skw_complexes plus(skw_complexes a, skw_complexes b) {
  return (skw_complexes){a.re + b.re, a.im + b.im};
}

SKW_INLINE skw_complexes minus(skw_complexes a, skw_complexes b) {
  return (skw_complexes){a.re - b.re, a.im - b.im};
}

/* a + factor b */
SKW_INLINE skw_complexes plus_times(skw_complexes a, skw_real factor, skw_complexes b) {
  return (skw_complexes){a.re + factor * b.re, a.im + factor * b.im};
}

SKW_INLINE skw_complexes times(skw_real factor, skw_complexes a) {
  return (skw_complexes){factor * a.re, factor * a.im};
}

SKW_INLINE skw_complexes times_minus_i(skw_complexes a) {
  return (skw_complexes){a.im, -a.re};
}

SKW_INLINE void butterfly_2(skw_complexes *x) {
  const skw_complexes first = x[0];
  x[0] = plus(first, x[1]);
  x[1] = minus(first, x[1]);
}

SKW_INLINE void butterfly_3(skw_complexes *x) {
  const skw_real sine = (skw_real)0.8660254037844386;
  const skw_complexes sum = plus(x[1], x[2]), turned = times_minus_i(minus(x[1], x[2]));
  const skw_complexes middle = plus_times(x[0], -0.5F, sum);
  x[0] = plus(x[0], sum);
  x[1] = plus_times(middle, sine, turned);
  x[2] = plus_times(middle, -sine, turned);
}

SKW_INLINE void butterfly_4(skw_complexes *x) {
  const skw_complexes even_sum = plus(x[0], x[2]), even_difference = minus(x[0], x[2]);
  const skw_complexes odd_sum = plus(x[1], x[3]), turned = times_minus_i(minus(x[1], x[3]));
  x[0] = plus(even_sum, odd_sum);
  x[1] = plus(even_difference, turned);
  x[2] = minus(even_sum, odd_sum);
  x[3] = minus(even_difference, turned);
}

SKW_INLINE void butterfly_5(skw_complexes *x) {
  const skw_real cos1 = (skw_real)0.30901699437494745, cos2 = (skw_real)-0.8090169943749475;
  const skw_real sin1 = (skw_real)0.9510565162951535, sin2 = (skw_real)0.5877852522924731;
  const skw_complexes sum1 = plus(x[1], x[4]), turned1 = times_minus_i(minus(x[1], x[4]));
  const skw_complexes sum2 = plus(x[2], x[3]), turned2 = times_minus_i(minus(x[2], x[3]));
  const skw_complexes even1 = plus_times(plus_times(x[0], cos1, sum1), cos2, sum2);
  const skw_complexes even2 = plus_times(plus_times(x[0], cos2, sum1), cos1, sum2);
  const skw_complexes odd1 = plus_times(times(sin1, turned1), sin2, turned2);
  const skw_complexes odd2 = plus_times(times(sin2, turned1), -sin1, turned2);
  x[0] = plus(x[0], plus(sum1, sum2));
  x[1] = plus(even1, odd1);
  x[2] = plus(even2, odd2);
  x[3] = minus(even2, odd2);
  x[4] = minus(even1, odd1);
}

SKW_INLINE void butterfly_8(skw_complexes *x) {
  const skw_real root_half = (skw_real)0.7071067811865476;
  skw_complexes even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
  butterfly_4(even);
  butterfly_4(odd);
  const skw_complexes odd1 = plus(odd[1], times_minus_i(odd[1]));
  const skw_complexes odd3 = minus(times_minus_i(odd[3]), odd[3]);
  x[0] = plus(even[0], odd[0]);
  x[4] = minus(even[0], odd[0]);
  x[1] = plus_times(even[1], root_half, odd1);
  x[5] = plus_times(even[1], -root_half, odd1);
  x[2] = plus(even[2], times_minus_i(odd[2]));
  x[6] = minus(even[2], times_minus_i(odd[2]));
  x[3] = plus_times(even[3], root_half, odd3);
  x[7] = plus_times(even[3], -root_half, odd3);
}

SKW_INLINE void apply_twiddles(skw_complexes *x, size_t radix, const skw_complex *twiddles) {
  SKW_UNROLL
  for (size_t q = 1; q < radix; q++) {
    const skw_complex twiddle = twiddles[q - 1];
    x[q] = skw_multiply(x[q], (skw_complexes){skw_splat(twiddle.re), skw_splat(twiddle.im)});
  }
}

/* Exchanging the real and imaginary parts on the way in and out reverses the sign. */
SKW_INLINE void exchange_parts(skw_complexes *x, size_t radix) {
  SKW_UNROLL
  for (size_t q = 0; q < radix; q++)
    x[q] = (skw_complexes){x[q].im, x[q].re};
}

SKW_INLINE void butterfly(skw_complexes *x, size_t radix, const skw_complex *twiddles,
                          bool twiddled, bool backward) {
  if (backward)
    exchange_parts(x, radix);
  if (twiddled && backward)
    apply_twiddles(x, radix, twiddles);
  if (radix == 2)
    butterfly_2(x);
  else if (radix == 3)
    butterfly_3(x);
  else if (radix == 4)
    butterfly_4(x);
  else if (radix == 5)
    butterfly_5(x);
  else
    butterfly_8(x);
  if (twiddled && !backward)
    apply_twiddles(x, radix, twiddles);
  if (backward)
    exchange_parts(x, radix);
}

/* Part by part: a copy of the whole would go through the stack. */
SKW_INLINE skw_complexes fetch_element(const skw_complexes *from) {
  return (skw_complexes){from->re, from->im};
}

SKW_INLINE void put_element(skw_complexes *to, skw_complexes value) {
  to->re = value.re;
  to->im = value.im;
}

#endif
