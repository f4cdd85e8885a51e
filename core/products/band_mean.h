/* The mean of the output channels, weighted by their sums of weights. */
#ifndef SKW_PRODUCTS_BAND_MEAN_H
#define SKW_PRODUCTS_BAND_MEAN_H

#include "products/plane.h"

/* Of the channels that have come so far: images, or maps of the primary beam. Zero it first. */
typedef struct skw_band_mean {
  float *values;
  size_t count, channels;
  skw_plane plane;
} skw_band_mean;

/* Adds one channel, or the mean of several. */
skw_status skw_band_mean_add(skw_context *context, const skw_product_settings *settings,
                             skw_band_mean *mean, const skw_band_mean *more);
/* For the leaders of teams that have divided the channels. Adds the others' means to that of rank
 * 0, and resets theirs. */
skw_status skw_band_mean_gather(skw_context *context, const skw_product_settings *settings,
                                skw_band_mean *mean);
void skw_band_mean_reset(skw_band_mean *mean);

#endif
