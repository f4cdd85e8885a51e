/* What a runner hands to the collector, and the way there. */
#ifndef SKW_PRODUCTS_DELIVERY_H
#define SKW_PRODUCTS_DELIVERY_H

#include "io/fits_write.h"
#include "products/plane.h"

typedef enum skw_delivery_kind {
  SKW_DELIVER_CHANNEL, /* one has been loaded; the pixels are its map of the primary beam */
  SKW_DELIVER_IMAGE,
  SKW_DELIVER_CYCLE, /* of cleaning the set that starts at the plane */
  SKW_DELIVER_LISTS  /* the interval's source lists have been written */
} skw_delivery_kind;

typedef struct skw_delivery {
  skw_delivery_kind kind;
  skw_plane plane;
  skw_product product;
  bool saved;   /* the image's own files have been written */
  size_t count; /* of the pixels; 0 if the collector has no use for them */
  skw_pixel_source pixels;
  bool more; /* the same product of other channels comes next */
  bool lent; /* waiting for the collector costs less than a copy of the pixels */
} skw_delivery;

typedef struct skw_outlet {
  skw_context *context; /* of the thread that uses it */
  const skw_product_settings *settings;
  bool saves; /* that thread writes the planes' own files, rather than the collector */
  /* The delivery need last only for the call. */
  skw_status (*deliver)(void *user, const skw_delivery *delivery);
  void *user;
} skw_outlet;

/* Whether the mean of the channels is made from this image. */
static inline bool skw_feeds_mean(const skw_product_settings *settings, skw_plane_index index,
                                  skw_product product) {
  if (settings->names.channels == 1 || index.channel < 0 || product > SKW_PRODUCT_IMAGE)
    return false;
  /* Without a model, the image is the dirty one; with one, the mean is restored anew. */
  return product != (settings->written[SKW_PRODUCT_MODEL] ? SKW_PRODUCT_IMAGE : SKW_PRODUCT_DIRTY);
}

static inline bool skw_goes_into_cube(const skw_product_settings *settings, skw_plane_index index) {
  return settings->cube && (index.channel >= 0 || settings->time_cube);
}

/* That of the file which holds a plane. */
static inline skw_plane_index skw_file_index(const skw_product_settings *settings,
                                             skw_plane_index index) {
  if (settings->time_cube)
    index.interval = SKW_INTERVAL_CUBE;
  if (settings->cube && index.channel >= 0)
    index.channel = SKW_CHANNEL_CUBE;
  return index;
}

#endif
