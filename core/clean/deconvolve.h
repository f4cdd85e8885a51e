/* The minor cycles of one group of joined planes, and every rule for when to stop.
 *
 *     skw_deconvolver_create, with the dirty images in the residuals
 *     for (;;) {
 *       skw_deconvolver_step(deconvolver, &report);
 *       if (!report.wants_major_cycle) break;
 *       for each plane: skw_deconvolver_draw its terms, and image data - model into its residual
 *     }
 *
 * When the loop ends, the residuals go with the model that skw_deconvolver_draw gives. Planes are
 * numbered polarization * channels + channel. Images are buffers on the processor.
 */
#ifndef SKW_CLEAN_DECONVOLVE_H
#define SKW_CLEAN_DECONVOLVE_H

#include "devices/processor.h"
#include "io/archive.h"
#include "sky/sources.h"

enum { SKW_MAX_SCALES = 16, SKW_MAX_FIT_TERMS = 8 };

typedef enum skw_scale_shape { SKW_SHAPE_TAPERED_QUADRATIC, SKW_SHAPE_GAUSSIAN } skw_scale_shape;

/* What the major cycle that fixes the automatic mask goes on to do inside it. */
typedef enum skw_mask_cycle {
  SKW_MASK_CYCLE_DUAL,   /* the rest of its depth */
  SKW_MASK_CYCLE_SINGLE, /* nothing */
  SKW_MASK_CYCLE_FULL    /* all the way to the threshold */
} skw_mask_cycle;

/* Each is the flag named beside it. Zero turns off a threshold, a limit or a fit. */
typedef struct skw_clean_settings {
  size_t iterations;             /* -niter */
  size_t major_cycles;           /* -nmiter */
  double gain, major_gain;       /* -gain, -mgain */
  double threshold;              /* -threshold, Jy */
  double auto_threshold;         /* -auto-threshold, sigmas */
  double auto_mask;              /* -auto-mask, sigmas */
  double border;                 /* -clean-border, per cent */
  bool no_negative;              /* -no-negative */
  bool stop_negative;            /* -stop-negative */
  bool local_rms;                /* -local-rms */
  double local_rms_window;       /* -local-rms-window, theoretical beams */
  bool horizon_mask;             /* -horizon-mask ... */
  double horizon_distance;       /* ... and its angle, radians */
  bool multiscale;               /* -multiscale */
  size_t scale_count;            /* -multiscale-scales; 0 chooses them from the beam */
  double scales[SKW_MAX_SCALES]; /* pixels, in any order */
  size_t max_scales;             /* -multiscale-max-scales */
  double scale_bias;             /* -multiscale-scale-bias */
  double scale_gain;             /* -multiscale-gain */
  skw_scale_shape shape;         /* -multiscale-shape; -save-source-list needs the Gaussian */
  size_t fit_terms;              /* -fit-spectral-pol, -fit-spectral-log-pol */
  bool fit_logarithmic;          /* the second of those */
  size_t deconvolution_channels; /* -deconvolution-channels */
  double boosting;               /* -mgain-boosting */
  double abs_auto_mask;          /* -abs-auto-mask, Jy */
  size_t masked_cycles;          /* -auto-mask-nmiter */
  skw_mask_cycle mask_cycle;     /* -major-iteration-mode */
  bool rms_with_min;             /* -local-rms-method */
  double local_rms_strength;     /* -local-rms-strength */
  bool squared_joining;          /* -squared-channel-joining */
  bool fit_rm;                   /* -fit-rm */
} skw_clean_settings;

static inline bool skw_clean_masks_itself(const skw_clean_settings *settings) {
  return settings->auto_mask > 0 || settings->abs_auto_mask > 0;
}

/* Of l and m: components stay inside it. */
double skw_clean_radius_squared(const skw_clean_settings *settings);

/* WSClean's defaults, with no iterations. */
skw_clean_settings skw_clean_defaults(void);

/* Names the flag at fault. `channels` is how many are joined. Call it before any long work. */
skw_status skw_clean_check_settings(const skw_clean_settings *settings, size_t channels);

typedef struct skw_clean_channel {
  double frequency;      /* Hz */
  double weight;         /* sum W. With 0, the channel takes no part; its model is still finite */
  const skw_buffer *psf; /* with its peak of 1 at the centre pixel */
} skw_clean_channel;

/* The bytes of a mask. A listed pixel stays open when the automatic mask is fixed. */
enum { SKW_MASK_CLOSED, SKW_MASK_OPEN, SKW_MASK_LISTED };

/* The arrays are copied, and the mask is not needed after the call. Buffers must stay. */
typedef struct skw_clean_problem {
  skw_geometry geometry;
  double theoretical_beam; /* radians */
  size_t channel_count, polarization_count;
  const skw_clean_channel *channels;
  skw_buffer *const *residuals;    /* [planes]; steps may change them */
  const skw_buffer *const *starts; /* NULL, or [planes]: the models that -continue adds to */
  const uint8_t *mask;             /* NULL, or one of those bytes for each pixel */
  const float *noise; /* NULL, or each pixel's; it must stay. Zeros and NaNs are not cleaned */
  bool mosaic;        /* the automatic mask waits for the noise to settle */
} skw_clean_problem;

typedef enum skw_clean_stop {
  SKW_CLEAN_RUNNING,
  SKW_CLEAN_THRESHOLD,
  SKW_CLEAN_ITERATIONS,
  SKW_CLEAN_MAJOR_CYCLES,
  SKW_CLEAN_NEGATIVE,
  SKW_CLEAN_STALLED, /* this and the next have been logged as warnings */
  SKW_CLEAN_DIVERGED
} skw_clean_stop;

/* One word for a header or a report, such as "threshold" or "diverged". */
const char *skw_clean_stop_name(skw_clean_stop stop);

typedef struct skw_clean_report {
  bool wants_major_cycle;          /* the model has changed, and the residuals have not */
  skw_clean_stop stop;             /* SKW_CLEAN_RUNNING only while a major cycle is wanted */
  size_t iterations, major_cycles; /* so far, with the one now wanted: WSCMINOR, WSCMAJOR */
  double peak, noise;              /* of the joined residual that the step was given, Jy */
  double limit;                    /* the level that this step cleaned towards */
  double flux;                     /* of the components: the channel mean, first polarization */
  bool masked;                     /* the automatic mask is fixed */
  bool convolved;                  /* the step has changed the residuals, by way of the PSFs */
  double progress;                 /* a rough fraction of all the cleaning, 0 to 1 */
} skw_clean_report;

typedef struct skw_deconvolver skw_deconvolver;

/* Roughly the device memory that a deconvolver takes, beyond the caller's images. */
size_t skw_deconvolver_bytes(const skw_clean_settings *settings, const skw_geometry *geometry,
                             size_t channels, size_t polarizations);

skw_status skw_deconvolver_create(const skw_processor *processor,
                                  const skw_clean_settings *settings,
                                  const skw_clean_problem *problem, skw_deconvolver **created);
void skw_deconvolver_destroy(skw_deconvolver *deconvolver);

/* Judges the residuals, then does one major cycle's minor iterations. */
skw_status skw_deconvolver_step(skw_deconvolver *deconvolver, skw_clean_report *report);

/* Adds the state after a step to an archive. */
skw_status skw_deconvolver_save(skw_deconvolver *deconvolver, skw_archive *archive);

/* Gives that state, the rest of an archive, to a new deconvolver of the same problem. The report is
 * as after that step: do the major cycle if it wants one, and step again. */
skw_status skw_deconvolver_resume(skw_deconvolver *deconvolver, skw_archive *archive,
                                  skw_clean_report *report);

/* For a deconvolver that has just resumed, whose data have since changed: it keeps its components,
 * and begins again with its counts, its thresholds and its automatic mask. */
void skw_deconvolver_reopen(skw_deconvolver *deconvolver, skw_clean_report *report);

/* How many terms a plane's model has under these settings: 1 without a spectral fit, at most 3. */
size_t skw_clean_model_terms(const skw_clean_settings *settings);

/* Replaces `image` with one term, in Jy a pixel. At a frequency f near the channel's own f0, the
 * model is the sum of term t times (f / f0 - 1)^t. Term 0 is the model image to save. This needs
 * neither the residuals nor the PSFs, so it may go into a residual's buffer. */
skw_status skw_deconvolver_draw(skw_deconvolver *deconvolver, size_t plane, size_t term,
                                skw_buffer *image);

/* Replaces `image` with what the last step added to term 0, unless that step `convolved`. */
skw_status skw_deconvolver_draw_change(skw_deconvolver *deconvolver, size_t plane,
                                       skw_buffer *image);

/* Adds the components of the first polarization to `sky`, with their spectra, for
 * -save-source-list. (ra, dec) is the phase centre. The models of -continue are not in it. */
skw_status skw_deconvolver_sources(const skw_deconvolver *deconvolver, double ra, double dec,
                                   skw_sky *sky);

#endif
