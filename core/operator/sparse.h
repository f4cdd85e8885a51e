/* A model of so few pixels that their direct sum is cheaper than the gridder, and exact. */
#ifndef SKW_OPERATOR_SPARSE_H
#define SKW_OPERATOR_SPARSE_H

#include "operator/settings.h"

typedef struct skw_sparse_model {
  bool found;
  size_t count;
  skw_component *components;
  float *fluxes;
} skw_sparse_model;

/* Lists the pixels if the settings allow it, and if that beats a gridder of this tolerance for
 * these nodes. Release it even after a failure. */
skw_status skw_sparse_find(const skw_operator_settings *settings, double tolerance,
                           const skw_mirror *image, const skw_coordinates *nodes,
                           skw_sparse_model *model);
void skw_sparse_release(skw_sparse_model *model);

/* values = A model */
skw_status skw_sparse_predict(skw_context *context, const skw_sparse_model *model,
                              const skw_coordinates *nodes, double tolerance, skw_complex *values);

#endif
