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

/* `type` is a function typedef, or a const struct of function pointers. */
#if defined(__x86_64__)
#define SKW_DECLARE_VARIANTS(type, name) extern type name##_portable, name##_avx2, name##_avx512
#define SKW_PICK_VARIANT(isa, name)                                                                \
  ((isa) == SKW_ISA_AVX512 ? &name##_avx512                                                        \
   : (isa) == SKW_ISA_AVX2 ? &name##_avx2                                                          \
                           : &name##_portable)
#else
#define SKW_DECLARE_VARIANTS(type, name) extern type name##_portable
#define SKW_PICK_VARIANT(isa, name) ((void)(isa), &name##_portable)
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

/* Indices for shuffles. SKW_EVERY gives four of them for each four lanes. */
#define SKW_FOUR(i) (i), (i) + 1, (i) + 2, (i) + 3
#define SKW_ZIP_TWO(i) (i), (i) + SKW_LANES, (i) + 1, (i) + 1 + SKW_LANES
#if defined(__AVX512F__)
#define SKW_LANES 16
#define SKW_ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define SKW_ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#define SKW_EVERY(each, i, step)                                                                   \
  each(i), each((i) + (step)), each((i) + 2 * (step)), each((i) + 3 * (step))
#elif defined(__AVX2__)
#define SKW_LANES 8
#define SKW_ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define SKW_ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#define SKW_EVERY(each, i, step) each(i), each((i) + (step))
#else
#define SKW_LANES 4
#define SKW_ZIP_LOW 0, 4, 1, 5
#define SKW_ZIP_HIGH 2, 6, 3, 7
#define SKW_EVERY(each, i, step) each(i)
#endif

typedef float skw_floats __attribute__((vector_size(4 * SKW_LANES)));
typedef int32_t skw_ints __attribute__((vector_size(4 * SKW_LANES)));

/* A complex number in each lane. */
typedef struct skw_complexes {
  skw_floats re, im;
} skw_complexes;

#if defined(__clang__)
#define SKW_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SKW_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (skw_ints){__VA_ARGS__})
#endif

SKW_INLINE skw_floats skw_splat(float value) {
  return value - (skw_floats){0};
}

SKW_INLINE skw_floats skw_load(const float *from) {
  skw_floats loaded;
  memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

SKW_INLINE void skw_store(float *to, skw_floats value) {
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

/* Exchanges rows and lanes: first within squares of four, and then the squares themselves, since
 * those shuffles are one instruction each. */
SKW_INLINE void skw_transpose(skw_floats rows[SKW_LANES]) {
  skw_floats old[SKW_LANES];
  SKW_UNROLL
  for (int round = 0; round < __builtin_ctz(SKW_LANES); round++) {
    SKW_UNROLL
    for (size_t i = 0; i < SKW_LANES; i++)
      old[i] = rows[i];
    SKW_UNROLL
    for (size_t pair = 0; pair < SKW_LANES / 2; pair++) {
      if (round < 2) {
        const size_t i = pair / 2 * 4 + pair % 2;
        rows[2 * pair] = SKW_SHUFFLE(old[i], old[i + 2], SKW_EVERY(SKW_ZIP_TWO, 0, 4));
        rows[2 * pair + 1] = SKW_SHUFFLE(old[i], old[i + 2], SKW_EVERY(SKW_ZIP_TWO, 2, 4));
      } else {
        const size_t i = pair / 4 * 8 + pair % 4;
        rows[pair] = SKW_SHUFFLE(old[i], old[i + 4], SKW_EVERY(SKW_FOUR, 0, 8));
        rows[pair + SKW_LANES / 2] = SKW_SHUFFLE(old[i], old[i + 4], SKW_EVERY(SKW_FOUR, 4, 8));
      }
    }
  }
}

/* The nearest whole number, for |value| < 2^51. Unlike rint, it vectorises on any processor. */
SKW_INLINE double skw_round(double value) {
  return (value + 0x1.8p52) - 0x1.8p52;
}

/* exp(2 pi i turns) for |turns| <= 1/2, good to 2e-7. */
SKW_INLINE skw_complexes skw_phasor(skw_floats turns) {
  const skw_floats halves = (2 * turns + 0x1.8p23F) - 0x1.8p23F; /* -1, 0 or 1 */
  const skw_floats a = (turns - 0.5F * halves) * 6.28318530718F, a2 = a * a;
  const skw_floats sign = 1 - 2 * halves * halves;
  skw_floats sine = -2.3846693e-8F * a2 + 2.7522618e-6F,
             cosine = -2.6051495e-7F * a2 + 2.4760161e-5F;
  sine = ((sine * a2 - 1.9840804e-4F) * a2 + 8.3333305e-3F) * a2 - 1.6666667e-1F;
  cosine = ((cosine * a2 - 1.3888378e-3F) * a2 + 4.1666638e-2F) * a2 - 0.5F;
  return (skw_complexes){sign * (cosine * a2 + 1), sign * (sine * a2 * a + a)};
}

#endif /* SKW_VARIANT_NAME */
#endif
