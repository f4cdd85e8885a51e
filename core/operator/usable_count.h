/* Whether a job has anything to image. Single planes may be empty, but not all of them. */
#ifndef SKW_OPERATOR_USABLE_COUNT_H
#define SKW_OPERATOR_USABLE_COUNT_H

#include "operator/settings.h"

/* Zero it, then set the first four fields. */
typedef struct skw_usable_count {
  skw_observation *observation;
  const skw_operator_settings *settings;
  size_t groups; /* of this rank */
  skw_monitor monitor;

  enum { SKW_UNSETTLED, SKW_SOME_USABLE, SKW_NONE_USABLE } verdict;
  skw_sample_counts counts;
} skw_usable_count;

/* Call it after each load, with the group's counts. If the first is empty, this looks at the rest,
 * so that a job with nothing to image fails before any blank image is written. */
skw_status skw_usable_count_add(skw_usable_count *usable, skw_context *context,
                                const skw_sample_counts *counts);

/* For every rank, after its last group. Fails if no rank had a usable sample. */
skw_status skw_usable_count_finish(const skw_usable_count *usable);

#endif
