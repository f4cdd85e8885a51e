/* What the passes through the beams of one pointing set keep from one image to the next. */
#ifndef SKW_OPERATOR_BEAM_PLAN_H
#define SKW_OPERATOR_BEAM_PLAN_H

#include "effects/beams/expansion.h"
#include "operator/settings.h"
#include "operator/term_nodes.h"
#include "operator/tilted_image.h"

/* Faint terms take looser transforms: there are so many, from the job's tolerance to the loosest.
 */
enum { SKW_BEAM_TIERS = 3 };

/* Bytes beside a plain plan. A node has two values, a mask and a phasor, and a row two more copies
 * of its uvw. Each further tier plans the nodes again. */
enum {
  SKW_BEAM_NODE_BYTES = 3 * sizeof(skw_complex) + sizeof(float),
  SKW_BEAM_ROW_BYTES = 56,
  SKW_BEAM_TIER_BYTES = (SKW_BEAM_TIERS - 1) * 24
};

/* How well a pass holds the beams: to the job's tolerance, or well enough for an update. */
typedef enum skw_beam_care { SKW_BEAMS_EXACT, SKW_BEAMS_ROUGH } skw_beam_care;

typedef struct skw_term_fit {
  skw_beam_expansion expansion; /* on the plan's geometry */
  float *coefficients;          /* [rank][nodes.channels] */
} skw_term_fit;

/* The first terms of a fit, and the tolerance of a pass that takes them. */
typedef struct skw_beam_terms {
  const skw_term_fit *fit;
  size_t count;
  double tolerance;
} skw_beam_terms;

typedef struct skw_beam_plan {
  skw_context *context;
  const skw_operator_settings *settings;
  const skw_plane_beam *plane;
  const skw_patch *patch;
  size_t member_count;
  size_t *members; /* the pointings that the nodes have */
  skw_term_nodes nodes;
  skw_coarse_image coarse;
  skw_tilted_image tilted;
  const skw_geometry *geometry;       /* of the transforms: tilted if that pays, or else coarse */
  const skw_coordinates *coordinates; /* likewise */
  bool has_tiers; /* set it before the first pass, if more transforms are worth their cost */
  /* Each of these is made when it is first needed. */
  skw_term_fit fits[2];
  skw_transform *transforms[SKW_BEAM_TIERS];
} skw_beam_plan;

/* The beams of a set of nodes, which all belong to one pointing set. Zeroed, it is empty. */
typedef struct skw_node_beams {
  const skw_plane_beam *plane; /* NULL unless they are gridded */
  size_t pointing_set, block_count;
  size_t *pointings; /* of each block */
  skw_beam_plan *plan;
} skw_node_beams;

/* About what a pointing set's plan holds however few its nodes are. Zero unless they are gridded.
 */
size_t skw_beam_plan_bytes(const skw_beams *beams, size_t pointing_set);

/* Appends nodes that stand for a slab. Does nothing unless the beams are gridded. */
skw_status skw_node_beams_add(skw_node_beams *beams, const skw_plane_beam *plane,
                              const skw_slab *slab, const skw_coordinates *added);
/* The settings and the nodes must outlive the plan. The mask is as in skw_gridder_request. */
skw_status skw_node_beams_plan(skw_node_beams *beams, skw_context *context,
                               const skw_operator_settings *settings, const skw_coordinates *nodes,
                               const float *mask);
void skw_node_beams_drop_plan(skw_node_beams *beams);
void skw_node_beams_clear(skw_node_beams *beams);

skw_status skw_beam_plan_terms(skw_beam_plan *plan, skw_beam_care care, skw_beam_terms *terms);
/* For values that are so many times fainter than those that the tolerance is measured against. */
void skw_beam_terms_loosen(skw_beam_terms *terms, double factor);
/* For one of the terms; or with none, at the job's tolerance. */
skw_status skw_beam_plan_transform(skw_beam_plan *plan, const skw_beam_terms *terms, size_t term,
                                   skw_transform **transform);

#endif
