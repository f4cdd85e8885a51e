/* A pass over a plane's nodes: those in memory, or else as many at a time as fit. */
#include "operator/hands.h"

typedef struct visiting {
  skw_operator *op;
  skw_loaded_plane *plane;
  skw_nodes_visitor *visit;
  void *user;
} visiting;

/* Shows the nodes that have been streamed in so far, and lets go of them. */
static skw_status flush(const visiting *state) {
  skw_operator *op = state->op;
  for (skw_weighted_nodes *nodes = state->plane->nodes; nodes; nodes = nodes->next) {
    SKW_TRY(skw_weighted_nodes_plan(nodes, op->context, op->compressor, &op->settings));
    SKW_TRY(skw_hands_correct(op, nodes));
    SKW_TRY(state->visit(state->user, nodes));
  }
  skw_operator_drop_nodes(op);
  return SKW_OK;
}

static skw_status stream_slab(void *user, const skw_slab *slab) {
  const visiting *state = user;
  skw_operator *op = state->op;
  skw_weight_sums known_already[SKW_MAX_POLARIZATIONS] = {0};
  SKW_TRY(skw_hands_note_weights(op, slab));
  if (!skw_operator_weigh(op, state->plane, slab, known_already))
    return SKW_OK;
  SKW_TRY(skw_hands_sieve(op, state->plane, slab));
  const skw_slab_view view = skw_slab_columns(slab, state->plane->extent.channels, 0);
  skw_packing *packing = NULL;
  SKW_TRY(skw_packing_create(op->compressor, &view.block, &packing));
  const skw_status status = skw_operator_nodes_fit(op, slab, packing) ? SKW_OK : flush(state);
  if (status == SKW_OK)
    return skw_operator_add_nodes(op, state->plane, slab, packing);
  skw_packing_destroy(packing);
  return status;
}

static skw_status stream(visiting *state) {
  const skw_load *load = &state->op->load;
  skw_status status =
      skw_feed_visit(load->feed, state->op->context,
                     &(skw_visit){load->place, state->plane->extent, true, stream_slab, state});
  if (status == SKW_OK)
    status = flush(state);
  skw_operator_drop_nodes(state->op);
  return status;
}

skw_status skw_operator_visit_nodes(skw_operator *op, skw_loaded_plane *plane,
                                    skw_nodes_visitor *visit, void *user) {
  if (op->residence == SKW_STREAMED)
    return stream(&(visiting){op, plane, visit, user});
  for (skw_weighted_nodes *nodes = plane->nodes; nodes; nodes = nodes->next)
    SKW_TRY(visit(user, nodes));
  return SKW_OK;
}
