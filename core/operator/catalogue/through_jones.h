/* A source list seen through effects that differ between stations, or that mix the feeds. Each
 * source is a facet of its own, and is summed at every sample. */
#ifndef SKW_OPERATOR_CATALOGUE_THROUGH_JONES_H
#define SKW_OPERATOR_CATALOGUE_THROUGH_JONES_H

#include "operator/catalogue/catalogue.h"

enum {
  SKW_JONES_SOURCE_COLUMNS =
      SKW_SLAB_STATIONS | SKW_SLAB_TIMES | SKW_SLAB_PARALLEL_HANDS | SKW_SLAB_CROSS_HANDS
};

/* Fills the hands of a slab that has those columns, and no weights. */
skw_status skw_sum_through_jones(skw_context *context, const skw_catalogue_request *request,
                                 const skw_slab *slab);

#endif
