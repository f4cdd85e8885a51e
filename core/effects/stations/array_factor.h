/* The sum over the elements of a phased array. */
#ifndef SKW_EFFECTS_STATIONS_ARRAY_FACTOR_H
#define SKW_EFFECTS_STATIONS_ARRAY_FACTOR_H

#include "skyweft/simd.h"
#include "skyweft/types.h"

enum { SKW_ARRAY_PADDING = 16 };

/* Rows of `padded` floats. A path is the delay's, in metres; the feeds' weights each add up to 1.
 */
enum { SKW_ARRAY_PATHS = 3, SKW_ARRAY_WEIGHTS, SKW_ARRAY_ROWS = SKW_ARRAY_WEIGHTS + 2 };

typedef struct skw_element_array {
  size_t padded; /* zero if there is no such array */
  float *rows;   /* the three coordinates, and then those above */
} skw_element_array;

/* Multiplies the two feeds' gains by the sum of weight exp(2 pi i wavenumber (offset . away -
 * path)).
 */
typedef void skw_array_factor_function(const skw_element_array *array, const double away[3],
                                       double wavenumber, skw_complex gains[2]);
SKW_DECLARE_VARIANTS(skw_array_factor_function, skw_array_factor);

#endif
