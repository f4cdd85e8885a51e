/* Sorting numbers, and searching sorted ones. */
#ifndef SKW_MATH_ORDERING_H
#define SKW_MATH_ORDERING_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static inline int skw_compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

/* Defines a function that tells how many of some ascending numbers are `<` or `<=` a limit. */
#define SKW_DEFINE_COUNT(name, item_type, limit_type, relation)                                    \
  static inline size_t name(const item_type *ascending, size_t count, limit_type limit) {          \
    size_t low = 0;                                                                                \
    while (count > 0) {                                                                            \
      const size_t half = count / 2;                                                               \
      const bool beyond = ascending[low + half] relation limit;                                    \
      low += beyond ? half + 1 : 0;                                                                \
      count = beyond ? count - half - 1 : half;                                                    \
    }                                                                                              \
    return low;                                                                                    \
  }

SKW_DEFINE_COUNT(skw_count_up_to, double, double, <=)
SKW_DEFINE_COUNT(skw_count_rows_below, size_t, size_t, <)
SKW_DEFINE_COUNT(skw_count_channels_below, uint32_t, size_t, <)

/* Sorts them. NaN if there are none. */
static inline double skw_median(double *values, size_t count) {
  qsort(values, count, sizeof *values, skw_compare_doubles);
  return count > 0 ? (values[count / 2] + values[(count - 1) / 2]) / 2 : NAN;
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
