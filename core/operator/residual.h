/* What one set of nodes adds to a residual image, where no beams are gridded. */
#ifndef SKW_OPERATOR_RESIDUAL_H
#define SKW_OPERATOR_RESIDUAL_H

#include "operator/state.h"
#include "skyweft/tiling.h"

/* The tolerance of updates, and what their plan takes for each node. */
#define SKW_ROUGH_TOLERANCE 1e-2
enum { SKW_ROUGH_NODE_BYTES = sizeof(skw_tiled_sample) + sizeof(skw_complex) };

/* `pass` says where the image goes. The first images the data less the model, and the second only
 * minus the model, roughly. */
skw_status skw_nodes_residual(skw_operator *op, skw_weighted_nodes *nodes, size_t polarization,
                              const skw_plane_model *model, skw_pass pass);
skw_status skw_nodes_update(skw_operator *op, skw_weighted_nodes *nodes, size_t polarization,
                            const skw_plane_model *change, skw_pass pass);

/* Plans `nodes->rough` if that is worth its time and memory, and otherwise leaves it NULL. */
skw_status skw_nodes_plan_rough(skw_operator *op, skw_weighted_nodes *nodes);

/* The same choice for gridded beams, whose faint terms and updates take looser transforms. */
void skw_nodes_allow_tiers(skw_operator *op, skw_weighted_nodes *nodes);

#endif
