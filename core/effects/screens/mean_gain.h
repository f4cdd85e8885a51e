/* What the amplitudes of screens do to an image: they scale the sky by the mean of |G|^2 over the
 * samples. Dividing by that keeps fluxes true, and the major cycle stable. */
#ifndef SKW_EFFECTS_SCREENS_MEAN_GAIN_H
#define SKW_EFFECTS_SCREENS_MEAN_GAIN_H

#include "effects/screens/screens.h"

enum { SKW_MEAN_GAIN_SIDE = 65 };

/* At points that reach from one edge of the image to the other. */
typedef struct skw_mean_gain {
  double power[SKW_MEAN_GAIN_SIDE * SKW_MEAN_GAIN_SIDE];
} skw_mean_gain;

/* `weights` has the imaging weight of the samples that use each screen. `mean` must be zeroed. */
skw_status skw_mean_gain_find(int threads, const skw_effect_screens *screens, const double *weights,
                              skw_mean_gain *mean);

/* Pixels with next to no response become zero. */
void skw_mean_gain_divide(int threads, const skw_geometry *g, const skw_mean_gain *mean,
                          float *pixels);

#endif
