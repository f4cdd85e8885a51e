/* The files of -draw-model, which -predict takes with their spectrum if there is no model file. */
#ifndef SKW_PRODUCTS_EARLIER_DRAWN_TERMS_H
#define SKW_PRODUCTS_EARLIER_DRAWN_TERMS_H

#include "io/fits_read.h"
#include "operator/prediction.h"
#include "products/names.h"

typedef struct skw_drawn_terms {
  size_t count;
  skw_fits_image files[SKW_MAX_MODEL_TERMS];
} skw_drawn_terms;

/* True if they stand in for the only model file of these names. */
bool skw_has_only_terms(const skw_names *names);

/* Reads them all, as a polynomial about the observation's frequency. Release them even after a
 * failure. */
skw_status skw_drawn_terms_read(const skw_observation *observation, const skw_names *names,
                                const skw_fits_frame *frame, skw_drawn_terms *terms);
void skw_drawn_terms_release(skw_drawn_terms *terms);

skw_model_source skw_drawn_terms_source(skw_drawn_terms *terms);

#endif
