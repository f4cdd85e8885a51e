/* A plane's response to the sky, from its map of the primary beam or from an earlier run's files.
 */
#ifndef SKW_PRODUCTS_RESPONSE_H
#define SKW_PRODUCTS_RESPONSE_H

#include "products/plane.h"

typedef struct skw_response {
  const skw_response_settings *settings;
  const float *map;
  float *stored; /* all the pixels, in place of the map */
} skw_response;

/* Close it even after a failure. */
skw_status skw_response_open(skw_context *context, const skw_product_settings *settings,
                             const skw_plane *plane, skw_response *response);
void skw_response_close(skw_response *response);

/* Pixels are numbered row after row. Any thread may ask. With facets, it is zero where the beam is
 * below its limit. */
void skw_response_at(const skw_response *response, size_t first, size_t count, float *values);

/* Below it, a response counts as none. The facets' gains may have any size. */
static inline float skw_response_limit(const skw_response_settings *settings) {
  return settings->facets ? 0 : (float)settings->limit;
}

/* An image divided by a response, for skw_pixel_source. */
typedef struct skw_quotient {
  const skw_response *response;
  const float *pixels; /* NULL for the response itself */
  float below_limit;   /* what they are divided by there */
  skw_product product; /* some take only a part of the response */
} skw_quotient;

void skw_make_quotient(const void *quotient, size_t first, size_t count, float *values);

#endif
