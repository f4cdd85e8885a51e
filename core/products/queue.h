/* Deliveries on their way from the runners to the collector, which gets them in the order of their
 * groups. Their copies are bounded in bytes: beyond that, a runner waits for its turn. */
#ifndef SKW_PRODUCTS_QUEUE_H
#define SKW_PRODUCTS_QUEUE_H

#include "products/delivery.h"

typedef struct skw_queue skw_queue;

skw_status skw_queue_create(size_t groups, size_t bytes, skw_queue **queue);
/* NULL is fine. */
void skw_queue_destroy(skw_queue *queue);

/* From the group's runner, whose context this is. */
skw_status skw_queue_put(skw_queue *queue, skw_context *context, size_t group,
                         const skw_delivery *delivery);
void skw_queue_close(skw_queue *queue, size_t group);

/* Hands on each delivery of a group as it comes, until the group is closed. */
skw_status skw_queue_drain(skw_queue *queue, skw_context *context, size_t group,
                           skw_status (*take)(void *user, const skw_delivery *), void *user);

#endif
