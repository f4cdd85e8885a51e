/* A coarse image, projected on the plane in which its baselines lie.
 *
 * In a few minutes an array hardly leaves one plane. Measured from that plane, w is tens of times
 * smaller, and most of the gridder's work for the w-term is gone. The frame is only rotated, so the
 * transform stays exact, and the one error is that of interpolating between the projections.
 */
#ifndef SKW_OPERATOR_TILTED_IMAGE_H
#define SKW_OPERATOR_TILTED_IMAGE_H

#include "gridding/coarse_image.h"
#include "math/rotation.h"
#include "math/warp.h"
#include "runtime/context.h"

/* Zeroed, it is empty. */
typedef struct skw_tilted_image {
  skw_rotation rotation; /* from the image's frame */
  skw_geometry geometry;
  skw_coordinates nodes; /* rotated */
  skw_block *blocks;
  double *uvw;
  skw_warp warps[2]; /* along the tilted rows, and then along the coarse columns */
  bool centred;      /* set it to have values phased to its centre, and not to its pole */
} skw_tilted_image;

/* Leaves it empty if tilting would not pay, or needs more than so many pixels. The request is the
 * one that gave the coarse geometry. Clear it even after a failure. */
skw_status skw_tilted_image_create(int threads, const skw_coarse_request *request,
                                   const skw_coarse_image *coarse, size_t most_pixels,
                                   skw_tilted_image *tilted);
void skw_tilted_image_clear(skw_tilted_image *tilted);

/* The floats that each array of a warp must hold. */
size_t skw_tilted_image_room(const skw_tilted_image *tilted);
/* Replaces tilted pixels by coarse ones, or with `transposed`, a coarse model by a tilted one. Like
 * the next, it does nothing if the image is empty. */
void skw_tilted_image_warp(skw_context *context, const skw_tilted_image *tilted, bool transposed,
                           float *pixels, float *spare);

/* A sign of 1 phases the nodes' values to the pole of the tilted frame, and -1 back. */
void skw_tilted_image_rephase(skw_context *context, const skw_tilted_image *tilted, double sign,
                              skw_complex *values);

#endif
