/* The end of the pipeline: all that needs the planes in order, on the caller's thread. That is the
 * caller's callback, the cubes, the means over the band and the record. */
#ifndef SKW_PRODUCTS_COLLECTOR_H
#define SKW_PRODUCTS_COLLECTOR_H

#include "products/delivery.h"
#include "products/record.h"

typedef struct skw_collector skw_collector;

/* The most images that it holds at once. */
size_t skw_collector_images(const skw_product_settings *settings);

skw_status skw_collector_create(skw_context *context, const skw_product_settings *settings,
                                skw_record *record, skw_collector **collector);
/* NULL is fine. */
void skw_collector_destroy(skw_collector *collector);

/* For skw_outlet. Within an interval, each product's channels must come in order. */
skw_status skw_collector_take(void *collector, const skw_delivery *delivery);

/* For the leaders of teams that have divided the channels: rank 0 completes what spans them. */
skw_status skw_collector_gather(skw_collector *collector, int interval);
/* For all leaders, after their last group: likewise for what spans the intervals. */
skw_status skw_collector_finish(skw_collector *collector);

#endif
