/* A job's products, and the names of their files. */
#ifndef SKW_PRODUCTS_NAMES_H
#define SKW_PRODUCTS_NAMES_H

#include <limits.h>

#include "skyweft/job.h"
#include "vis/selection.h"

typedef enum skw_product {
  SKW_PRODUCT_PSF,
  SKW_PRODUCT_DIRTY,
  SKW_PRODUCT_RESIDUAL,
  SKW_PRODUCT_MODEL,
  SKW_PRODUCT_IMAGE,
  SKW_PRODUCT_PSF_PB, /* divided by the primary beam */
  SKW_PRODUCT_RESIDUAL_PB,
  SKW_PRODUCT_MODEL_PB,
  SKW_PRODUCT_IMAGE_PB,
  SKW_PRODUCT_MODEL_FPB, /* divided by the root of each facet's power alone */
  SKW_PRODUCT_BEAM,      /* the primary beam, under its three names */
  SKW_PRODUCT_BEAM_0,
  SKW_PRODUCT_BEAM_15,
  SKW_PRODUCTS
} skw_product;

/* Beside SKW_CHANNEL_MFS: the file that holds all the channels, and names that leave a part out. */
enum { SKW_CHANNEL_CUBE = -2, SKW_UNNAMED = -3 };
/* The interval of a file that holds them all. Its channel is SKW_CHANNEL_CUBE or the mean. */
enum { SKW_INTERVAL_CUBE = -2 };

/* What names are made of. */
typedef struct skw_names {
  const char *prefix;
  size_t intervals, channels, polarization_count;
  skw_correlation polarizations[SKW_MAX_POLARIZATIONS];
  char box[8]; /* "dNNNN-" for the PSFs of one box, and else empty */
} skw_names;

void skw_names_set_box(skw_names *names, size_t box);

/* A name that is too long for this is too long for the system, which will say so. */
typedef struct skw_path {
  char text[PATH_MAX + 128];
} skw_path;

typedef struct skw_label {
  char text[64];
} skw_label;

const char *skw_product_name(skw_product product);
/* The product that a -pb one is made from, SKW_PRODUCT_BEAM for any beam, or else itself. */
skw_product skw_product_origin(skw_product product);
const char *skw_plane_polarization(const skw_names *names, skw_plane_index index);

/* As in WSClean, "[tNNNN-][dNNNN-][NNNN-|MFS-][POL-]KIND", each part only where there are several.
 */
skw_label skw_product_label(const skw_names *names, skw_plane_index index, skw_product product);

/* PREFIX-LABEL, then an extension with its dot. */
skw_path skw_product_path(const skw_names *names, skw_plane_index index, skw_product product,
                          const char *extension);

/* PREFIX[-tNNNN]-sources[-pb].txt, PREFIX-report with an extension, and PREFIX-term-K.fits. */
skw_path skw_source_list_path(const skw_names *names, int interval, bool corrected);
skw_path skw_report_path(const skw_names *names, const char *extension);
skw_path skw_term_path(const skw_names *names, size_t term);
skw_path skw_horizon_mask_path(const skw_names *names);
/* PREFIX-photometry.csv, or for the `means` of the channels, PREFIX-MFS-photometry.csv. */
skw_path skw_photometry_path(const skw_names *names, bool means);

/* The whole band of the first interval and polarisation, which the summary describes. */
bool skw_plane_is_main(const skw_names *names, skw_plane_index index);

#endif
