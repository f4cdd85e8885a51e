/* What the operator keeps for self-calibration, so that it need not read the samples again.
 *
 * Compression along frequency is linear, and a gain is the same in all of a row's channels. So the
 * nodes of the two hands can be corrected, and compared with a model, as the samples could.
 */
#ifndef SKW_OPERATOR_HANDS_H
#define SKW_OPERATOR_HANDS_H

#include "operator/hand_loops.h"
#include "operator/state.h"

/* Beside one set of weighted nodes. */
typedef struct skw_node_hands {
  size_t row_count;
  skw_hand_row *rows;      /* in the order of the nodes */
  skw_complex *difference; /* with imaging weights; NULL for scalar gains */
  skw_hand_values solved;  /* with the samples' own weights, which suit a solve best */
  /* The nodes' values and weights as they were loaded; NULL until they are first corrected. */
  skw_complex *raw_values;
  float *raw_weights[SKW_MAX_MODEL_TERMS];
} skw_node_hands;

void skw_node_hands_destroy(skw_node_hands *hands);

static inline const skw_hand_loops *skw_hand_loops_for(const skw_operator *op) {
  return SKW_PICK_VARIANT(skw_context_services(op->context)->isa, skw_hand_loops);
}

static inline skw_hand_values skw_hand_values_from(skw_hand_values values, size_t first) {
  return (skw_hand_values){values.mean + first,
                           values.difference ? values.difference + first : NULL,
                           values.weights + first};
}

/* A slab takes these steps: the first before it is weighed, and then the others for each plane.
 * Without self-calibration they do nothing. */
skw_status skw_hands_note_weights(skw_operator *op, const skw_slab *slab);
skw_status skw_hands_sieve(skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab);
/* Before the packing's own values are added to the nodes. */
skw_status skw_hands_add(skw_operator *op, const skw_loaded_plane *plane, const skw_slab *slab,
                         const skw_packing *packing, skw_weighted_nodes *nodes);

/* In place of the third step, or beside it: adds to the sums, for a model in the slab's layout. */
void skw_hands_correlate_slab(const skw_operator *op, const skw_loaded_plane *plane,
                              const skw_slab *slab, const skw_complex *model,
                              const skw_gain_sums *sums);

/* Gives planned nodes the operator's gains, if it has any. */
skw_status skw_hands_correct(const skw_operator *op, skw_weighted_nodes *nodes);

/* Calls `work` on all the threads, for each row of closed nodes that has samples. */
typedef struct skw_node_row {
  const skw_hand_row *about;
  size_t first, count; /* of the nodes */
  const double *wavenumbers;
} skw_node_row;

void skw_hands_share_rows(const skw_operator *op, const skw_weighted_nodes *nodes,
                          void (*work)(const void *user, skw_node_row row), const void *user);

#endif
