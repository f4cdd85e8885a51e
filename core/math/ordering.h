/* For qsort and bsearch. */
#ifndef SKW_MATH_ORDERING_H
#define SKW_MATH_ORDERING_H

static inline int skw_compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

#endif
