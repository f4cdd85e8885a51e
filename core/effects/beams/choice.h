/* The primary beam of an observation, as an effect. */
#ifndef SKW_EFFECTS_BEAMS_CHOICE_H
#define SKW_EFFECTS_BEAMS_CHOICE_H

#include "effects/beams/primary_beam.h"
#include "effects/pointings.h"
#include "effects/stations/station_beams.h"

/* The effect points into it, so it must not move. Zeroed, it is empty. */
typedef struct skw_observed_beam {
  skw_effect effect;
  skw_primary_beam *model; /* of dishes, or else: */
  skw_station_beams *stations;
  const skw_pointings *pointings;
} skw_observed_beam;

/* `model` is the text of -beam-model, or NULL to go by the telescope or else by the stations'
 * tables, on which the inputs must then agree. Checks the band, and logs the choice. The pointings
 * must outlive the beam. Release it even after a failure. */
skw_status skw_observed_beam_choose(const skw_observation *observation,
                                    const skw_pointings *pointings, const char *model,
                                    const skw_station_settings *settings, skw_observed_beam *beam);
void skw_observed_beam_release(skw_observed_beam *beam);

const char *skw_observed_beam_name(const skw_observed_beam *beam);

#endif
