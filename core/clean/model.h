/* The clean components. They are few, so they live on the host and are stamped into images. */
#ifndef SKW_CLEAN_MODEL_H
#define SKW_CLEAN_MODEL_H

#include "clean/layers.h"
#include "clean/scales.h"

/* The components of one scale, sorted by y and then x. */
typedef struct skw_components {
  size_t count;
  skw_point *positions;
  float *fluxes; /* [count][polarizations][bands]; or layers, for those of one round */
} skw_components;

/* Zeroed, it is empty. */
typedef struct skw_model {
  skw_components scales[SKW_MAX_SCALES];
} skw_model;

/* What gives components their meaning, and what drawing them keeps between calls. */
typedef struct skw_model_basis {
  const skw_clean_device *device;
  const skw_scales *scales;
  const skw_spectra *spectra;
  const skw_layers *layers;
  size_t polarizations;
  skw_raster shapes[SKW_MAX_SCALES];
} skw_model_basis;

static inline size_t skw_basis_planes(const skw_model_basis *basis) {
  return basis->polarizations * basis->spectra->bands;
}

static inline size_t skw_basis_layers(const skw_model_basis *basis) {
  return basis->polarizations * basis->layers->count;
}

void skw_basis_release(skw_model_basis *basis);
void skw_model_release(skw_model *model);
skw_status skw_model_copy(const skw_model_basis *basis, skw_model *to, const skw_model *from);

/* Adds fluxes at distinct positions, in any order. Positions with no flux are passed over. */
skw_status skw_components_add(skw_components *components, size_t planes,
                              const skw_components *more);

/* Gives the positions that either has, and returns how many. */
size_t skw_components_unite(const skw_components *a, const skw_components *b, skw_point *positions);

/* Adds a round's components to a model. */
skw_status skw_model_add_round(const skw_model_basis *basis, skw_model *model,
                               const skw_model *round);

/* The weighted mean over the bands of the first polarization. */
double skw_model_flux(const skw_model_basis *basis, const skw_model *model);

/* Adds `factor` times one term of one plane to an image, as skw_deconvolver_draw defines them. */
skw_status skw_model_draw(skw_model_basis *basis, const skw_model *model, size_t plane, size_t term,
                          float factor, skw_buffer *image);

/* Adds a round's components in one of skw_basis_layers to an image. */
skw_status skw_model_draw_layer(skw_model_basis *basis, const skw_model *round, size_t layer,
                                skw_buffer *image);

#endif
