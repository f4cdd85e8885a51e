/* The short list of one scale: the points that may take components in this round. */
#ifndef SKW_CLEAN_LISTS_H
#define SKW_CLEAN_LISTS_H

#include "clean/residuals.h"

/* Zeroed, it is empty. */
typedef struct skw_list {
  skw_components found; /* the points, in the list's order, and their fluxes in each layer */
  size_t capacity;
  skw_buffer *points, *values, *emphasis;
  skw_short_list view;
} skw_list;

void skw_list_release(const skw_clean_device *device, skw_list *list);

/* Takes the points of a scale whose biased strength is above `*floor`. If there are more than
 * `most`, it raises `*floor` towards `peak` until they fit. */
skw_status skw_list_select(const skw_clean_residuals *residuals, size_t scale, size_t most,
                           float peak, float *floor, skw_list *list);

/* Takes the points that hold components already, and some `more`, which are sorted likewise. */
skw_status skw_list_revisit(const skw_clean_residuals *residuals, size_t scale,
                            const skw_components *components, const skw_components *more,
                            skw_list *list);

/* Drops the points that have taken no flux, and whose strength is no longer above `level`. */
skw_status skw_list_prune(const skw_clean_residuals *residuals, float level, skw_list *list);

#endif
