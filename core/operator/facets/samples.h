/* A plane's samples in memory, less the model that has been taken off them so far.
 *
 * A source shows in every other facet through the ratio of their gains, which no nodes can carry.
 * So the residual is kept at the samples themselves, and each change of the model is taken off in
 * place.
 */
#ifndef SKW_OPERATOR_FACETS_SAMPLES_H
#define SKW_OPERATOR_FACETS_SAMPLES_H

#include "operator/facets/model.h"
#include "operator/facets/patch_nodes.h"

/* What the planes of one runner share. Zeroed, it is empty. */
typedef struct skw_facet_work {
  skw_patch_work patches;
  const skw_facets *facets;
  skw_compressor **compressors; /* of each facet */
  skw_scratch pixels;           /* of a patch */
  size_t allowance;             /* bytes, for which nodes may still be kept from pass to pass */
} skw_facet_work;

/* Clear it, after its samples, even after a failure. */
skw_status skw_facet_work_start(skw_context *context, const skw_operator_settings *settings,
                                skw_facet_work *work);
void skw_facet_work_clear(skw_facet_work *work);

/* Zeroed, they are empty. */
typedef struct skw_facet_samples {
  skw_facet_part *parts, *last;
  skw_facet_model subtracted[SKW_MAX_POLARIZATIONS];
  size_t facet_count;
  skw_patch_nodes *nodes; /* of each facet, as far as they are kept */
} skw_facet_samples;

/* A part for the facets' effects. */
skw_status skw_facet_part_of(skw_context *context, const skw_facets *facets, const skw_slab *slab,
                             skw_range channels, skw_facet_part **part);
/* Takes the part. None may be added after the first pass. */
void skw_facet_samples_add(skw_facet_samples *samples, skw_facet_part *part);
void skw_facet_samples_drop_nodes(skw_facet_samples *samples);
void skw_facet_samples_clear(skw_facet_samples *samples);

/* Makes these the models that are off the samples, times `sign`: one for each polarisation. */
skw_status skw_facet_samples_subtract(skw_facet_work *work, skw_facet_samples *samples,
                                      const skw_facet_model *models, float sign);

/* Adds a facet's image to the whole, as skw_feather_add does. */
skw_status skw_facet_samples_image(skw_facet_work *work, skw_facet_samples *samples,
                                   const skw_patch_pass *pass, double scale, float *image);

/* Adds the image of a source in the middle of a patch, to the patch's pixels. Without a pass, it
 * has no gains. */
skw_status skw_facet_samples_psf(skw_facet_work *work, const skw_facet_samples *samples,
                                 const skw_geometry *patch, const skw_patch_pass *pass,
                                 double scale, float *pixels);

#endif
