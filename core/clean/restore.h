/* The restoring beam: fitting it to a PSF, and adding a model seen through it. Host images. */
#ifndef SKW_CLEAN_RESTORE_H
#define SKW_CLEAN_RESTORE_H

#include "runtime/context.h"

/* An elliptical Gaussian of height 1. Radians: BMAJ, BMIN and BPA. */
typedef struct skw_restoring_beam {
  double major, minor; /* full widths at half maximum */
  double angle;        /* of the major axis, from north through east, in [0, pi) */
} skw_restoring_beam;

typedef enum skw_restoring_choice {
  SKW_RESTORING_FITTED,
  SKW_RESTORING_THEORETICAL,
  SKW_RESTORING_GIVEN
} skw_restoring_choice;

typedef struct skw_restoring_settings {
  skw_restoring_choice choice;
  double major, minor, angle; /* if given */
  double fitting_size;
  bool circular;
} skw_restoring_settings;

typedef struct skw_beam_fit {
  double theoretical; /* 1 / the longest baseline in wavelengths: the fallback */
  double box;         /* -beam-fitting-size: the most beam widths to look across, or 0 */
  bool circular;      /* -circular-beam */
} skw_beam_fit;

/* Fits the whole main lobe of a PSF whose peak is the centre pixel. Where there is no lobe to fit,
 * it logs a warning and gives the theoretical beam. It reads only pixels near the centre. */
skw_status skw_beam_fit_psf(skw_context *context, const skw_geometry *geometry, const float *psf,
                            const skw_beam_fit *fit, skw_restoring_beam *beam);

/* Adds the model, convolved with the beam, to `image`, which holds the residual. Nothing wraps
 * round the edges. A beam of no width adds the model as it is. Non-finite model pixels count as 0.
 */
skw_status skw_restore(skw_context *context, const skw_geometry *geometry,
                       const skw_restoring_beam *beam, const float *model, float *image);

#endif
