/* Small dense linear systems. */
#ifndef SKW_MATH_SOLVE_H
#define SKW_MATH_SOLVE_H

#include <stdbool.h>
#include <stddef.h>

enum { SKW_SOLVE_MOST = 8 };

/* Replaces `vector` by the x of matrix x = vector, where the matrix is [order][order] and the order
 * is at most SKW_SOLVE_MOST. Returns false, and changes nothing, if the matrix is nearly singular.
 */
bool skw_solve(size_t order, const double *matrix, double *vector);

#endif
