/* A fake GPU. The CPU backend does its sums, but its memory is separate, poisoned and limited, and
 * a test can make it fail. */
#ifndef SKW_TESTS_FAKE_H
#define SKW_TESTS_FAKE_H

#include <stdbool.h>

#include "skyweft/backend.h"

typedef struct fake_card {
  /* Set by the test. The counts are of calls still to go: the one that reaches 0 fails. */
  uint64_t memory;
  uint64_t taken_by_others; /* memory that it reports, but does not have */
  uint64_t refused_features;
  const char *problem;
  bool fails_to_open, is_not_a_gpu, is_slow;
  int allocations_to_failure, launches_to_failure, launches_to_loss;

  /* Kept by the device. Its timing by the scheduler is not counted. */
  bool lost;
  uint64_t limit, used, peak, uploaded, downloaded;
  size_t plans, samples_planned;
} fake_card;

/* Exported as skyweft_fake. */
typedef struct fake_machine {
  uint32_t count;
  fake_card cards[2];
  skw_backend *table; /* a test may take groups out before the core loads it */
} fake_machine;

#endif
