/* Vectors for host code that is written once and compiled for each instruction set.
 *
 * The build compiles a file named *_simd.c once for each variant, with SKW_VARIANT_NAME defined.
 * Such a file names its external symbols with SKW_VARIANT. Other files declare them with
 * SKW_DECLARE_VARIANTS and choose one with SKW_PICK_VARIANT.
 */
#ifndef SKYWEFT_SIMD_H
#define SKYWEFT_SIMD_H

#include <string.h>

#include "skyweft/types.h"

/* The name that an external symbol has in this precision. */
#define SKW_OWN(name) SKW_BY_PRECISION(name, name##_double)

/* `type` is a function typedef, or a const struct of function pointers. */
#if defined(__x86_64__)
#define SKW_DECLARE_VARIANTS(type, name)                                                           \
  extern type SKW_OWN(name##_portable), SKW_OWN(name##_avx2), SKW_OWN(name##_avx512)
#define SKW_PICK_VARIANT(isa, name)                                                                \
  ((isa) == SKW_ISA_AVX512 ? &SKW_OWN(name##_avx512)                                               \
   : (isa) == SKW_ISA_AVX2 ? &SKW_OWN(name##_avx2)                                                 \
                           : &SKW_OWN(name##_portable))
#else
#define SKW_DECLARE_VARIANTS(type, name) extern type SKW_OWN(name##_portable)
#define SKW_PICK_VARIANT(isa, name) ((void)(isa), &SKW_OWN(name##_portable))
#endif

#ifdef SKW_VARIANT_NAME

#define SKW_JOIN_EXPANDED(name, variant) name##_##variant
#define SKW_JOIN(name, variant) SKW_JOIN_EXPANDED(name, variant)
#define SKW_VARIANT(name) SKW_JOIN(name, SKW_VARIANT_NAME)

/* With a check on every access, the unrolled loops would take minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define SKW_INLINE static inline
#define SKW_UNROLL
#else
#define SKW_INLINE static inline __attribute__((always_inline))
#define SKW_UNROLL _Pragma("GCC unroll 32")
#endif

/* Indices for shuffles. A group is the lanes in 16 bytes, and SKW_EVERY gives some for each. */
#define SKW_FOUR(i) (i), (i) + 1, (i) + 2, (i) + 3
#define SKW_ZIP_TWO(i) (i), (i) + SKW_LANES, (i) + 1, (i) + 1 + SKW_LANES
#ifdef SKW_DOUBLE
#define SKW_GROUP 2
#define SKW_WHOLE_GROUP(i) (i), (i) + 1
#define SKW_ZIP_GROUP(i) (i), (i) + SKW_LANES
#else
#define SKW_GROUP 4
#define SKW_WHOLE_GROUP SKW_FOUR
#define SKW_ZIP_GROUP SKW_ZIP_TWO
#endif
#if defined(__AVX512F__)
#define SKW_LANES SKW_BY_PRECISION(16, 8)
#define SKW_EVERY(each, i, step)                                                                   \
  each(i), each((i) + (step)), each((i) + 2 * (step)), each((i) + 3 * (step))
#elif defined(__AVX2__)
#define SKW_LANES SKW_BY_PRECISION(8, 4)
#define SKW_EVERY(each, i, step) each(i), each((i) + (step))
#else
#define SKW_LANES SKW_BY_PRECISION(4, 2)
#define SKW_EVERY(each, i, step) each(i)
#endif
#define SKW_ZIP_LOW SKW_EVERY(SKW_ZIP_GROUP, 0, SKW_GROUP / 2)
#define SKW_ZIP_HIGH SKW_EVERY(SKW_ZIP_GROUP, SKW_LANES / 2, SKW_GROUP / 2)

typedef skw_real skw_floats __attribute__((vector_size(sizeof(skw_real) * SKW_LANES)));
typedef SKW_BY_PRECISION(int32_t, int64_t) skw_ints
    __attribute__((vector_size(sizeof(skw_floats))));

/* A complex number in each lane. */
typedef struct skw_complexes {
  skw_floats re, im;
} skw_complexes;

#if defined(__clang__)
#define SKW_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SKW_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (skw_ints){__VA_ARGS__})
#endif

SKW_INLINE skw_floats skw_splat(skw_real value) {
  return value - (skw_floats){0};
}

SKW_INLINE skw_floats skw_load(const skw_real *from) {
  skw_floats loaded;
  memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

SKW_INLINE void skw_store(skw_real *to, skw_floats value) {
  memcpy(to, &value, sizeof value);
}

/* `mask` is the result of a vector comparison. */
SKW_INLINE skw_floats skw_select(skw_ints mask, skw_floats if_set, skw_floats if_clear) {
  return (skw_floats)((mask & (skw_ints)if_set) | (~mask & (skw_ints)if_clear));
}

SKW_INLINE skw_complexes skw_multiply(skw_complexes a, skw_complexes b) {
  return (skw_complexes){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* a times the conjugate of b. */
SKW_INLINE skw_complexes skw_multiply_conjugate(skw_complexes a, skw_complexes b) {
  return (skw_complexes){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

/* Exchanges rows and lanes: first within squares of a group, and then the squares themselves, since
 * those shuffles are one instruction each. */
SKW_INLINE void skw_transpose(skw_floats rows[SKW_LANES]) {
  enum { HALF = SKW_GROUP / 2, TWO = 2 * SKW_GROUP };
  skw_floats old[SKW_LANES];
  SKW_UNROLL
  for (int round = 0; round < __builtin_ctz(SKW_LANES); round++) {
    SKW_UNROLL
    for (size_t i = 0; i < SKW_LANES; i++)
      old[i] = rows[i];
    SKW_UNROLL
    for (size_t pair = 0; pair < SKW_LANES / 2; pair++) {
      if (round < __builtin_ctz(SKW_GROUP)) {
        const size_t i = pair / HALF * SKW_GROUP + pair % HALF;
        rows[2 * pair] = SKW_SHUFFLE(old[i], old[i + HALF], SKW_EVERY(SKW_ZIP_GROUP, 0, SKW_GROUP));
        rows[2 * pair + 1] =
            SKW_SHUFFLE(old[i], old[i + HALF], SKW_EVERY(SKW_ZIP_GROUP, HALF, SKW_GROUP));
      } else {
        const size_t i = pair / SKW_GROUP * TWO + pair % SKW_GROUP;
        rows[pair] = SKW_SHUFFLE(old[i], old[i + SKW_GROUP], SKW_EVERY(SKW_WHOLE_GROUP, 0, TWO));
        rows[pair + SKW_LANES / 2] =
            SKW_SHUFFLE(old[i], old[i + SKW_GROUP], SKW_EVERY(SKW_WHOLE_GROUP, SKW_GROUP, TWO));
      }
    }
  }
}

/* The nearest whole number, for |value| < 2^51. Unlike rint, it vectorises on any processor. */
SKW_INLINE double skw_round(double value) {
  return (value + 0x1.8p52) - 0x1.8p52;
}

/* The nearest whole numbers, for small values. */
SKW_INLINE skw_floats skw_round_lanes(skw_floats values) {
  const skw_real large = SKW_BY_PRECISION(0x1.8p23F, 0x1.8p52);
  return (values + large) - large;
}

/* exp(2 pi i turns) for |turns| <= 1/2, good to 2e-7, or in double precision to 4e-16. */
SKW_INLINE skw_complexes skw_phasor(skw_floats turns) {
  const skw_floats halves = skw_round_lanes(2 * turns); /* -1, 0 or 1 */
  const skw_floats a = (turns - 0.5F * halves) * (skw_real)6.283185307179586, a2 = a * a;
  const skw_floats sign = 1 - 2 * halves * halves;
#ifdef SKW_DOUBLE
  skw_floats sine = skw_splat(0), cosine = skw_splat(0);
  double term = 1 / 51090942171709440000.0; /* of the Taylor series, from the 21st down */
  SKW_UNROLL
  for (int n = 21; n > 1; n -= 2) {
    sine = sine * a2 + term;
    cosine = cosine * a2 + term * n;
    term *= -n * (n - 1);
  }
#else
  skw_floats sine = -2.3846693e-8F * a2 + 2.7522618e-6F,
             cosine = -2.6051495e-7F * a2 + 2.4760161e-5F;
  sine = ((sine * a2 - 1.9840804e-4F) * a2 + 8.3333305e-3F) * a2 - 1.6666667e-1F;
  cosine = ((cosine * a2 - 1.3888378e-3F) * a2 + 4.1666638e-2F) * a2 - 0.5F;
#endif
  return (skw_complexes){sign * (cosine * a2 + 1), sign * (sine * a2 * a + a)};
}

#endif /* SKW_VARIANT_NAME */
#endif
