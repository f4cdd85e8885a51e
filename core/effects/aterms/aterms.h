/* The screens of -aterm-config, for one observation and one image, as an effect.
 *
 * There is a screen for each slot of time, station and band of frequency. It is the product of the
 * terms' gains, fitted with waves that the subgrids have room for.
 */
#ifndef SKW_EFFECTS_ATERMS_ATERMS_H
#define SKW_EFFECTS_ATERMS_ATERMS_H

#include "effects/aterms/screen_files.h"
#include "gridding/effect.h"
#include "math/waves.h"
#include "vis/observation.h"

typedef struct skw_aterms {
  skw_effect effect;
  const skw_observation *observation;
  skw_geometry geometry;
  skw_waves waves;
  size_t term_count;
  skw_screen_files terms[SKW_MAX_ATERMS];

  size_t slot_count, stations, band_count;
  double *slot_starts;         /* MJD seconds */
  double *band_starts;         /* Hz */
  double *frequencies;         /* at which each band's TEC phase is found, Hz */
  const float **screen_values; /* [slot_count][band_count][term_count] */
} skw_aterms;

/* Reads the screens that the observation needs, and logs how well they are fitted. What the
 * arguments point to must outlive them. Destroy them even after a failure. */
skw_status skw_aterms_create(const skw_observation *observation, const skw_fits_frame *frame,
                             const skw_aterm_config *config, int kernel_size, skw_aterms **created);
void skw_aterms_destroy(skw_aterms *aterms);

/* The memory that they hold. */
size_t skw_aterms_bytes(const skw_aterms *aterms);

/* Sets the slots, the bands and their planes. */
skw_status skw_aterms_divide(skw_aterms *aterms);

#endif
