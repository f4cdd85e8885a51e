/* The primary beam of an observation. */
#ifndef SKW_EFFECTS_BEAMS_CHOICE_H
#define SKW_EFFECTS_BEAMS_CHOICE_H

#include "effects/beams/primary_beam.h"
#include "vis/observation.h"

/* `model` is the text of -beam-model, or NULL to go by the telescope, on which the inputs must then
 * agree. Checks the band, and logs the choice. Destroy the beam even after a failure. */
skw_status skw_observation_beam(const skw_observation *observation, const char *model,
                                skw_primary_beam **beam);

#endif
