/* A plan's work in one precision: compression, where it pays, in front of a transform. */
#ifndef SKW_API_PLAN_WORK_H
#define SKW_API_PLAN_WORK_H

#include <stdbool.h>

#include "skyweft/plan.h"

typedef struct skw_plan_work skw_plan_work;

/* With `narrow`, a call's arrays are of floats, though the work is in double precision. */
typedef struct skw_plan_functions {
  /* The options have been checked. Their geometry and mask must outlive the work. Destroy it even
   * if this fails. */
  skw_status (*create)(skw_context *context, const skw_plan_options *options, skw_plan_work **work);
  void (*destroy)(skw_plan_work *work);
  void (*copy_uvw)(const skw_plan_work *work, double *uvw);
  skw_status (*image)(skw_plan_work *work, bool narrow, const void *values, const void *weights,
                      void *image);
  skw_status (*predict)(skw_plan_work *work, bool narrow, const void *model, const void *weights,
                        void *values);
} skw_plan_functions;

extern const skw_plan_functions skw_planning, skw_planning_double;

#endif
