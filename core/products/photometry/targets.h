/* The positions of -photometry, and where they fall in the image. */
#ifndef SKW_PRODUCTS_PHOTOMETRY_TARGETS_H
#define SKW_PRODUCTS_PHOTOMETRY_TARGETS_H

#include "io/fits_header.h"
#include "sky/sources.h"

/* A source within the image. */
typedef struct skw_target {
  skw_source source; /* its Stokes I is NaN if the catalogue has none */
  double x, y;       /* pixels */
} skw_target;

/* Any source of the catalogue. */
typedef struct skw_listing {
  size_t name, position; /* where its cells start in the text */
  ptrdiff_t target;      /* -1 outside the image */
} skw_listing;

typedef struct skw_targets {
  size_t listed, count;
  skw_listing *listings; /* [listed] */
  skw_target *each;      /* [count] */
  skw_text cells;        /* as they go into the CSV file */
} skw_targets;

/* `frequency` is for fluxes that state none. Release them even after a failure. */
skw_status skw_targets_load(skw_context *context, const char *path, const skw_fits_frame *frame,
                            double frequency, skw_targets *targets);
void skw_targets_release(skw_targets *targets);

#endif
