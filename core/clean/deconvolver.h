/* The state of a deconvolver, which deconvolver.c sets up and cycle.c drives. */
#ifndef SKW_CLEAN_DECONVOLVER_H
#define SKW_CLEAN_DECONVOLVER_H

#include "clean/minor.h"

/* What tells a clean that is going well from one that is not. */
typedef struct skw_clean_health {
  skw_model best;
  size_t best_iterations;
  double best_peak, best_noise;
  float lowest_peak; /* of the biased strengths, since the mask was fixed or the start */
  int idle_cycles;
} skw_clean_health;

struct skw_deconvolver {
  skw_context *context;
  skw_clean_settings settings;
  skw_geometry geometry;
  double beam; /* theoretical, in pixels */
  skw_clean_device device;
  skw_scales scales;
  skw_spectra spectra;
  skw_layers layers;
  skw_model_basis basis;
  skw_raster *channel_psfs;
  const skw_buffer **starts; /* [planes], or NULL */
  skw_psfs psfs;
  skw_clean_residuals residuals;
  skw_list lists[SKW_MAX_SCALES];
  skw_components listed; /* the points that the automatic mask starts with */
  bool steered;          /* the device runs whole rounds */

  skw_model model;
  skw_model last_round; /* its components, with a flux for each layer */
  skw_model subtracted; /* the model that the residuals go with */
  skw_clean_health health;
  float first_peak;
  double bias;            /* of the joined residual, which thresholds count from */
  size_t unmasked_cycles; /* the major cycles up to the one that fixed the mask */
  double earlier_noise;   /* before the last cycle */
  bool fixes_mask;        /* the cycle in hand goes down to the automatic mask's level */
  bool mosaic;
  bool finished;
  skw_clean_report report;
};

/* Brings the residuals up to date with the model by convolution with the PSFs. */
skw_status skw_deconvolver_correct(skw_deconvolver *deconvolver);
/* Takes only the last round's components off only the layers, for when a major cycle will follow.
 */
skw_status skw_deconvolver_correct_layers(skw_deconvolver *deconvolver);

#endif
