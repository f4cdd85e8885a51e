/* Complex numbers, float pairs and phases. None of this survives a fast-math flag. */

#ifndef KERNEL
#define KERNEL(width, height) __kernel __attribute__((reqd_work_group_size(width, height, 1))) void
#endif

static inline float2 complex_of(float re, float im) {
  float2 z;
  z.x = re;
  z.y = im;
  return z;
}

static inline float2 conjugate(float2 z) {
  return complex_of(z.x, -z.y);
}

static inline float2 times(float2 a, float2 b) {
  return complex_of(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static inline wide wide_of(float hi, float lo) {
  wide x;
  x.hi = hi;
  x.lo = lo;
  return x;
}

static inline wide wide_negative(wide a) {
  return wide_of(-a.hi, -a.lo);
}

/* Knuth's exact sum of the high parts. The result is not normalised. */
static inline wide wide_sum(wide a, wide b) {
  const float sum = a.hi + b.hi, share = sum - a.hi;
  return wide_of(sum, ((a.hi - (sum - share)) + (b.hi - share)) + (a.lo + b.lo));
}

/* A compiler may fuse a plain product into the sum that follows it, but must round an fma. */
static inline wide wide_product(wide a, wide b) {
  const float product = fma(a.hi, b.hi, 0.0f);
  return wide_of(product, fma(a.hi, b.hi, -product) + (a.hi * b.lo + a.lo * (b.hi + b.lo)));
}

static inline float wide_value(wide a) {
  return a.hi + a.lo;
}

/* rint up to 2^22, and a nearby whole number beyond. PoCL's own has branches. */
static inline float rounded(float x) {
  return (x + 12582912.0f) - 12582912.0f;
}

static inline float negated_if(float x, uint odd) {
  return as_float(as_uint(x) ^ (odd << 31));
}

/* exp(2 pi i turns), to 1e-7. Whole quarter turns come off exactly, which leaves short series. */
static inline float2 phasor_of(wide turns) {
  const float high = turns.hi - rounded(turns.hi), low = turns.lo - rounded(turns.lo);
  const float quarters = rounded(4.0f * (high + low));
  const float x = 6.283185307f * ((high - 0.25f * quarters) + low), xx = x * x;
  const float sine =
      x + x * xx * (-1.0f / 6 + xx * (1.0f / 120 + xx * (-1.0f / 5040 + xx * (1.0f / 362880))));
  const float cosine =
      1.0f + xx * (-0.5f + xx * (1.0f / 24 + xx * (-1.0f / 720 + xx * (1.0f / 40320))));
  const uint quadrant = (uint)(int)quarters;
  const float odd = (float)(quadrant & 1), even = 1.0f - odd;
  return complex_of(negated_if(even * cosine - odd * sine, quadrant >> 1),
                    negated_if(even * sine + odd * cosine, quadrant >> 1));
}

#ifndef HAVE_FLOAT_ATOMICS
/* The first guess is zero, which is right for most cells and needs no racing read. */
static inline void atomic_add_float(__global float *target, float term) {
  uint guess = 0;
  for (;;) {
    const uint found =
        atomic_cmpxchg((volatile __global uint *)target, guess, as_uint(as_float(guess) + term));
    if (found == guess)
      return;
    guess = found;
  }
}
#endif

KERNEL(GROUP, 1) zero_words(__global uint4 *words, count_parameters p) {
  const uint4 zero = {0, 0, 0, 0};
  if (get_global_id(0) < p.count)
    words[get_global_id(0)] = zero;
}
