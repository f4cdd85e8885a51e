/* The conformance suite: what backend.h promises, tried on one device against double precision. */
#ifndef SKW_CHECK_CHECK_H
#define SKW_CHECK_CHECK_H

#include "devices/processor.h"

typedef enum skw_verdict { SKW_PASSED, SKW_FAILED, SKW_ABSENT } skw_verdict;

typedef struct skw_finding {
  const char *name; /* the group, a slash, and the case */
  skw_verdict verdict;
  double error, limit; /* the comparison that came nearest to failing; zeros if all were exact */
  const char *message; /* of a failure */
} skw_finding;

/* Runs the cases whose names contain `filter`, and reports each one. A case that fails is only a
 * finding: the status is about the suite itself. */
skw_status skw_check_device(const skw_processor *processor, const char *filter,
                            void (*report)(void *user, const skw_finding *finding), void *user);

#endif
