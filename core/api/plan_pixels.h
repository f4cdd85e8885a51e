/* Images as a plan's caller has them, to and from those of a transform. */
#ifndef SKW_API_PLAN_PIXELS_H
#define SKW_API_PLAN_PIXELS_H

#include <stdbool.h>

#include "skyweft/types.h"

typedef struct skw_pixel_form {
  const skw_geometry *geometry;
  bool narrow;      /* floats, for a transform in double precision */
  bool divide_by_n; /* on the way in, and on the way out */
  int threads;
} skw_pixel_form;

void skw_pixels_from_caller(skw_pixel_form form, const void *from, skw_real *to);

/* May change `from`, which must be `to` itself unless that is narrow. */
void skw_pixels_to_caller(skw_pixel_form form, skw_real *from, void *to);

#endif
