/* For qsort and bsearch. */
#ifndef SKW_MATH_ORDERING_H
#define SKW_MATH_ORDERING_H

#include <stdbool.h>
#include <stddef.h>

static inline int skw_compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

/* How many of some ascending numbers are not above `limit`. */
static inline size_t skw_count_up_to(const double *ascending, size_t count, double limit) {
  size_t low = 0;
  while (count > 0) {
    const size_t half = count / 2;
    const bool beyond = ascending[low + half] <= limit;
    low += beyond ? half + 1 : 0;
    count = beyond ? count - half - 1 : half;
  }
  return low;
}

static inline double skw_between(double low, double high) {
  return 0.5 * (low + high);
}

/* The place of the nearest of some ascending numbers; the higher of two that are as near. */
static inline size_t skw_nearest(const double *ascending, size_t count, double value) {
  const size_t above = skw_count_up_to(ascending, count - 1, value);
  return above > 0 && value < skw_between(ascending[above - 1], ascending[above]) ? above - 1
                                                                                  : above;
}

#endif
