/* From a group's samples to its weighted images.
 *
 *     skw_operator_create
 *     for each group of output channels that is cleaned together:
 *       skw_operator_load
 *       skw_operator_psf, skw_operator_residual, as often as needed
 *
 * An operator holds one group at a time, and several operators may work side by side. Samples whose
 * nodes do not fit its room come from the feed again for each image, which is the same. Every image
 * is a buffer of width x height floats on the primary device.
 *
 * Ranks that divide a plane's rows load it in step. They all get its statistics, and each makes its
 * own term of the sum that is the image.
 */
#ifndef SKW_OPERATOR_OPERATOR_H
#define SKW_OPERATOR_OPERATOR_H

#include "calibrate/step_gains.h"
#include "calibrate/sums.h"
#include "operator/band_weights.h"
#include "operator/catalogue/catalogue.h"
#include "operator/settings.h"
#include "operator/statistics.h"

typedef struct skw_operator skw_operator;

/* At frequency f, the sky is the sum of terms[t] (f / f0 - 1)^t, in Jy a pixel, where f0 is the
 * frequency of the plane's own output channel. A count of 0 is an empty sky. */
typedef struct skw_plane_model {
  size_t term_count;
  const skw_mirror *terms[SKW_MAX_MODEL_TERMS];
} skw_plane_model;

/* Destroy it even after a failure. */
skw_status skw_operator_create(skw_context *context, const skw_observation *observation,
                               const skw_operator_settings *settings, skw_operator **created);
void skw_operator_destroy(skw_operator *op);

typedef struct skw_load {
  skw_plane_group group;
  skw_feed *feed;
  size_t place;                   /* of the group, in the feed's list */
  skw_band_weights *band_weights; /* for multi-frequency weighting */
  skw_coverage *coverage;         /* NULL, or what the samples are added to */
  /* NULL, or a sky that the samples are correlated with as they pass, and where that is summed. */
  const skw_catalogue_request *sky;
  const skw_gain_sums *sums;
} skw_load;

/* Weights and compresses a group, in place of the one before. Planes may be empty. */
skw_status skw_operator_load(skw_operator *op, const skw_load *load);

/* Frees the loaded group's samples, before its last steps. Its statistics remain. */
void skw_operator_unload(skw_operator *op);

/* Of this rank's samples in the loaded group, in all the polarisations. */
const skw_sample_counts *skw_operator_counts(const skw_operator *op);

/* Below, `channel` is an output channel of the loaded group, counted from the observation's first,
 * and `polarization` is an index into the observation's selection.polarizations. */
const skw_plane_statistics *skw_operator_statistics(const skw_operator *op, size_t channel,
                                                    size_t polarization);
/* As in skw_response_layout, from the weights of the first polarisation. */
const float *skw_operator_response(const skw_operator *op, size_t channel);

/* Each is divided by the plane's weight sum. The PSF is the image of a unit source at the central
 * pixel, in the first polarisation. */
skw_status skw_operator_psf(skw_operator *op, size_t channel, skw_buffer *image);
/* That of a source in the middle of a box, through its facet's gains, in no particular scale. The
 * host's pixels must be zero. */
skw_status skw_operator_box_psf(skw_operator *op, size_t channel, const skw_patch *box,
                                float *pixels);
/* For a part of a cross hand: that of the first correlation alone, without the second's conjugate.
 */
skw_status skw_operator_lone_hand(skw_operator *op, size_t channel, size_t polarization,
                                  skw_buffer *image);
/* With a model of no terms, it is the dirty image. */
skw_status skw_operator_residual(skw_operator *op, size_t channel, size_t polarization,
                                 const skw_plane_model *model, skw_buffer *image);

/* Where facets mix the polarisations, each residual depends on all their models. Give every one of
 * them to this before asking for any. */
bool skw_operator_mixes(const skw_operator *op);
skw_status skw_operator_note_model(skw_operator *op, size_t channel, size_t polarization,
                                   const skw_plane_model *model);

/* Takes the image of a change in the model off a residual: roughly, and so sooner than a new
 * residual could be made. The change has one term. Only for when skw_operator_update_error is
 * finite. */
skw_status skw_operator_update(skw_operator *op, size_t channel, size_t polarization,
                               const skw_plane_model *change, skw_buffer *image);
/* About the worst error that an update leaves in a pixel, relative to the peak that it takes off.
 * Infinite if updates would save no time on the loaded group. */
double skw_operator_update_error(const skw_operator *op);

/* Self-calibration, for which the settings must have hands. */

/* Adds to the sums, from a plane's uncorrected samples and a model of at least one term. */
skw_status skw_operator_correlate(skw_operator *op, size_t channel, const skw_plane_model *model,
                                  const skw_gain_sums *sums);
/* From now on, images are of the samples divided by these gains, in place of any before.
 * The density of the weights is not found again.
 * If `reweighed`, the PSFs, the statistics and the responses have changed. */
skw_status skw_operator_correct(skw_operator *op, const skw_step_gains *gains, bool *reweighed);

#endif
