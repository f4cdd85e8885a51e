/* Prediction and imaging through the beams, with one pass of any gridder for each term of their
 * expansion. The terms' maps multiply the image, and their coefficients multiply the nodes. */
#ifndef SKW_OPERATOR_BEAM_PASSES_H
#define SKW_OPERATOR_BEAM_PASSES_H

#include "devices/transform.h"
#include "effects/beams/plane_beam.h"

/* What the passes hold beside the nodes' own arrays: images, and bytes at each node. */
enum { SKW_BEAM_WORK_IMAGES = 2, SKW_BEAM_NODE_BYTES = 2 * sizeof(skw_complex) };

/* The beams of a transform's nodes, which all belong to one pointing set. Zeroed, it is empty. */
typedef struct skw_node_beams {
  size_t count, pointing_set;
  const skw_beam_expansion *expansion;
  struct skw_beam_block *blocks;
} skw_node_beams;

/* Appends nodes that stand for a slab. Does nothing unless the beams are gridded. */
skw_status skw_node_beams_add(skw_node_beams *nodes, skw_plane_beam *plane, const skw_slab *slab,
                              const skw_coordinates *added);
void skw_node_beams_clear(skw_node_beams *nodes);

/* Zero it, then set the processor, on which all images are. */
typedef struct skw_beam_work {
  const skw_processor *primary;
  skw_mirror term;
  float *sum;
} skw_beam_work;

/* Frees the images, which come back when they are next needed. */
void skw_beam_work_clear(skw_beam_work *work);

typedef struct skw_beam_pass {
  skw_beam_work *work;
  const skw_plane_beam *plane;
  const skw_node_beams *nodes;
  skw_transform *transform;
} skw_beam_pass;

/* values = A B model, with the model divided by the response if the plane has one. */
skw_status skw_beam_predict(const skw_beam_pass *pass, const skw_buffer *model,
                            skw_complex *values);

/* Begins an image, adds scale B Re A^H (values - weights A B model) for any number of transforms,
 * and divides by the response. The model may be NULL. */
skw_status skw_beam_image_begin(skw_beam_work *work, const skw_plane_beam *plane);
skw_status skw_beam_image_add(const skw_beam_pass *pass, const skw_complex *values,
                              const float *weights, const skw_buffer *model, double scale);
skw_status skw_beam_image_end(skw_beam_work *work, const skw_plane_beam *plane, skw_buffer *image);

#endif
