/* The rules of subminor loops, whether the host runs each (minor.c) or the device runs a stretch of
 * them (stretches.c). */
#ifndef SKW_CLEAN_SUBMINOR_H
#define SKW_CLEAN_SUBMINOR_H

#include <math.h>

#include "clean/minor.h"

enum { SKW_SUBMINOR_ITERATIONS = 8192 };

/* A peak that rises by this factor, within a subminor loop or between two, is running away. */
#define SKW_SUBMINOR_CEILING 1.5F
#define SKW_ROUND_CEILING 2.0F

/* How a round's peak has fared. It starts as {INFINITY, 0}. */
typedef struct skw_descent {
  float lowest;
  size_t idle; /* subminor loops since it last fell */
} skw_descent;

/* Notes the peak after some more loops. Returns whether the round goes on, and else sets its end.
 */
bool skw_round_goes_on(skw_minor_round *round, skw_descent *descent, float peak, size_t loops);

/* The part of its peak that a subminor loop takes. */
float skw_subminor_depth(const skw_minor_round *round);
/* How far a component reaches within its own subminor loop. */
int32_t skw_subminor_patch(const skw_minor_round *round, size_t scale);
/* How far out a component of some flux matters to a list. */
int32_t skw_component_reach(const skw_minor_round *round, size_t scale, size_t target, float flux);

/* Runs the whole round, unless the backend declines it. */
skw_status skw_round_run_in_stretches(skw_minor_round *round, bool *accepted);

#endif
