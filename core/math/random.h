/* Seeded random numbers (SplitMix64), the same on every machine. Start with {seed}. */
#ifndef SKW_MATH_RANDOM_H
#define SKW_MATH_RANDOM_H

#include <math.h>
#include <stdint.h>

typedef struct skw_random {
  uint64_t state;
} skw_random;

static inline uint64_t skw_random_bits(skw_random *random) {
  uint64_t z = random->state += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

/* From `low`, up to but not including `high`. */
static inline double skw_random_uniform(skw_random *random, double low, double high) {
  return low + (high - low) * 0x1p-53 * (double)(skw_random_bits(random) >> 11);
}

/* From 0 to count - 1. */
static inline uint64_t skw_random_below(skw_random *random, uint64_t count) {
  return skw_random_bits(random) % count;
}

static inline double skw_random_normal(skw_random *random) {
  const double radius = sqrt(-2 * log(1 - skw_random_uniform(random, 0, 1)));
  return radius * cos(skw_random_uniform(random, 0, 2 * M_PI));
}

#endif
