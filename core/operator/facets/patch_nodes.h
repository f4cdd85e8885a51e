/* Some parts, as one patch of the image sees them. Phased to its middle, they compress well along
 * frequency and time, whatever their gains are, since those are applied first. */
#ifndef SKW_OPERATOR_FACETS_PATCH_NODES_H
#define SKW_OPERATOR_FACETS_PATCH_NODES_H

#include "devices/images.h"
#include "operator/facets/part.h"
#include "operator/nodes.h"
#include "runtime/scratch.h"

/* What the patches' passes share. */
typedef struct skw_patch_work {
  skw_context *context;
  const skw_processor *primary;
  const skw_operator_settings *settings;
  const skw_part_loops *loops;
  skw_scratch packed, fewer; /* values, before and after compression along time */
} skw_patch_work;

/* Zeroed, it is empty. */
typedef struct skw_patch_nodes {
  const skw_facet_part *parts;
  skw_operator_settings settings; /* with the patch's geometry */
  skw_node_set set;               /* beside the parts; its transform is planned when it is needed */
  skw_tracks *tracks;             /* may be NULL */
  const skw_coordinates *coordinates;
  size_t bytes, plan_bytes;
  bool keeps_plan;
} skw_patch_nodes;

/* For all the nodes of one patch, which it must outlive. */
skw_status skw_patch_compressor(const skw_patch_work *work, const skw_geometry *patch,
                                skw_compressor **compressor);

/* They must not move. Clear them even after a failure. */
skw_status skw_patch_nodes_make(const skw_patch_work *work, const skw_facet_part *parts,
                                const skw_geometry *patch, skw_compressor *compressor,
                                skw_patch_nodes *nodes);
void skw_patch_nodes_drop_plan(skw_patch_nodes *nodes);
void skw_patch_nodes_clear(skw_patch_nodes *nodes);

/* A facet, and how much of each polarisation is meant. Without hands, it is just one of them. */
typedef struct skw_patch_pass {
  size_t facet;
  double mix[SKW_MAX_POLARIZATIONS];
  bool of_unit_source; /* in the patch's middle, which is imaged in place of the values */
} skw_patch_pass;

/* The image of the parts through the facet's gains; or without a pass, that of their weights. */
skw_status skw_patch_image(skw_patch_work *work, skw_patch_nodes *nodes, const skw_patch_pass *pass,
                           double scale, const skw_mirror *image);

/* Takes a model of the patch off the parts' values. */
skw_status skw_patch_subtract(skw_patch_work *work, skw_patch_nodes *nodes,
                              const skw_patch_pass *pass, const skw_mirror *model);

#endif
