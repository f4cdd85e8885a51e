/* The beams of phased-array stations, as an effect: a model's matrices, in the basis of the data's
 * feeds, less whatever the data are corrected for. */
#ifndef SKW_EFFECTS_STATIONS_STATION_BEAMS_H
#define SKW_EFFECTS_STATIONS_STATION_BEAMS_H

#include "effects/pointings.h"
#include "effects/stations/settings.h"
#include "gridding/effect.h"

typedef struct skw_station_beams skw_station_beams;

/* True if -beam-model's text names a model of stations. */
bool skw_names_station_model(const char *model);

/* `model` is NULL or such a text. The pointings must outlive the beams. Destroy them even after a
 * failure. */
skw_status skw_station_beams_create(const skw_observation *observation,
                                    const skw_pointings *pointings, const char *model,
                                    const skw_station_settings *settings,
                                    skw_station_beams **created, skw_effect *effect);
void skw_station_beams_destroy(skw_station_beams *beams);

/* For headers. */
const char *skw_station_beams_name(const skw_station_beams *beams);

#endif
