/* The gains by which an observation's data are divided as they are read. */
#ifndef SKW_VIS_GAINS_GAINS_H
#define SKW_VIS_GAINS_GAINS_H

#include "vis/gains/match.h"

typedef struct skw_applied_table {
  skw_held_table held;
  skw_gain_match *matches; /* [input_count][term_count] */
  struct skw_applied_table *next;
} skw_applied_table;

typedef struct skw_gains {
  skw_applied_table *tables; /* the job's own solutions come first */
} skw_gains;

/* Reads the selection's tables, if it has any, and holds them to the selected data. */
skw_status skw_gains_open(skw_observation *observation);
/* NULL is fine. */
void skw_gains_close(skw_gains *gains);

/* An empty table, which the observation owns. Fill it, and then match it. */
skw_status skw_gains_add(skw_observation *observation, skw_applied_table **table);
skw_status skw_gains_match(const skw_observation *observation, skw_applied_table *table);
/* Removes those that came from no file. */
void skw_gains_remove_own(skw_observation *observation);

/* What the tables take in memory. */
size_t skw_gains_bytes(const skw_observation *observation);

static inline const skw_gain_match *skw_gain_matches(const skw_observation *observation,
                                                     const skw_applied_table *table,
                                                     const skw_input *input) {
  return table->matches + (size_t)(input - observation->inputs) * table->held.table.term_count;
}

#endif
