/* One plane of a job: its files' names, and their headers. */
#ifndef SKW_JOB_PLANE_H
#define SKW_JOB_PLANE_H

#include "job/run.h"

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
  SKW_PRODUCT_BEAM, /* the primary beam, under its three names */
  SKW_PRODUCT_BEAM_0,
  SKW_PRODUCT_BEAM_15,
  SKW_PRODUCTS
} skw_product;

/* Beside SKW_CHANNEL_MFS: the file that holds all the channels, and names that leave a part out. */
enum { SKW_CHANNEL_CUBE = -2, SKW_UNNAMED = -3 };

typedef struct skw_plane {
  skw_plane_index index;
  skw_plane_statistics statistics;
  skw_restoring_beam beam;
  skw_clean_report cleaning;
} skw_plane;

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
const char *skw_plane_polarization(const skw_run *run, skw_plane_index index);

/* As in WSClean, "[tNNNN-][NNNN-|MFS-][POL-]KIND", each part only where there are several. */
skw_label skw_product_label(const skw_run *run, skw_plane_index index, skw_product product);

/* PREFIX-LABEL, then an extension with its dot. */
skw_path skw_product_path(const skw_run *run, const char *prefix, skw_plane_index index,
                          skw_product product, const char *extension);

/* PREFIX[-tNNNN]-sources[-pb].txt, and PREFIX-report with an extension. */
skw_path skw_source_list_path(const skw_run *run, int interval);
skw_path skw_corrected_list_path(const skw_run *run, int interval);
skw_path skw_report_path(const skw_run *run, const char *extension);

/* The whole band of the first interval and polarisation, which the summary describes. */
bool skw_plane_is_main(const skw_run *run, skw_plane_index index);

const skw_output_channel *skw_plane_band(const skw_run *run, int channel);

/* The middle of a channel's band, as in WSClean; but for the mean of the channels, their mean by
 * weight, which is where its fluxes hold. */
double skw_plane_frequency(const skw_run *run, const skw_plane *plane);

/* Fills an empty header. With SKW_CHANNEL_CUBE, it leaves out what differs between channels. */
void skw_plane_header(const skw_run *run, const skw_plane *plane, skw_product product,
                      skw_text *header);

/* "uniform", "natural" or "Briggs'(0.5)". */
skw_label skw_weighting_label(const skw_weighting *weighting);

#endif
