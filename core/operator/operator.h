/* From an observation to weighted images, and from model images back to its model column.
 *
 *     skw_operator_create
 *     for each interval, and each group of output channels that is cleaned together, in order:
 *       skw_operator_load
 *       skw_operator_psf, skw_operator_dirty, skw_operator_residual, as often as needed
 *       skw_operator_predict
 *
 * The input is read once where its samples fit the memory budget, however many groups there are.
 * Otherwise it is read again in pieces, and gives the same images. Every image is a buffer of
 * width x height floats on the primary device.
 *
 * Where ranks divide the observation, each loads and predicts its own channels, in step with the
 * others. Those that divide a plane's rows all get its statistics, and each makes its own term of
 * the sum that is the image.
 */
#ifndef SKW_OPERATOR_OPERATOR_H
#define SKW_OPERATOR_OPERATOR_H

#include "devices/transform.h"
#include "effects/beams/beams.h"
#include "vis/counts.h"
#include "vis/observation.h"
#include "vis/weights/weighting.h"

enum { SKW_MAX_MODEL_TERMS = 4, SKW_COVERAGE_SIDE = 256 };

typedef struct skw_operator skw_operator;

typedef struct skw_operator_settings {
  skw_geometry geometry;
  double tolerance;
  skw_weighting weighting;
  size_t model_terms;     /* the most that skw_operator_residual will get; 0 if it is not used */
  size_t reserved_memory; /* bytes of the budget that the caller needs, for images and cleaning */
  const skw_beams *beams; /* NULL, or primary beams that outlive the operator. Where they are
                           * gridded, a model has only one term */
  skw_gridding gridding;
  const struct skw_aterms *aterms; /* NULL, or what its screens belong to */
} skw_operator_settings;

/* Consecutive output channels of one interval, in all the selected polarisations. */
typedef struct skw_plane_group {
  size_t interval;
  skw_range channels;
} skw_plane_group;

/* With w a sample's own weight and W its imaging weight. */
typedef struct skw_plane_statistics {
  double weight_sum;        /* sum W: WSCIMGWG and WSCNORMF. If 0, the plane's images are zero */
  double data_weight_sum;   /* sum w: WSCVWSUM */
  double effective_samples; /* sum W / max W: WSCENVIS */
  double longest_baseline;  /* wavelengths; its inverse is the theoretical beam */
  double mean_frequency;    /* Hz, by W: where a sloping spectrum has the flux of the image */
  skw_sample_counts counts; /* `used` is WSCNVIS */
} skw_plane_statistics;

/* At frequency f, the sky is the sum of terms[t] (f / f0 - 1)^t, in Jy a pixel, where f0 is the
 * frequency of the plane's own output channel. A count of 0 is an empty sky. */
typedef struct skw_plane_model {
  size_t term_count;
  const skw_buffer *terms[SKW_MAX_MODEL_TERMS];
} skw_plane_model;

/* Imaging weight over the uv plane, from a subset of the samples that were loaded so far. */
typedef struct skw_coverage {
  double extent;                                      /* wavelengths from the middle to an edge */
  float weight[SKW_COVERAGE_SIDE][SKW_COVERAGE_SIDE]; /* [v][u], both ascending */
} skw_coverage;

/* The smallest memory budget, in bytes, that skw_operator_create accepts. Reads all the
 * coordinates. */
skw_status skw_operator_least_memory(const skw_observation *observation,
                                     const skw_operator_settings *settings, double *bytes);

/* Reads no visibilities. A job that cannot fit the budget is refused, with the figure that it
 * needs. */
skw_status skw_operator_create(skw_context *context, skw_observation *observation,
                               const skw_operator_settings *settings, skw_operator **created);
void skw_operator_destroy(skw_operator *op);

/* Reads, weights and compresses a group, in place of the one before. Single planes may be empty.
 * It is an error, which names the cause, when the last group has been loaded and all were empty. */
skw_status skw_operator_load(skw_operator *op, const skw_plane_group *group);

/* For every rank, after its last group. Rank 0 gets the whole coverage. Fails if no rank had a
 * usable sample. */
skw_status skw_operator_combine_ranks(skw_operator *op);

/* Frees the loaded group's samples, before the last steps of a job. Its statistics remain. */
void skw_operator_unload(skw_operator *op);

/* Below, `channel` is an output channel of the loaded group, counted from the observation's first,
 * and `polarization` is an index into the observation's selection.polarizations. */
const skw_plane_statistics *skw_operator_statistics(const skw_operator *op, size_t channel,
                                                    size_t polarization);
const skw_coverage *skw_operator_coverage(const skw_operator *op);
/* A map on the beams' grid, from the weights of the first polarisation. */
const float *skw_operator_response(const skw_operator *op, size_t channel);

/* Each is divided by the plane's weight sum. The PSF is the image of a unit source at the central
 * pixel, in the first polarisation. */
skw_status skw_operator_psf(skw_operator *op, size_t channel, skw_buffer *image);
skw_status skw_operator_dirty(skw_operator *op, size_t channel, size_t polarization,
                              skw_buffer *image);
skw_status skw_operator_residual(skw_operator *op, size_t channel, size_t polarization,
                                 const skw_plane_model *model, skw_buffer *image);

/* Writes models[channel of the group][polarization] to the model column: every correlation of the
 * selected cross-correlation rows, flagged or not, each row in its own phase centre. The group need
 * not have been loaded; whatever was loaded is unloaded. */
skw_status skw_operator_predict(skw_operator *op, const skw_plane_group *group,
                                const skw_plane_model *models);

#endif
